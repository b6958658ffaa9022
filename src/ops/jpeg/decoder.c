#include "ops/jpeg/decoder.h"

#include "core/context.h"
#include "ops/jpeg/plan.h"
#include "pixel/format.h"

enum {
    CHUNK_BYTES = 256,
    MAX_SCAN_BYTES = 1 << 27,
    /* A flat area repeats a few bits, and may never fall into step. Each round then settles one
     * more chunk of it. */
    MAX_ROUNDS = 256,
    ROUNDS_AT_ONCE = 16,
    OVERRUN = 16,
    RESTART_MARKER = 0xd0,
    END_MARKER = 0xd9,
};

#define REFUSE(error, reason) SPATE_FAIL(error, SPATE_ERROR_READ, "the JPEG's " reason)

/* What the host prepares. The first three lie end to end, to be uploaded together. */
typedef struct staging {
    jpeg_tables *tables;
    jpeg_chunk *chunks;
    uint8_t *bytes;
    jpeg_walk *walks;
    int chunk_count;
    size_t size; /* of the bytes */
    int mcus, interval;
} staging;

static bool fill_code_table(jpeg_code_table *table, spate_jpeg_code code)
{
    for (int length = 1, next = 0, index = 0; length <= JPEG_LONGEST_CODE; length++, next *= 2) {
        const int count = code.counts[length - 1], spare = JPEG_PREFIX_BITS - length;
        /* No code may be all ones. */
        if (next + count >= 1 << length || index + count > (int)sizeof(table->symbols))
            return false;
        table->offsets[length] = index - next;
        table->ends[length] = next + count;
        for (; next < table->ends[length]; next++, index++) {
            table->symbols[index] = code.symbols[index];
            for (int i = 0; spare >= 0 && i < 1 << spare; i++)
                table->by_prefix[(next << spare) + i] =
                    (uint16_t)(length | code.symbols[index] << 8);
        }
    }
    return true;
}

static spate_status fill_tables(jpeg_tables *tables, const spate_jpeg_scan *scan, int components,
                                spate_error *error)
{
    memset(tables, 0, sizeof(*tables));
    for (int c = 0; c < components; c++) {
        const spate_jpeg_component *each = &scan->components[c];
        if (!fill_code_table(&tables->codes[c][0], each->dc) ||
            !fill_code_table(&tables->codes[c][1], each->ac))
            return REFUSE(error, "Huffman table is invalid");
        memcpy(tables->quantizers[c], each->quantizers, sizeof(tables->quantizers[c]));
    }
    for (int diagonal = 0, next = 0; diagonal < 15; diagonal++)
        for (int i = spate_max(diagonal - 7, 0); i <= spate_min(diagonal, 7); i++)
            tables->zigzag[next++] =
                (uint8_t)(diagonal % 2 ? 7 * i + diagonal : 8 * diagonal - 7 * i);
    return SPATE_OK;
}

/* Copies the bytes up to the next marker, and returns its code, or 0 if there is none. */
static int unstuff(staging *staged, const uint8_t **at, const uint8_t *end)
{
    for (const uint8_t *mark; (mark = memchr(*at, 0xff, (size_t)(end - *at))) && mark + 1 < end;) {
        const size_t length = (size_t)(mark - *at) + !mark[1];
        memcpy(staged->bytes + staged->size, *at, length);
        staged->size += length;
        *at = mark + 2;
        if (mark[1])
            return mark[1];
    }
    return 0;
}

