/* The kernels of plan.h. The CPU's are for tests, since libjpeg is quicker there. */
#include "core/each.h"
#include "ops/jpeg/plan.h"

SPATE_INLINE uint32_t big_endian(uint32_t word)
{
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

SPATE_INLINE uint32_t bits_at(const uint32_t *words, unsigned place)
{
    const uint64_t both =
        (uint64_t)big_endian(words[place / 32]) << 32 | big_endian(words[place / 32 + 1]);
    return (uint32_t)(both << place % 32 >> 32);
}

/* Of the code at the top of the window, or 0 if there is none. */
SPATE_INLINE unsigned decode_code(const jpeg_code_table *table, uint32_t window)
{
    const unsigned known = table->by_prefix[window >> (32 - JPEG_PREFIX_BITS)];
    for (int length = JPEG_PREFIX_BITS + 1; !known && length <= JPEG_LONGEST_CODE; length++) {
        const int code = (int)(window >> (32 - length));
        if (code < table->ends[length])
            return (unsigned)(length | table->symbols[code + table->offsets[length]] << 8);
    }
    return known;
}

/* The `size` bits at the top of the window. Those that start with 0 are negative. */
SPATE_INLINE int signed_value(uint32_t window, int size)
{
    const int value = (int)(window >> 16 >> (16 - size));
    return window >> 31 ? value : value + 1 - (1 << size);
}

SPATE_INLINE int component_of(const jpeg_plan *plan, int block)
{
    return spate_max(block + 1 - plan->luma_across * plan->luma_down, 0);
}

/* Goes on from the walk's entry and totals. It goes on after an error too, since it may only be out
 * of step. */
SPATE_INLINE void walk_chunk(const jpeg_plan *plan, jpeg_chunk chunk, jpeg_walk *walk, bool writes)
{
    int place = chunk.start + walk->entry.bits;
    int block = walk->entry.block, coefficient = walk->entry.coefficient;
    while (place < chunk.end) {
        const uint32_t window = bits_at(plan->words, (unsigned)place);
        /* An interval is padded with ones, as no code starts. */
        if (chunk.is_last && chunk.end - place < 8 && !(block | coefficient) &&
            !(~window >> (32 - (chunk.end - place))))
            break;

        const bool is_dc = coefficient == 0;
        const int component = component_of(plan, block);
        const unsigned code = decode_code(&plan->tables->codes[component][!is_dc], window);
        const int length = (int)(code & 0xff), size = (int)(code >> 8 & 15),
                  zeros = (int)(code >> 12);
        int value = signed_value(window << length, size);
        place += spate_max(length, 1) + size;

        const bool ends_block = !is_dc && size == 0 && zeros < 15;
        coefficient += is_dc ? 0 : zeros;
        walk->is_broken |= !code || coefficient >= JPEG_BLOCK || ((is_dc || ends_block) && zeros);
        SPATE_UNROLL
        for (int c = 0; c < 3; c++)
            if (is_dc && c == component)
                value = (int)(walk->dc[c] += (uint32_t)value);
        if (writes && value)
            plan->blocks[walk->blocks].at[plan->tables->zigzag[coefficient]] = (int16_t)value;

        if (++coefficient >= JPEG_BLOCK || ends_block) {
            coefficient = 0;
            block = block + 1 < plan->mcu_blocks ? block + 1 : 0;
            walk->blocks++;
        }
    }
    walk->exit.bits = (uint8_t)spate_max(place - chunk.end, 0);
    walk->exit.block = (uint8_t)block;
    walk->exit.coefficient = (uint8_t)coefficient;
}

SPATE_INLINE void walk_if_changed(const jpeg_plan *plan, int unused, int index)
{
    const jpeg_chunk chunk = plan->chunks[index];
    jpeg_walk walk = {.entry = {.whole = 0}, .exit = {.whole = 0}};
    if (plan->before && !chunk.is_first)
        walk.entry = plan->before[index - 1].exit;
    if (plan->before && plan->before[index].entry.whole == walk.entry.whole)
        walk = plan->before[index];
    else
        walk_chunk(plan, chunk, &walk, false);
    plan->walks[index] = walk;
}

SPATE_INLINE void write_coefficients(const jpeg_plan *plan, int unused, int index)
{
    jpeg_walk walk = plan->walks[index];
    walk_chunk(plan, plan->chunks[index], &walk, true);
}

SPATE_INLINE int clamp16(int value)
{
    return spate_clamp(value, INT16_MIN, INT16_MAX);
}

/* An inverse DCT of eight values, `step` apart. The weights are sqrt(2) cos((2 x + 1) u pi / 16) in
 * 13 bits. Some are one off, as libjpeg's come out, so that the samples are the same as its. */
SPATE_INLINE void inverse_dct(int *values, ptrdiff_t step, int shift)
{
    const int weights[4][8] = {
        {8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
        {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
        {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
        {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363},
    };
    int sums[4][2] = {{0}}; /* of the even frequencies, and of the odd */
    SPATE_UNROLL
    for (int i = 0; i < 32; i++)
        sums[i / 8][i % 2] += weights[i / 8][i % 8] * values[i % 8 * step];
    SPATE_UNROLL
    for (int x = 0; x < 4; x++) {
        const int even = sums[x][0] + (1 << (shift - 1));
        values[x * step] = clamp16((even + sums[x][1]) >> shift);
        values[(7 - x) * step] = clamp16((even - sums[x][1]) >> shift);
    }
}

SPATE_INLINE void transform_block(const jpeg_plan *plan, int unused, int index)
{
    const int mcu = index / plan->mcu_blocks, block = index % plan->mcu_blocks;
    const int component = component_of(plan, block);
    const jpeg_block coded = plan->blocks[index];
    int values[JPEG_BLOCK];
    SPATE_UNROLL
    for (int i = 0; i < JPEG_BLOCK; i++)
        values[i] = clamp16(coded.at[i] * plan->tables->quantizers[component][i]);
    SPATE_UNROLL
    for (int x = 0; x < 8; x++)
        inverse_dct(values + x, 8, 11);

    ptrdiff_t column = mcu % plan->mcus_across, row = mcu / plan->mcus_across;
    if (component == 0) {
        column = column * plan->luma_across + block % plan->luma_across;
        row = row * plan->luma_down + block / plan->luma_across;
    }
    const ptrdiff_t stride = plan->strides[component];
    uint8_t *corner = plan->planes[component] + 8 * (row * stride + column);
    SPATE_UNROLL
    for (ptrdiff_t y = 0; y < 8; y++) {
        inverse_dct(values + 8 * y, 1, 18);
        uint64_t samples = 0;
        SPATE_UNROLL
        for (int x = 0; x < 8; x++)
            samples |= (uint64_t)spate_clamp(values[8 * y + x] + 128, 0, 255) << 8 * x;
        *(uint64_t *)(corner + y * stride) = samples;
    }
}

SPATE_EACH_KERNEL(walk_all, jpeg_plan, walk_if_changed)
SPATE_EACH_KERNEL(write_all, jpeg_plan, write_coefficients)
SPATE_EACH_KERNEL(transform_all, jpeg_plan, transform_block)

const jpeg_kernels SPATE_KERNELS(jpeg) = {walk_all, write_all, transform_all};
