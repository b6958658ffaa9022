/* Times one library call on frames that are already in the backend's memory.
 *
 *     bench-library FILTER FRAME.raw WIDTH HEIGHT IN_FORMAT OUT_FORMAT [OPTION=NUMBER...]
 *
 * FRAME.raw holds the planes with no padding. Options are the filter's or the context's. */
#include "operations.h"
#include "timing.h"

enum {
    MAX_FRAMES = 64,
    FIRST_OPTION = 7,
};

typedef struct workload {
    const spate_op *op;
    void *params;
    spate_context *context;
    spate_history *history;
    void *counts; /* for the histogram alone */
    spate_image src[MAX_FRAMES], dst[MAX_FRAMES];
    int frames, next;
} workload;

static spate_status call_filter(workload *work, const spate_image *src, const spate_image *dst)
{
    if (work->counts)
        return spate_histogram(work->context, src, work->counts, SPATE_LEVELS_BINS, src->memory,
                               &error);
    const spate_view view = spate_view_of_image(src);
    const spate_view other =
        spate_view_of_image(&work->src[(work->next + work->frames / 2) % work->frames]);
    const spate_call call = {work->context,
                             work->history,
                             work->params,
                             {view, other, other, other},
                             spate_view_of_image(dst)};
    return spate_op_run(work->op, &call, &error);
}

static void run_batch(void *data, int calls)
{
    workload *work = data;
    for (int i = 0; i < calls; i++, work->next = (work->next + 1) % work->frames)
        check(call_filter(work, &work->src[work->next], &work->dst[work->next]));
    check(spate_context_wait(work->context, 0, &error));
}

int main(int argc, char **argv)
{
    require(argc >= FIRST_OPTION, "see the top of bench/library.c for the arguments");
    static workload work;
    const bool counts = strcmp(argv[1], "histogram") == 0;
    work.op = op_named(argv[1]);
    work.params = malloc(work.op->schema->size);
    work.op->schema->set_defaults(work.params);
    spate_context_params settings = spate_context_defaults();
    settings.queue_depth = 1;
    for (int i = FIRST_OPTION; i < argc; i++)
        set_option(work.op, work.params, &settings, argv[i]);
    check(spate_context_create(&work.context, &settings, &error));

    spate_image frame = {format_named(argv[5]), (int)strtol(argv[3], NULL, 10),
                         (int)strtol(argv[4], NULL, 10)};
    check(spate_image_alloc(work.context, &frame, &error));
    const size_t size = read_frame(&frame, argv[2]);
    work.frames = spate_min(MAX_FRAMES, (int)(ROTATION_BYTES / (2 * size + 1)) + 1);

    const bool on_gpu = spate_context_backend(work.context) == SPATE_BACKEND_CUDA;
    for (int i = 0; i < work.frames; i++) {
        work.src[i] = work.dst[i] = frame;
        work.src[i].memory = work.dst[i].memory = on_gpu ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST;
        work.dst[i].format = format_named(argv[6]);
        check(spate_image_alloc(work.context, &work.src[i], &error));
        check(spate_image_alloc(work.context, &work.dst[i], &error));
        check(spate_image_copy(work.context, &frame, &work.src[i], &error));
    }
    check(spate_history_create(work.context, &work.history, &error));
    if (counts)
        check(spate_alloc(work.context, work.src[0].memory, SPATE_LEVELS_BINS * sizeof(uint32_t),
                          &work.counts, &error));
    print_time(run_batch, &work);
    return EXIT_SUCCESS;
}
