/* Prints the seconds of a C sample on frames in GPU memory, and of the same algorithm written
 * directly in CUDA. It fails unless the two agree.
 *
 *     bench-kernel-peers diffuse|gram|stretch|ripple SOURCE WIDTH HEIGHT */
#include <spate/spate.h>

#include <algorithm>
#include <string>
#include <vector>

#include "timing.h"

static void check(cudaError_t status)
{
    if (status) {
        fprintf(stderr, "bench: %s\n", cudaGetErrorString(status));
        exit(EXIT_FAILURE);
    }
}

static void check(spate_status status, const spate_error &error)
{
    if (status) {
        fprintf(stderr, "bench: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

constexpr int ACROSS = 32, DOWN = 8, REDUCING_BLOCKS = 1024;

static __device__ bool find_pixel(int width, int height, int &x, int &y)
{
    x = blockIdx.x * ACROSS + threadIdx.x, y = blockIdx.y * DOWN + threadIdx.y;
    return x < width && y < height;
}

__global__ void spread(int width, int height, const float *__restrict__ in, float *__restrict__ out,
                       float rate)
{
    int x, y;
    if (!find_pixel(width, height, x, y))
        return;
    const float *row = in + y * width, centre = row[x];
    const float sum = row[max(x - 1, 0)] + row[min(x + 1, width - 1)] +
                      in[max(y - 1, 0) * width + x] + in[min(y + 1, height - 1) * width + x];
    out[y * width + x] = centre + rate * (sum - 4 * centre);
}

__global__ void gram(int width, int height, const float *__restrict__ in, float *__restrict__ out)
{
    int i, j;
    if (!find_pixel(width, width, j, i))
        return;
    float sum = 0;
    for (int k = 0; k < height; k++)
        sum += in[k * width + i] * in[k * width + j];
    out[i * width + j] = sum;
}

struct Figures {
    float low = INFINITY, high = -INFINITY;
    double sum = 0;
    int count = 0;

    __host__ __device__ void add(const Figures &other)
    {
        low = fminf(low, other.low), high = fmaxf(high, other.high);
        sum += other.sum, count += other.count;
    }
    __device__ void add_across_warp()
    {
        for (int gap = 16; gap; gap /= 2)
            add({__shfl_down_sync(~0u, low, gap), __shfl_down_sync(~0u, high, gap),
                 __shfl_down_sync(~0u, sum, gap), __shfl_down_sync(~0u, count, gap)});
    }
};

__global__ void measure(int count, const float *__restrict__ in, Figures *partials)
{
    __shared__ alignas(Figures) char room[DOWN * sizeof(Figures)];
    Figures mine, *of_warps = reinterpret_cast<Figures *>(room);
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        if (!isnan(in[i]))
            mine.add({in[i], in[i], in[i], 1});
    mine.add_across_warp();
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = mine;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    for (int i = 1; i < DOWN; i++)
        mine.add(of_warps[i]);
    partials[blockIdx.x] = mine;
}

__global__ void stretch(int count, const float *__restrict__ in, float *__restrict__ out, float low,
                        float scale)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = (in[i] - low) * scale;
}

static __device__ float mix(float a, float b, float share)
{
    return a + (b - a) * share;
}

__global__ void ripple(int width, int height, const uint8_t *__restrict__ in,
                       uint8_t *__restrict__ out, float depth, float per_pixel, float phase)
{
    int x, y;
    if (!find_pixel(width, height, x, y))
        return;
    const float dx = x - 0.5f * width, dy = y - 0.5f * height;
    const float distance = sqrtf(dx * dx + dy * dy) + 1;
    const float push = depth * sinf(distance * per_pixel - phase) / distance;
    const float u = fminf(fmaxf(x + dx * push, 0), width - 1);
    const float v = fminf(fmaxf(y + dy * push, 0), height - 1);
    const int left = (int)u, top = (int)v, right = min(left + 1, width - 1);
    const uint8_t *upper = in + 3 * top * width, *lower = in + 3 * min(top + 1, height - 1) * width;
    for (int c = 0; c < 3; c++)
        out[3 * (y * width + x) + c] =
            (uint8_t)(mix(mix(upper[3 * left + c], upper[3 * right + c], u - left),
                          mix(lower[3 * left + c], lower[3 * right + c], u - left), v - top) +
                      0.5f);
}

struct Bench {
    std::string name;
    int width, height, frames, turn;
    size_t frame_size;
    char *in, *out;
    float *between;
    Figures *partials, *fetched;
    spate_context *context;
    spate_kernel *kernel;

    bool is_picture() const
    {
        return name == "ripple";
    }
};

static void call_directly(const Bench &self, const char *src, char *dst)
{
    const int width = self.width, height = self.height, count = width * height;
    const dim3 block(ACROSS, DOWN), grid((width + ACROSS - 1) / ACROSS, (height + DOWN - 1) / DOWN);
    const float *in = reinterpret_cast<const float *>(src);
    float *out = reinterpret_cast<float *>(dst);
    if (self.name == "diffuse") {
        check(cudaMemcpyAsync(out, in, self.frame_size, cudaMemcpyDeviceToDevice));
        for (int step = 0; step < 10; step++) {
            spread<<<grid, block>>>(width, height, out, self.between, 0.2f);
            spread<<<grid, block>>>(width, height, self.between, out, 0.2f);
        }
    } else if (self.name == "gram") {
        gram<<<grid, block>>>(width, height, in, out);
    } else if (self.name == "stretch") {
        measure<<<REDUCING_BLOCKS, ACROSS * DOWN>>>(count, in, self.partials);
        check(cudaMemcpy(self.fetched, self.partials, REDUCING_BLOCKS * sizeof(Figures),
                         cudaMemcpyDeviceToHost));
        Figures all;
        for (int i = 0; i < REDUCING_BLOCKS; i++)
            all.add(self.fetched[i]);
        stretch<<<(count + 255) / 256, 256>>>(count, in, out, all.low, 1 / (all.high - all.low));
    } else {
        ripple<<<grid, block>>>(width, height, (const uint8_t *)src, (uint8_t *)dst, 6,
                                6.2831853f / 60, 0);
    }
}

static void call_spate(const Bench &self, const char *src, char *dst)
{
    const ptrdiff_t stride = (ptrdiff_t)self.frame_size / self.height;
    const auto array = [&](const char *data) {
        return spate_array{SPATE_TYPE_FLOAT32,  self.width,   self.height,
                           SPATE_MEMORY_DEVICE, (void *)data, stride};
    };
    const auto image = [&](const char *data) {
        return spate_image{SPATE_FORMAT_RGB,    self.width,     self.height,
                           SPATE_MEMORY_DEVICE, {(void *)data}, {stride}};
    };
    const spate_array arrays[] = {array(src), array(dst)};
    const spate_image images[] = {image(src), image(dst)};
    spate_error error;
    check(self.is_picture() ? spate_kernel_run(self.context, self.kernel, images, images + 1, 0,
                                               nullptr, nullptr, &error)
                            : spate_kernel_run_array(self.context, self.kernel, arrays, arrays + 1,
                                                     0, nullptr, nullptr, &error),
          error);
}

template <void (*call)(const Bench &, const char *, char *)>
static void batch(void *data, int calls)
{
    Bench &self = *static_cast<Bench *>(data);
    for (int i = 0; i < calls; i++) {
        const size_t offset = self.turn++ % self.frames * self.frame_size;
        call(self, self.in + offset, self.out + offset);
    }
    check(cudaDeviceSynchronize());
}

template <class Sample>
static void fill_and_compare(const Bench &self, double top, double slack)
{
    std::vector<Sample> ours(self.frame_size / sizeof(Sample)), theirs(ours.size());
    for (Sample &each : ours)
        each = (Sample)(top * drand48());
    for (int i = 0; i < self.frames; i++)
        check(cudaMemcpy(self.in + i * self.frame_size, ours.data(), self.frame_size,
                         cudaMemcpyHostToDevice));
    call_spate(self, self.in, self.out);
    call_directly(self, self.in, self.out + self.frame_size);
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(ours.data(), self.out, self.frame_size, cudaMemcpyDeviceToHost));
    check(cudaMemcpy(theirs.data(), self.out + self.frame_size, self.frame_size,
                     cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < ours.size(); i++)
        if (!(fabs((double)ours[i] - theirs[i]) <= slack + 1e-4 * theirs[i])) {
            fprintf(stderr, "bench: the two differ at sample %zu\n", i);
            exit(EXIT_FAILURE);
        }
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return EXIT_FAILURE;
    Bench self = {argv[1], atoi(argv[3]), atoi(argv[4])};
    self.frame_size = (size_t)self.width * self.height * (self.is_picture() ? 3 : sizeof(float));
    self.frames = std::max<int>(ROTATION_BYTES / 2 / self.frame_size, 2);
    check(cudaMalloc(&self.in, self.frames * self.frame_size));
    check(cudaMalloc(&self.out, self.frames * self.frame_size));
    check(cudaMalloc(&self.between, self.frame_size));
    check(cudaMalloc(&self.partials, REDUCING_BLOCKS * sizeof(Figures)));
    check(cudaMallocHost(&self.fetched, REDUCING_BLOCKS * sizeof(Figures)));

    spate_context_params params = spate_context_defaults();
    params.backend = SPATE_BACKEND_CUDA, params.queue_depth = SPATE_MAX_QUEUE_DEPTH;
    spate_error error;
    check(spate_context_create(&self.context, &params, &error), error);
    check(spate_kernel_open(&self.kernel, argv[2], &error), error);
    if (self.is_picture())
        fill_and_compare<uint8_t>(self, 255, 1);
    else
        fill_and_compare<float>(self, 1, 1e-6);
    print_time(batch<call_spate>, &self);
    print_time(batch<call_directly>, &self);
    spate_kernel_close(self.kernel);
    spate_context_destroy(self.context);
}