static spate_status cut_into_chunks(staging *staged, const spate_jpeg_scan *scan, size_t *used,
                                    spate_error *error)
{
    const uint8_t *at = scan->data;
    const int intervals = spate_divide_up(staged->mcus, staged->interval);
    for (int i = 0; i < intervals; i++) {
        const int start = (int)staged->size, marker = unstuff(staged, &at, scan->data + scan->size);
        const int end = (int)staged->size;
        if (end == start || marker != (i + 1 < intervals ? RESTART_MARKER + i % 8 : END_MARKER))
            return REFUSE(error, "markers are missing or out of order");
        for (int first = start; first < end; first += CHUNK_BYTES)
            staged->chunks[staged->chunk_count++] =
                (jpeg_chunk){8 * first, 8 * spate_min(first + CHUNK_BYTES, end), first == start,
                             first + CHUNK_BYTES >= end};
    }
    memset(staged->bytes + staged->size, 0, OVERRUN);
    *used = (size_t)(at - scan->data);
    return SPATE_OK;
}

static spate_status reserve_staging(spate_jpeg_decoder *self, staging *staged, size_t scan_size,
                                    spate_error *error)
{
    const size_t chunks =
        scan_size / CHUNK_BYTES + (size_t)spate_divide_up(staged->mcus, staged->interval);
    const size_t bytes = spate_align(scan_size + OVERRUN, sizeof(jpeg_chunk));
    const size_t size =
        sizeof(jpeg_tables) + chunks * (sizeof(jpeg_chunk) + sizeof(jpeg_walk)) + bytes;
    if (size > self->host_size) {
        spate_free(self->context, SPATE_MEMORY_HOST, self->host);
        *self = (spate_jpeg_decoder){self->context};
        SPATE_TRY(
            spate_alloc(self->context, SPATE_MEMORY_HOST, size + size / 2, &self->host, error));
        self->host_size = size + size / 2;
    }
    staged->tables = self->host;
    staged->chunks = (jpeg_chunk *)(staged->tables + 1);
    staged->bytes = (uint8_t *)(staged->chunks + chunks);
    staged->walks = (jpeg_walk *)(staged->bytes + bytes);
    return SPATE_OK;
}

static bool is_in_step(const staging *staged)
{
    for (int i = 1; i < staged->chunk_count; i++)
        if (!staged->chunks[i].is_first &&
            staged->walks[i].entry.whole != staged->walks[i - 1].exit.whole)
            return false;
    return true;
}

/* Leaves the final walks in the staging. */
static spate_status synchronize(spate_context *context, const jpeg_kernels *kernels, jpeg_plan plan,
                                const staging *staged, spate_error *error)
{
    jpeg_walk *const both = plan.walks;
    for (int round = 0; round < MAX_ROUNDS;) {
        SPATE_TRY(context->backend.begin(context, NULL, 0, error));
        spate_status status = SPATE_OK;
        for (int i = 0; i < ROUNDS_AT_ONCE && status == SPATE_OK; i++, plan.before = plan.walks) {
            plan.walks = both + (ptrdiff_t)(round++ % 2) * staged->chunk_count;
            status = kernels->walk(context, &plan, 1, staged->chunk_count, error);
        }
        SPATE_TRY(context->backend.end(context, status, error));
        SPATE_TRY(spate_copy(context, staged->walks, SPATE_MEMORY_HOST, plan.walks,
                             context->kernel_memory,
                             (size_t)staged->chunk_count * sizeof(jpeg_walk), error));
        if (is_in_step(staged))
            return SPATE_OK;
    }
    return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "the JPEG's codes do not fall into step");
}

/* Turns each walk's totals into those before it, and checks that each interval has its blocks. */
static spate_status place_walks(const staging *staged, int mcu_blocks, spate_error *error)
{
    jpeg_walk total = {0};
    for (int i = 0, mcus = 0; i < staged->chunk_count; i++) {
        const jpeg_walk own = staged->walks[i];
        total.entry = own.entry;
        staged->walks[i] = total;
        total.blocks += own.blocks;
        for (int c = 0; c < 3; c++)
            total.dc[c] = staged->chunks[i].is_last ? 0 : total.dc[c] + own.dc[c];
        if (staged->chunks[i].is_last)
            mcus = spate_min(mcus + staged->interval, staged->mcus);
        if (own.is_broken ||
            (staged->chunks[i].is_last && (own.exit.whole || total.blocks != mcus * mcu_blocks)))
            return REFUSE(error, "scan does not hold exactly its blocks");
    }
    return SPATE_OK;
}

