/* The medians of channels.h, for both backends. */
#include "ops/filters/channels_kernels.h"

/* Of an even number of samples, the median is the mean of the middle two. */
SPATE_ITEM_INLINE real midpoint(real low, real high)
{
    return low == high ? low : real_fma(low, 0.5f, real_fma(high, 0.5f, 0));
}

/* Batcher's merge exchange sorts the window, with no data last. */
SPATE_ITEM_INLINE void small_median(const spate_channels_plan *plan, int x, int y, int size)
{
    const int count = size * size;
    real window[25][LANES], present[LANES] = {0};
    UNROLL
    for (int k = 0; k < count; k++) {
        const real *row = plane_at(plan, 0, x + k % size, y + k / size);
        FOR_LANES(i) {
            window[k][i] = row[i] == row[i] ? row[i] : INFINITY;
            present[i] += row[i] == row[i] ? 1 : 0;
        }
    }
    UNROLL
    for (int merged = 0; 1 << merged < count; merged++) {
        UNROLL
        for (int stage = merged; stage >= 0; stage--) {
            const int gap = 1 << stage;
            UNROLL
            for (int k = 0; k < count - gap; k++) {
                const bool is_pair = (k >> stage & 1) == (stage < merged) &&
                                     k >> (merged + 1) == (k + gap) >> (merged + 1);
                if (!is_pair)
                    continue;
                real *low = window[k], *high = window[k + gap];
                SIMD
                FOR_LANES(i) {
                    const real a = low[i], b = high[i];
                    low[i] = a < b ? a : b;
                    high[i] = b < a ? a : b;
                }
            }
        }
    }

    real low[LANES], high[LANES];
    FOR_LANES(i)
        low[i] = high[i] = window[0][i];
    UNROLL
    for (int k = 1; k <= count / 2; k++)
        FOR_LANES(i) {
            low[i] = present[i] > (real)(2 * k) ? window[k][i] : low[i];
            high[i] = present[i] >= (real)(2 * k) ? window[k][i] : high[i];
        }
    FOR_LANES(i)
        low[i] = midpoint(low[i], high[i]);
    store_lanes(&plan->channels, 0, x, y, low);
}

SPATE_ITEM_INLINE void median_3(const spate_channels_plan *plan, int x, int y)
{
    small_median(plan, x, y, 3);
}

SPATE_ITEM_INLINE void median_5(const spate_channels_plan *plan, int x, int y)
{
    small_median(plan, x, y, 5);
}

/* A larger median sorts the samples around a tile once. A window is then a set of their ranks, in
 * which the middle one moves little from each place to the next. */
typedef struct rank_set {
    const real *corner; /* of the samples, whose places are y << 8 | x */
    ptrdiff_t pitch;
    int columns;
    uint16_t *places, *ranks; /* by rank, and by y * columns + x */
    uint64_t *members;
    int count;       /* of members */
    int word, below; /* where the last search ended, and the members before that */
} rank_set;

SPATE_ITEM_INLINE real ranked_sample(const rank_set *set, int place)
{
    return set->corner[(place >> 8) * set->pitch + (place & 255)];
}

SPATE_ITEM_INLINE void sort_places(rank_set *set, int count)
{
    for (int run = 1; run < count; run *= 2) {
        uint16_t *from = set->places, *to = set->ranks;
        for (int start = 0; start < count; start += 2 * run) {
            const int middle = spate_min(start + run, count), end = spate_min(middle + run, count);
            int a = start, b = middle, k = start;
            while (a < middle && b < end) {
                const bool is_second = ranked_sample(set, from[b]) < ranked_sample(set, from[a]);
                to[k++] = from[is_second ? b : a];
                a += !is_second, b += is_second;
            }
            for (a = a < middle ? a : b; k < end;)
                to[k++] = from[a++];
        }
        set->places = to, set->ranks = from;
    }
}

SPATE_ITEM_INLINE void rank_samples(rank_set *set, int rows)
{
    int count = 0;
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < set->columns; x++) {
            const real sample = ranked_sample(set, y << 8 | x);
            set->places[count] = (uint16_t)(y << 8 | x);
            count += sample == sample;
        }
    sort_places(set, count);
    for (int i = 0; i < rows * set->columns; i++)
        set->ranks[i] = UINT16_MAX;
    for (int rank = 0; rank < count; rank++) {
        const int place = set->places[rank];
        set->ranks[(place >> 8) * set->columns + (place & 255)] = (uint16_t)rank;
        set->members[rank / 64] = 0;
    }
}

/* Adds a line of samples if `sense` is 1, or takes it away if that is -1. */
SPATE_ITEM_INLINE void change_set(rank_set *set, int x, int y, int length, int step, int sense)
{
    for (int i = 0, index = y * set->columns + x; i < length; i++, index += step) {
        const int rank = set->ranks[index];
        if (rank == UINT16_MAX)
            continue;
        set->members[rank / 64] ^= (uint64_t)1 << rank % 64;
        set->count += sense;
        set->below += rank / 64 < set->word ? sense : 0;
    }
}

SPATE_ITEM_INLINE real nth_member(rank_set *set, int n)
{
    while (set->below > n)
        set->below -= COUNT_BITS(set->members[--set->word]);
    while (set->below + COUNT_BITS(set->members[set->word]) <= n)
        set->below += COUNT_BITS(set->members[set->word++]);
    uint64_t bits = set->members[set->word];
    for (int i = set->below; i < n; i++)
        bits &= bits - 1;
    return ranked_sample(set, set->places[64 * set->word + COUNT_BITS(~bits & (bits - 1))]);
}

/* Writes the second plane. The window goes along each row in turn, to and fro. */
SPATE_ITEM_INLINE void median_of_tile(const spate_channels_plan *plan, int left, int top,
                                      void *spare)
{
    const int across = 2 * plan->radius_x + 1, down = 2 * plan->radius_y + 1;
    const int width = spate_min(plan->median.side, plan->channels.src[0].width - left);
    const int height = spate_min(plan->median.side, plan->channels.src[0].height - top);
    uint16_t *lists = (uint16_t *)spare;
    const ptrdiff_t room = plan->median.room;
    rank_set set = {
        plane_at(plan, 0, left, top),  plan->pitch, width + across - 1, lists, lists + room,
        (uint64_t *)(lists + 2 * room)};
    rank_samples(&set, height + down - 1);

    for (int y = 0; y < down - 1; y++)
        change_set(&set, 0, y, across, 1, 1);
    for (int y = 0, x = 0; y < height; y++) {
        change_set(&set, x, y + down - 1, across, 1, 1);
        for (const int sense = y % 2 ? -1 : 1;; x += sense) {
            real median = NAN;
            if (set.count > 0)
                median = nth_member(&set, set.count / 2);
            if (set.count > 0 && set.count % 2 == 0)
                median = midpoint(nth_member(&set, set.count / 2 - 1), median);
            *plane_at(plan, 1, left + x, top + y) = median;
            if (x + sense < 0 || x + sense == width)
                break;
            change_set(&set, sense > 0 ? x : x + across - 1, y, down, set.columns, -1);
            change_set(&set, sense > 0 ? x + across : x - 1, y, down, set.columns, 1);
        }
        change_set(&set, x, y, across, 1, -1);
    }
}

SPATE_ITEM_INLINE void store(const spate_channels_plan *plan, int x, int y)
{
    real values[LANES];
    memcpy(values, plane_at(plan, 1, x, y), sizeof(values));
    store_lanes(&plan->channels, 0, x, y, values);
}
