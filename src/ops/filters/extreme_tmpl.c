/* For each corner of the shape, from the widest to the tallest, a row of extremes down the columns
 * grows to that height, and the result takes it in at the distances that have that height. */
#include "ops/filters/extreme.h"
#include "ops/filters/rows.h"

enum {
    MAX_TAPS = 2 * SPATE_PASS_RADIUS + 3,
    VECTORS = 4,
    SPARE_ROWS = 2,
};

typedef void pick_fn(uint8_t *out, const uint8_t *const *taps, int count, int size);

/* `out` may be one of the taps. */
SPATE_INLINE void pick(uint8_t *out, const uint8_t *const *taps, int count, int size, int bytes,
                       bool is_max)
{
    for (size_t x = 0; x < (size_t)size; x += VECTORS * sizeof(lanes)) {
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
    static void name(uint8_t *out, const uint8_t *const *taps, int count, int size) \
    {                                                                               \
        pick(out, taps, count, size, bytes, is_max);                                \
    }

DEFINE_PICK(least_8, 1, false)
DEFINE_PICK(greatest_8, 1, true)
DEFINE_PICK(least_16, 2, false)
DEFINE_PICK(greatest_16, 2, true)

static void filter_row(uint8_t *result, uint8_t *columns, const row_ring *ring,
                       const layer_job *job, int y)
{
    static pick_fn *const picks[2][2] = {{least_8, greatest_8}, {least_16, greatest_16}};
    const spate_extreme *extreme = job->plan;
    pick_fn *const choose = picks[job->layers->bytes - 1][extreme->is_max];
    const int radius = extreme->shape.radius, pixel = job->layer->channels * job->layers->bytes;
    const int size = job->layer->width * pixel;
    const uint8_t *taps[MAX_TAPS], *grown = ring_row(ring, y);

    for (int dx = radius, height = 0; dx >= 0;) {
        int count = 0;
        taps[count++] = grown;
        while (height < extreme->shape.heights[dx]) {
            taps[count++] = ring_row(ring, y + ++height);
            taps[count++] = ring_row(ring, y - height);
        }
        if (count > 1) {
            choose(columns, taps, count, size + 2 * radius * pixel);
            grown = columns;
        }

        count = 0;
        if (dx < radius)
            taps[count++] = result;
        for (; dx >= 0 && extreme->shape.heights[dx] == height; dx--) {
            taps[count++] = grown + (ptrdiff_t)(radius - dx) * pixel;
            if (dx)
                taps[count++] = grown + (ptrdiff_t)(radius + dx) * pixel;
        }
        choose(result, taps, count, size);
    }
}

static void restore(uint8_t *restrict result, const uint8_t *restrict source, int size,
                    uint64_t kept)
{
    for (int x = 0; x < size; x += sizeof(kept)) {
        uint64_t own, old;
        memcpy(&own, result + x, sizeof(own));
        memcpy(&old, source + x, sizeof(old));
        own ^= (own ^ old) & kept;
        memcpy(result + x, &own, sizeof(own));
    }
}

static void filter_band(const void *data, int top, int bottom, void *memory)
{
    const layer_job *job = data;
    const spate_extreme *extreme = job->plan;
    const spate_layers *layers = job->layers;
    const int width = job->layer->width, pixel = job->layer->channels * layers->bytes;
    const int radius = extreme->shape.radius, height = extreme->shape.heights[0];
    const uint64_t loser = spate_extreme_loser(layers, extreme->is_max);
    const uint64_t kept = spate_extreme_kept(layers, extreme);
    uint8_t *result = memory, *columns = result + job->row_size;
    const row_ring ring = {result + SPARE_ROWS * job->row_size, job->row_size, 2 * height + 1};

    for (int y = top - 2 * height; y < bottom; y++) {
        uint8_t *entering = ring_row(&ring, y + height);
        fetch_row(entering, job, y + height, radius, SPATE_BORDER_REPEAT);
        if (layers->alpha >= 0 && extreme->hides)
            replace_transparent(entering, layers, width + 2 * radius, loser, loser);
        if (y < top)
            continue;
        filter_row(result, columns, &ring, job, y);
        if (kept)
            restore(result, ring_row(&ring, y) + (ptrdiff_t)radius * pixel, width * pixel, kept);
        if (layers->alpha >= 0 && extreme->clears)
            replace_transparent(result, layers, width, layers->blank, layers->blank);
        put_row(job, y, result);
    }
}

static void copy_band(const void *job, int top, int bottom, void *row)
{
    for (int y = top; y < bottom; y++) {
        fetch_row(row, job, y, 0, SPATE_BORDER_REPEAT);
        put_row(job, y, row);
    }
}

static spate_status run(spate_context *context, const spate_layers *layers,
                        const spate_extreme *extreme, spate_error *error)
{
    for (const spate_layer *layer = layers->at; layer < layers->at + layers->count; layer++)
        SPATE_TRY(run_layer(context, (layer_job){layers, layer, extreme},
                            layer->is_chroma ? copy_band : filter_band, extreme->shape.radius,
                            layers->bytes, SPARE_ROWS + 2 * extreme->shape.heights[0] + 1, error));
    return SPATE_OK;
}

const spate_extreme_kernels SPATE_KERNELS(extreme) = {run};