static spate_status reconstruct(spate_context *context, const jpeg_kernels *kernels,
                                const jpeg_plan *plan, const staging *staged, spate_error *error)
{
    const int blocks = staged->mcus * plan->mcu_blocks;
    const size_t row = sizeof(jpeg_block) * (size_t)(plan->mcus_across * plan->mcu_blocks);
    const spate_plane all = {(uint8_t *)plan->blocks, (ptrdiff_t)row, row,
                             staged->mcus / plan->mcus_across, context->kernel_memory};
    SPATE_TRY(context->backend.fill(context, &all, 1, 0, error));
    SPATE_TRY(kernels->write(context, plan, 1, staged->chunk_count, error));
    return kernels->transform(context, plan, 1, blocks, error);
}

static spate_status decode_staged(spate_context *context, jpeg_plan plan, const staging *staged,
                                  spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(jpeg, "cuda");
    const jpeg_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));

    const size_t to_bytes = (size_t)(staged->bytes - (uint8_t *)staged->tables);
    const size_t walks = (size_t)staged->chunk_count * sizeof(jpeg_walk);
    const size_t sizes[] = {to_bytes + staged->size + OVERRUN, 2 * walks,
                            sizeof(jpeg_block) * (size_t)staged->mcus * (size_t)plan.mcu_blocks};
    void *parts[SPATE_COUNT(sizes)];
    SPATE_TRY(
        spate_buffer_divide(context, &context->between, SPATE_COUNT(sizes), sizes, parts, error));
    plan.tables = parts[0];
    plan.chunks = (const jpeg_chunk *)(plan.tables + 1);
    plan.words = (const uint32_t *)((uint8_t *)parts[0] + to_bytes);
    plan.walks = parts[1];
    plan.blocks = parts[2];

    const spate_memory memory = context->kernel_memory;
    SPATE_TRY(
        spate_copy(context, parts[0], memory, staged->tables, SPATE_MEMORY_HOST, sizes[0], error));
    SPATE_TRY(synchronize(context, kernels, plan, staged, error));
    SPATE_TRY(place_walks(staged, plan.mcu_blocks, error));
    SPATE_TRY(
        spate_copy(context, plan.walks, memory, staged->walks, SPATE_MEMORY_HOST, walks, error));
    SPATE_TRY(context->backend.begin(context, NULL, 0, error));
    return context->backend.end(context, reconstruct(context, kernels, &plan, staged, error),
                                error);
}

spate_status spate_private_jpeg_decode(spate_jpeg_decoder *self, const spate_jpeg_scan *scan,
                                       const spate_image *planes, size_t *used, spate_error *error)
{
    const spate_format_info *format = spate_format_describe(planes->format);
    jpeg_plan plan = {.luma_across = 1 << format->halved_x, .luma_down = 1 << format->halved_y};
    plan.mcu_blocks = plan.luma_across * plan.luma_down + format->planes - 1;
    plan.mcus_across = spate_divide_up(planes->width, 8 * plan.luma_across);
    for (int c = 0; c < format->planes; c++)
        plan.planes[c] = planes->data[c], plan.strides[c] = planes->stride[c];

    staging staged = {.mcus =
                          plan.mcus_across * spate_divide_up(planes->height, 8 * plan.luma_down)};
    staged.interval = scan->restart_interval ? scan->restart_interval : staged.mcus;
    if (scan->size > MAX_SCAN_BYTES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "the JPEG is past the limit of 128 MiB");
    SPATE_TRY(reserve_staging(self, &staged, scan->size, error));
    SPATE_TRY(fill_tables(staged.tables, scan, format->planes, error));
    SPATE_TRY(cut_into_chunks(&staged, scan, used, error));
    return decode_staged(self->context, plan, &staged, error);
}
