/* Times the GPU's ceilings, cuFFT and NPP, by the method of bench-library.
 *
 *     bench-gpu-peers copy BYTES...
 *     bench-gpu-peers upload|two-way BYTES
 *     bench-gpu-peers three-passes POINTS SAMPLES
 *     bench-gpu-peers npp-sobel|npp-histogram FRAME.raw WIDTH HEIGHT */
#include <cufft.h>
#include <functional>
#include <string>
#include <vector>

#ifdef HAVE_NPP
#include <npp.h>
#endif

#include "timing.h"

#define CHECK(call) require((call) == 0, #call)

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "bench-gpu-peers: failed: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void time_calls(std::function<void(size_t)> call, double batch_seconds = BATCH_SECONDS)
{
    const auto batch = [](void *data, int calls) {
        static size_t next;
        for (int i = 0; i < calls; i++)
            (*static_cast<std::function<void(size_t)> *>(data))(next++);
        CHECK(cudaDeviceSynchronize());
    };
    printf("%.9g\n", median_of_batches(batch, &call, 32, batch_seconds));
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

/* Copies of one frame on the device, enough to defeat the cache. */
struct Rotation {
    std::vector<uint8_t *> frames;

    explicit Rotation(const std::vector<uint8_t> &frame)
        : frames(ROTATION_BYTES / 2 / frame.size() + 1)
    {
        for (uint8_t *&copy : frames) {
            CHECK(cudaMalloc(&copy, frame.size()));
            CHECK(cudaMemcpy(copy, frame.data(), frame.size(), cudaMemcpyHostToDevice));
        }
    }

    uint8_t *operator[](size_t index) const
    {
        return frames[index % frames.size()];
    }
};

static std::vector<uint8_t> noise(size_t size)
{
    std::vector<uint8_t> bytes(size);
    for (uint8_t &byte : bytes)
        byte = (uint8_t)rand();
    return bytes;
}

/* A line for each size. */
static void time_copies(char **sizes)
{
    const cudaStream_t stream = new_stream();
    for (; *sizes; sizes++) {
        const size_t size = std::stoul(*sizes), pitch = (size + 511) / 512 * 512;
        const size_t pairs = ROTATION_BYTES / 2 / pitch + 1;
        uint8_t *memory;
        CHECK(cudaMalloc(&memory, 2 * pairs * pitch));
        time_calls(
            [&](size_t i) {
                uint8_t *from = memory + 2 * (i % pairs) * pitch;
                CHECK(cudaMemcpyAsync(from + pitch, from, size, cudaMemcpyDeviceToDevice, stream));
            },
            0.005);
        CHECK(cudaFree(memory));
    }
}

static void time_two_way(size_t size)
{
    const Rotation there(noise(size)), back(noise(size));
    const size_t count = there.frames.size();
    uint8_t *host;
    CHECK(cudaMallocHost(&host, 2 * count * size));
    const cudaStream_t up = new_stream(), down = new_stream();
    time_calls([&](size_t i) {
        uint8_t *pair = host + 2 * (i % count) * size;
        CHECK(cudaMemcpyAsync(there[i], pair, size, cudaMemcpyHostToDevice, up));
        CHECK(cudaMemcpyAsync(pair + size, back[i], size, cudaMemcpyDeviceToHost, down));
    });
}

static void time_upload(size_t size)
{
    const Rotation there(noise(size));
    uint8_t *host;
    CHECK(cudaMallocHost(&host, there.frames.size() * size));
    const cudaStream_t stream = new_stream();
    time_calls([&](size_t i) {
        CHECK(cudaMemcpyAsync(there[i], host + i % there.frames.size() * size, size,
                              cudaMemcpyHostToDevice, stream));
    });
}

/* Two samples to a thread. */
static __global__ void unpack(const char4 *packed, const float2 *window, int points, float4 *out)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    const char4 pair = packed[i];
    const float2 weight = window[i & (points / 2 - 1)];
    out[i] = {pair.x * weight.x, pair.y * weight.x, pair.z * weight.y, pair.w * weight.y};
}

