/* Times the JPEG 2000 encoder, from frames in memory to bytes on the host.
 *
 *     bench-j2k FRAME.raw WIDTH HEIGHT FORMAT PLACE [OPTION=NUMBER...]
 *
 * PLACE is "resident", "pinned" or "pageable". Options are the encoder's or the context's. It
 * prints the seconds and the bytes of a frame. */
#include "operations.h"
#include "ops/j2k/options.h"
#include "timing.h"

enum {
    FRAMES = 4,
    FIRST_OPTION = 6,
};

typedef struct workload {
    spate_j2k *encoder;
    spate_j2k_params params;
    spate_image frames[FRAMES];
    int next;
    size_t size;
} workload;

static void run_batch(void *data, int calls)
{
    workload *work = data;
    for (int i = 0; i < calls; i++)
        check(spate_j2k_encode(work->encoder, &work->frames[work->next++ % FRAMES], &work->params,
                               &(const uint8_t *){0}, &work->size, &error));
}

int main(int argc, char **argv)
{
    require(argc >= FIRST_OPTION, "see the top of bench/j2k.c for the arguments");
    workload work = {.params = spate_j2k_defaults()};
    spate_context_params settings = spate_context_defaults(), plain = settings;
    for (int i = FIRST_OPTION; i < argc; i++)
        set_option(&(spate_op){.schema = &spate_j2k_schema}, &work.params, &settings, argv[i]);
    spate_context *context = NULL, *cpu = NULL;
    plain.backend = SPATE_BACKEND_CPU;
    check(spate_context_create(&context, &settings, &error));
    check(spate_context_create(&cpu, &plain, &error));
    check(spate_j2k_create(&work.encoder, context, &error));

    spate_image frame = {format_named(argv[4]), (int)strtol(argv[2], NULL, 10),
                         (int)strtol(argv[3], NULL, 10)};
    check(spate_image_alloc(cpu, &frame, &error));
    read_frame(&frame, argv[1]);
    for (spate_image *copy = work.frames; copy < work.frames + FRAMES; copy++) {
        *copy = frame;
        copy->memory = strcmp(argv[5], "resident") == 0 ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST;
        check(spate_image_alloc(strcmp(argv[5], "pageable") == 0 ? cpu : context, copy, &error));
        check(spate_image_copy(context, &frame, copy, &error));
    }
    const double seconds = median_time(run_batch, &work, 1);
    printf("%.9g %zu\n", seconds, work.size);
    return EXIT_SUCCESS;
}
