/* Times many library calls in one process, on frames that are already in the backend's memory.
 *
 *     bench-sweep FRAME.rgb WIDTH HEIGHT [CONTEXT_OPTION=VALUE...] < CASES
 *
 * A case is a line: OPERATION IN_FORMAT OUT_FORMAT WIDTH HEIGHT ROWS [OPTION=VALUE...]. Its input
 * is the top left of the frame. ROWS is padded, tight, or skewed to odd addresses. For each case it
 * prints the seconds of a call, and the bytes of its inputs and output. */
#include "adapters.h"
#include "operations.h"
#include "timing.h"

enum {
    MAX_FRAMES = 64,
    PITCH = 512,
};

#define SHORT_BATCH_SECONDS 0.001

typedef struct workload {
    const spate_op *op;
    bool is_adapter;
    spate_any_params params;
    spate_context *context;
    spate_history *history;
    spate_memory memory;
    uint8_t *arena;
    size_t used, moved;
    spate_view src[MAX_FRAMES], dst[MAX_FRAMES];
    int frames, next;
} workload;

/* Returns the bytes of its samples. */
static size_t place_plane(workload *work, void **data, ptrdiff_t *stride, spate_plane plane,
                          size_t sample, const char *rows)
{
    const size_t skew = strcmp(rows, "skewed") == 0 ? sample : 0;
    const size_t pitch =
        strcmp(rows, "tight") == 0 ? plane.row_bytes : spate_align(plane.row_bytes, PITCH) + skew;
    *data = work->arena + work->used + skew;
    *stride = (ptrdiff_t)pitch;
    work->used += spate_align(pitch * (size_t)plane.rows + skew, PITCH);
    return plane.row_bytes * (size_t)plane.rows;
}

static size_t place(workload *work, spate_view *view, const char *rows)
{
    view->memory = work->memory;
    if (view->kind != SPATE_PICTURE)
        return place_plane(work, &view->array.data, &view->array.stride,
                           spate_array_plane(&view->array), 0, "tight");
    spate_image *image = &view->image;
    const spate_format_info *format = spate_format_describe(image->format);
    size_t size = 0;
    for (int i = 0; i < format->planes; i++)
        size += place_plane(work, &image->data[i], &image->stride[i], spate_image_plane(image, i),
                            (size_t)spate_pixel_sample_bytes(format->pixel), rows);
    return size;
}

static void call_batch(void *data, int calls)
{
    workload *work = data;
    for (int i = 0; i < calls; i++, work->next = (work->next + 1) % work->frames) {
        spate_call call = {work->context, work->history, &work->params,
                           .out = work->dst[work->next]};
        for (int input = 0; input < spate_op_inputs(work->op); input++)
            call.in[input] = work->src[(work->next + input * work->frames / 2) % work->frames];
        if (work->op == &composite_adapter)
            call.in[1] = work->dst[(work->next + work->frames / 2) % work->frames];
        check(work->is_adapter ? work->op->run(&call, &error)
                               : spate_op_run(work->op, &call, &error));
    }
    check(spate_context_wait(work->context, 0, &error));
}

static char *next_word(char **line)
{
    char *word = strsep(line, " ");
    require(word, "a case is too short");
    return word;
}

static void time_case(workload *work, spate_image frame, char *line)
{
    const char *name = next_word(&line);
    work->is_adapter = adapter_named(name) != NULL;
    work->op = work->is_adapter ? adapter_named(name) : op_named(name);
    const spate_format from = format_named(next_word(&line)), to = format_named(next_word(&line));
    frame.width = spate_min(frame.width, (int)strtol(next_word(&line), NULL, 10));
    frame.height = spate_min(frame.height, (int)strtol(next_word(&line), NULL, 10));
    const char *rows = next_word(&line);
    work->op->schema->set_defaults(&work->params);
    while (line)
        set_option(work->op, &work->params, NULL, next_word(&line));

    const spate_view in = spate_view_of_image(&(spate_image){from, frame.width, frame.height});
    spate_view out = spate_op_output(work->op, &in, &work->params);
    if (out.kind == SPATE_PICTURE)
        out.image.format = to;
    work->used = work->frames = work->next = 0;
    while (work->frames < MAX_FRAMES && work->used < ROTATION_BYTES / 2) {
        spate_view *src = &work->src[work->frames], *dst = &work->dst[work->frames++];
        *src = in, *dst = out;
        work->moved = place(work, src, rows) * (size_t)spate_op_inputs(work->op);
        work->moved += place(work, dst, rows) * (work->op == &composite_adapter ? 2 : 1);
        check(spate_convert(work->context, &frame, &src->image, NULL, &error));
        if (work->op == &composite_adapter)
            check(spate_convert(work->context, &frame, &dst->image, NULL, &error));
    }
    spate_history_reset(work->history);
    printf("%.9g %zu\n", median_of_batches(call_batch, work, 8, SHORT_BATCH_SECONDS), work->moved);
}

int main(int argc, char **argv)
{
    require(argc >= 4, "see the top of bench/sweep.c for the arguments");
    static workload work;
    spate_context_params settings = spate_context_defaults();
    settings.queue_depth = 1;
    for (int i = 4; i < argc; i++)
        set_option(NULL, NULL, &settings, argv[i]);
    check(spate_context_create(&work.context, &settings, &error));
    check(spate_history_create(work.context, &work.history, &error));
    const bool on_gpu = spate_context_backend(work.context) == SPATE_BACKEND_CUDA;
    work.memory = on_gpu ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST;
    check(spate_alloc(work.context, work.memory, ROTATION_BYTES, (void **)&work.arena, &error));

    spate_image file = {SPATE_FORMAT_RGB, (int)strtol(argv[2], NULL, 10),
                        (int)strtol(argv[3], NULL, 10)};
    spate_image frame = file;
    frame.memory = work.memory;
    check(spate_image_alloc(work.context, &file, &error));
    check(spate_image_alloc(work.context, &frame, &error));
    read_frame(&file, argv[1]);
    check(spate_image_copy(work.context, &file, &frame, &error));

    for (char line[1024]; fgets(line, sizeof(line), stdin);) {
        line[strcspn(line, "\n")] = 0;
        time_case(&work, frame, line);
    }
    return EXIT_SUCCESS;
}