static __global__ void add_power(const float2 *spectra, int points, int samples, float *sums)
{
    const unsigned first = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
#pragma unroll 4
    for (unsigned i = first; i < samples; i += gridDim.x * blockDim.x)
        sum += spectra[i].x * spectra[i].x + spectra[i].y * spectra[i].y;
    atomicAdd(sums + (first & (points - 1)), sum);
}

/* Both are powers of two. */
static void time_three_passes(int points, int samples)
{
    const Rotation packed(noise(2 * (size_t)samples));
    float2 *spectra, *window;
    float *sums;
    CHECK(cudaMalloc(&spectra, samples * sizeof(float2)));
    CHECK(cudaMalloc(&window, points * sizeof(float)));
    CHECK(cudaMalloc(&sums, points * sizeof(float)));
    CHECK(cudaMemset(window, 0x3c, points * sizeof(float)));
    const cudaStream_t stream = new_stream();
    cufftHandle plan;
    CHECK(cufftPlan1d(&plan, points, CUFFT_C2C, samples / points));
    CHECK(cufftSetStream(plan, stream));
    time_calls([&](size_t i) {
        unpack<<<samples / 512, 256, 0, stream>>>((char4 *)packed[i], window, points,
                                                  (float4 *)spectra);
        CHECK(cufftExecC2C(plan, spectra, spectra, CUFFT_FORWARD));
        add_power<<<std::max(points, 1 << 18) / 256, 256, 0, stream>>>(spectra, points, samples,
                                                                       sums);
    });
}

#ifdef HAVE_NPP
static NppStreamContext npp_context()
{
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    NppStreamContext context = {};
    context.hStream = new_stream();
    context.nStreamFlags = cudaStreamNonBlocking;
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return context;
}

static void time_npp(const std::string &name, const char *path, NppiSize size)
{
    std::vector<uint8_t> frame((size_t)size.width * size.height);
    FILE *file = fopen(path, "rb");
    require(file && fread(frame.data(), frame.size(), 1, file) == 1, "reading the frame");
    fclose(file);
    const Rotation src(frame), dst(noise(2 * frame.size()));
    const NppStreamContext context = npp_context();

    if (name == "npp-histogram") {
        size_t work_size;
        CHECK(nppiHistogramEvenGetBufferSize_8u_C1R_Ctx(size, 257, &work_size, context));
        uint8_t *work;
        CHECK(cudaMalloc(&work, work_size));
        return time_calls([&](size_t i) {
            CHECK(nppiHistogramEven_8u_C1R_Ctx(src[i], size.width, size, (Npp32s *)dst[0], 257, 0,
                                               256, work, context));
        });
    }
    require(name == "npp-sobel", "knowing this peer");
    time_calls([&](size_t i) {
        CHECK(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
            src[i], size.width, size, {0, 0}, nullptr, 0, nullptr, 0, (Npp16s *)dst[i],
            2 * size.width, nullptr, 0, size, NPP_MASK_SIZE_3_X_3, nppiNormL1, NPP_BORDER_REPLICATE,
            context));
    });
}
#endif

int main(int argc, char **argv)
{
    const std::string name = argc > 2 ? argv[1] : "";
    if (name == "copy")
        time_copies(argv + 2);
    else if (name == "upload")
        time_upload(std::stoul(argv[2]));
    else if (name == "three-passes" && argc == 4)
        time_three_passes(std::stoi(argv[2]), std::stoi(argv[3]));
    else if (name == "two-way")
        time_two_way(std::stoul(argv[2]));
#ifdef HAVE_NPP
    else if (argc == 5)
        time_npp(name, argv[2], {std::stoi(argv[3]), std::stoi(argv[4])});
#endif
    else
        require(false, "knowing this peer; was NPP found at build time?");
}
