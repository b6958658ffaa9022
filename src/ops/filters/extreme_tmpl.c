/* For each corner of the shape, from the widest to the tallest, a row of extremes down the columns
 * grows to that height, and the result takes it in at the distances that have that height. */
#include "ops/filters/extreme.h"
#include "ops/filters/rows.h"

enum {
    MAX_TAPS = 2 * SPATE_PASS_RADIUS + 3,
    VECTORS = 4,
    SPARE_ROWS = 2,
};

typedef void pick_fn(uint8_t *out, const uint8_t *const *taps, int count, int size,
                     const uint8_t *ahead);

/* `out` may be one of the taps. `ahead` is a row that will be needed next. */
SPATE_INLINE void pick(uint8_t *out, const uint8_t *const *taps, int count, int size,
                       const uint8_t *ahead, int bytes, bool is_max)
{
    for (int next = 0; next < size; next += VECTORS * sizeof(lanes)) {
        const ptrdiff_t x = block_start(next, size, VECTORS * sizeof(lanes));
        prefetch(ahead + x, VECTORS * sizeof(lanes));
        lanes best[VECTORS];
        for (size_t k = 0; k < VECTORS; k++)
            best[k] = lanes_load(taps[0] + x + k * sizeof(lanes));
        for (int i = 1; i < count; i++)
            for (size_t k = 0; k < VECTORS; k++)
                best[k] =
                    lanes_pick(best[k], lanes_load(taps[i] + x + k * sizeof(lanes)), bytes, is_max);
        for (size_t k = 0; k < VECTORS; k++)
            lanes_store(out + x + k * sizeof(lanes), best[k]);
    }
}

#define DEFINE_PICK(name, bytes, is_max)                                            \
    static void name(uint8_t *out, const uint8_t *const *taps, int count, int size, \
                     const uint8_t *ahead)                                          \
    {                                                                               \
        pick(out, taps, count, size, ahead, bytes, is_max);                         \
    }

DEFINE_PICK(least_8, 1, false)
DEFINE_PICK(greatest_8, 1, true)
DEFINE_PICK(least_16, 2, false)
DEFINE_PICK(greatest_16, 2, true)

static void filter_row(uint8_t *result, uint8_t *spare, const row_window *window,
                       const layer_job *job)
{
    static pick_fn *const picks[2][2] = {{least_8, greatest_8}, {least_16, greatest_16}};
    const spate_extreme *extreme = job->plan;
    pick_fn *const choose = picks[job->layers->bytes - 1][extreme->is_max];
    const int radius = extreme->shape.radius, size = row_bytes(job);
    const ptrdiff_t pixel = (ptrdiff_t)job->layer->channels * job->layers->bytes;
    uint8_t *columns = spare + BLOCK_BYTES;
    const uint8_t *taps[MAX_TAPS], *const *centre = window->rows + window->radius;

    for (int dx = radius, height = 0; dx >= 0;) {
        int count = 0;
        taps[count++] = dx == radius ? *centre : columns;
        while (height < extreme->shape.heights[dx]) {
            taps[count++] = centre[++height];
            taps[count++] = centre[-height];
        }
        choose(columns, taps, count, size, result);
        pad_row(columns, job->layer->width, pixel, dx, SPATE_BORDER_REPEAT);

        count = 0;
        if (dx < radius)
            taps[count++] = result;
        for (; dx >= 0 && extreme->shape.heights[dx] == height; dx--) {
            taps[count++] = columns - dx * pixel;
            if (dx)
                taps[count++] = columns + dx * pixel;
        }
        choose(result, taps, count, size, window->ahead);
    }
}

static void restore(uint8_t *result, const uint8_t *source, int size, uint64_t kept)
{
    uint64_t masks[sizeof(lanes) / sizeof(kept)];
    for (size_t i = 0; i < SPATE_COUNT(masks); i++)
        masks[i] = kept;
    const lanes mask = lanes_load((const uint8_t *)masks);
    for (int next = 0; next < size; next += sizeof(lanes)) {
        const ptrdiff_t x = block_start(next, size, sizeof(lanes));
        lanes_store(result + x, (lanes_load(result + x) & ~mask) | (lanes_load(source + x) & mask));
    }
}

static void filter_band(const void *data, int top, int bottom, void *memory)
{
    const layer_job *job = data;
    const spate_extreme *extreme = job->plan;
    const int height = extreme->shape.heights[0];
    const uint64_t loser = spate_extreme_loser(job->layers, extreme->is_max);
    const uint64_t kept = spate_extreme_kept(job->layers, extreme);
    uint8_t *spare = memory;
    row_window window = {{spare + SPARE_ROWS * job->row_size, job->row_size, 2 * height + 1},
                         .radius = height};

    for (int y = top - 2 * height; y < bottom; y++) {
        move_window(&window, job, y, extreme->hides, loser);
        if (y < top)
            continue;
        uint8_t *result = result_row(job, y, spare);
        filter_row(result, spare + job->row_size, &window, job);
        if (kept)
            restore(result, window.rows[height], row_bytes(job), kept);
        if (extreme->clears)
            clear_transparent(result, &window, job);
        put_row(job, y, result);
    }
}

static void copy_band(const void *job, int top, int bottom, void *spare)
{
    for (int y = top; y < bottom; y++)
        put_row(job, y, source_row(job, y, SPATE_BORDER_REPEAT, spare));
}

static spate_status run(spate_context *context, const spate_filter_layers *layers,
                        const spate_extreme *extreme, spate_error *error)
{
    for (const spate_filter_layer *layer = layers->at; layer < layers->at + layers->count; layer++)
        SPATE_TRY(run_layer(context, (layer_job){layers, layer, extreme},
                            layer->is_chroma ? copy_band : filter_band, extreme->shape.radius,
                            layers->bytes, SPARE_ROWS + 2 * extreme->shape.heights[0] + 1, error));
    return SPATE_OK;
}

const spate_extreme_kernels SPATE_KERNELS(extreme) = {run};
