/* Times spate_ndvi(), with statistics, on square bands that are already on the GPU.
 *
 *     bench-ndvi BANDS.raw SIDE [masked]
 *
 * BANDS.raw holds red and then NIR as uint16. With a third argument, red is also a cloud mask. */
#include <spate/geo.h>

#include "checks.h"
#include "timing.h"

typedef struct workload {
    spate_context *context;
    spate_bands bands;
    spate_array result;
    void *statistics;
} workload;

static void run_batch(void *data, int calls)
{
    const workload *work = data;
    for (int i = 0; i < calls; i++)
        check(spate_ndvi(work->context, &work->bands, &work->result, SPATE_INDEX_NDVI,
                         work->statistics, &error));
    check(spate_context_wait(work->context, 0, &error));
}

/* An image is the way to allocate and upload rows. */
static spate_array on_device(spate_context *context, spate_type type, int side, FILE *samples)
{
    spate_image device = {type == SPATE_TYPE_UINT16 ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_RGBA, side,
                          side};
    spate_image host = device;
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
    return (spate_array){type, side, side, SPATE_MEMORY_DEVICE, device.data[0], device.stride[0]};
}

int main(int argc, char **argv)
{
    FILE *samples = argc >= 3 ? fopen(argv[1], "rb") : NULL;
    require(samples, "see the top of bench/ndvi.c for the arguments");
    const int side = (int)strtol(argv[2], NULL, 10);
    spate_context_params settings = spate_context_defaults();
    settings.backend = SPATE_BACKEND_CUDA;
    settings.queue_depth = 1;
    static workload work;
    check(spate_context_create(&work.context, &settings, &error));

    for (spate_role role = SPATE_ROLE_RED; role <= SPATE_ROLE_NIR; role++)
        work.bands.bands[role] = (spate_band){
            on_device(work.context, SPATE_TYPE_UINT16, side, samples), 1e-4, -0.1, {0, 65535}};
    if (argc > 3) {
        rewind(samples);
        work.bands.mask = on_device(work.context, SPATE_TYPE_UINT16, side, samples);
        work.bands.mask_bits = 0x1800;
    }
    fclose(samples);
    work.result = on_device(work.context, SPATE_TYPE_FLOAT32, side, NULL);
    check(spate_alloc(work.context, SPATE_MEMORY_HOST, sizeof(spate_statistics), &work.statistics,
                      &error));
    print_time(run_batch, &work);
    return EXIT_SUCCESS;
}
