/* Times spate_ndvi(), with statistics, on square bands that are already in the backend's memory.
 *
 *     bench-ndvi BANDS.raw SIDE [masked]
 *     bench-ndvi BANDS.raw SIDE cpu|cuda EXPRESSION
 *
 * BANDS.raw holds red and then NIR as uint16. The first form is for the GPU, and with a third
 * argument red is also a cloud mask. The second prints the best times of the expression and of
 * NDVI, which take turns. */
#include <math.h>
#include <spate/geo.h>
#include <string.h>

#include "checks.h"
#include "timing.h"

typedef struct workload {
    spate_context *context;
    spate_bands bands;
    spate_array result;
    void *statistics;
    const char *expr; /* or NULL */
} workload;

static void run_batch(void *data, int calls)
{
    const workload *work = data;
    for (int i = 0; i < calls; i++)
        check(work->expr ? spate_ndvi_expr(work->context, &work->bands, &work->result, work->expr,
                                           work->statistics, &error)
                         : spate_ndvi(work->context, &work->bands, &work->result, SPATE_INDEX_NDVI,
                                      work->statistics, &error));
    check(spate_context_wait(work->context, 0, &error));
}

static void compare(workload *work, const char *expr, bool on_cpu)
{
    double (*now)(void) = on_cpu ? processor_seconds : seconds_now;
    const int calls = on_cpu ? 1 : 32;
    double best[] = {HUGE_VAL, HUGE_VAL};
    for (int i = 0; i < 60; i++) {
        work->expr = i % 2 ? NULL : expr;
        const double start = now();
        run_batch(work, calls);
        const double time = (now() - start) / calls;
        best[i % 2] = time < best[i % 2] ? time : best[i % 2];
    }
    printf("%.9g %.9g\n", best[0], best[1]);
}

/* An image is the way to allocate and upload rows. */
static spate_array on_device(spate_context *context, spate_type type, int side, FILE *samples)
{
    spate_image device = {type == SPATE_TYPE_UINT16 ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_RGBA, side,
                          side};
    spate_image host = device;
    if (spate_context_backend(context) == SPATE_BACKEND_CUDA)
        device.memory = SPATE_MEMORY_DEVICE;
    check(spate_image_alloc(context, &device, &error));
    if (samples) {
        check(spate_image_alloc(context, &host, &error));
        for (ptrdiff_t y = 0; y < side; y++)
            require(
                fread((char *)host.data[0] + y * host.stride[0], 2 * (size_t)side, 1, samples) == 1,
                "the bands are too short");
        check(spate_image_copy(context, &host, &device, &error));
    }
    return (spate_array){type, side, side, device.memory, device.data[0], device.stride[0]};
}

int main(int argc, char **argv)
{
    FILE *samples = argc >= 3 ? fopen(argv[1], "rb") : NULL;
    require(samples, "see the top of bench/ndvi.c for the arguments");
    const int side = (int)strtol(argv[2], NULL, 10);
    spate_context_params settings = spate_context_defaults();
    const bool on_cpu = argc > 4 && strcmp(argv[3], "cpu") == 0;
    settings.backend = on_cpu ? SPATE_BACKEND_CPU : SPATE_BACKEND_CUDA;
    settings.queue_depth = settings.threads = 1;
    static workload work;
    check(spate_context_create(&work.context, &settings, &error));

    for (spate_role role = SPATE_ROLE_RED; role <= SPATE_ROLE_NIR; role++)
        work.bands.bands[role] = (spate_band){
            on_device(work.context, SPATE_TYPE_UINT16, side, samples), 1e-4, -0.1, {0, 65535}};
    if (argc == 4) {
        rewind(samples);
        work.bands.mask = on_device(work.context, SPATE_TYPE_UINT16, side, samples);
        work.bands.mask_bits = 0x1800;
    }
    fclose(samples);
    work.result = on_device(work.context, SPATE_TYPE_FLOAT32, side, NULL);
    check(spate_alloc(work.context, SPATE_MEMORY_HOST, sizeof(spate_statistics), &work.statistics,
                      &error));
    if (argc > 4)
        compare(&work, argv[4], on_cpu);
    else
        print_time(run_batch, &work);
    return EXIT_SUCCESS;
}
