/* Times a spectrometer on complex noise with no overlap, and prints the seconds for a sample.
 * BITS is 8, the default, or 16 for integers, and 32 for floats.
 *
 *     bench-spectrometer cpu|resident|resident-cufft FFT [BITS] */
#include <spate/spate.h>
#include <spate/spectrometer.h>
#include <string.h>

#include "checks.h"
#include "timing.h"

enum {
    ROW = 1 << 16,
};

typedef struct workload {
    spate_context *context;
    spate_spectrometer *spectrometer;
    spate_image noise;
    int pushes, next; /* that the noise makes */
} workload;

static void run_batch(void *data, int calls)
{
    workload *work = data;
    const size_t size = (size_t)ROTATION_BYTES / (size_t)work->pushes;
    for (int i = 0; i < calls; i++, work->next = (work->next + 1) % work->pushes) {
        const spate_samples samples = {(char *)work->noise.data[0] + size * (size_t)work->next,
                                       size, .memory = work->noise.memory};
        check(spate_spectrometer_push(work->spectrometer, &samples, &error));
    }
    check(spate_context_wait(work->context, 0, &error));
}

static void ignore(void *data, const spate_spectrum *spectrum)
{
}

static void make_noise(workload *work, spate_memory memory, bool floats)
{
    const uint32_t kept = floats ? 0x807fffff : ~0u, exponent = floats ? 0x3f000000 : 0;
    spate_image host = {SPATE_FORMAT_RGBA, ROW / 4, ROTATION_BYTES / ROW};
    work->noise = host;
    check(spate_image_alloc(work->context, &host, &error));
    for (uint64_t i = 0, state = 1; i < ROTATION_BYTES / sizeof(uint32_t);
         i++, state = state * 6364136223846793005u + 1)
        ((uint32_t *)host.data[0])[i] = ((uint32_t)(state >> 32) & kept) | exponent;
    work->noise.memory = memory;
    check(spate_image_alloc(work->context, &work->noise, &error));
    check(spate_image_copy(work->context, &host, &work->noise, &error));
    check(spate_context_wait(work->context, 0, &error));
    spate_image_free(work->context, &host);
}

int main(int argc, char **argv)
{
    require(argc == 3 || argc == 4, "see the top of bench/spectrometer.c for the arguments");
    const int bits = argc == 4 ? (int)strtol(argv[3], NULL, 10) : 8;
    const bool on_cpu = strcmp(argv[1], "cpu") == 0;
    spate_context_params settings = spate_context_defaults();
    settings.backend = on_cpu ? SPATE_BACKEND_CPU : SPATE_BACKEND_CUDA;
    settings.kernels = strstr(argv[1], "cufft") ? SPATE_KERNELS_CUFFT : SPATE_KERNELS_FASTEST;
    settings.queue_depth = 4;
    static workload work;
    check(spate_context_create(&work.context, &settings, &error));
    make_noise(&work, on_cpu ? SPATE_MEMORY_HOST : SPATE_MEMORY_DEVICE, bits == 32);
    work.pushes = on_cpu ? 64 : 2;

    const spate_signal signal = {1e9, bits == 32 ? SPATE_ENCODING_FLOAT : SPATE_ENCODING_SIGNED,
                                 bits, .is_complex = 1};
    spate_spectrum_params params = spate_spectrum_defaults();
    params.fft = (int)strtol(argv[2], NULL, 10);
    params.overlap = 0;
    check(spate_spectrometer_create(&work.spectrometer, work.context, &signal, &params, ignore,
                                    NULL, &error));
    printf("%.9g\n", median_time(run_batch, &work, 32) * bits / 4 * work.pushes / ROTATION_BYTES);
    return EXIT_SUCCESS;
}
