/* For screen.h: weighted sums over all the cells, about each one. The kernels are separable, so
 * a row's sums are taken down every column and then along. */
#ifndef SPATE_KEY_SUMS_H
#define SPATE_KEY_SUMS_H

#include "ops/key/cells.h"

typedef enum key_kernel {
    KEY_FIRST, /* the first two fit planes */
    KEY_SECOND,
    KEY_NEAR,
} key_kernel;

/* Each cell contributes some terms. For a plane the first five are its weight, and that times R, G,
 * B and one more value. Their sums are followed by these, of the first one or four times a
 * distance, and for KEY_SECOND by the plain sums of six more terms. */
enum {
    KEY_TERMS = 21,
    KEY_BY_Y = 5,
    KEY_BY_YY = KEY_BY_Y + 4,
    KEY_BY_X,
    KEY_BY_XX = KEY_BY_X + 4,
    KEY_BY_XY,
    KEY_MORE,
    KEY_MORE_TERMS = 6,
    KEY_SECOND_TERMS = KEY_BY_Y + KEY_MORE_TERMS,
    KEY_SUMS = KEY_MORE + KEY_MORE_TERMS,
    KEY_REACH = SPATE_KEY_COLUMNS - 1,
};

typedef struct key_terms {
    float of[KEY_TERMS];
} key_terms;

/* One term of every cell. */
typedef struct key_term_grid {
    float of[SPATE_KEY_CELLS];
} key_term_grid;

/* The kernel times each power of the distance, which runs from KEY_REACH down. */
typedef struct key_taps {
    float of[3][2 * KEY_REACH + 1];
} key_taps;

typedef struct key_row {
    float __attribute__((aligned(16))) down[KEY_TERMS][SPATE_KEY_COLUMNS];
    float sums[KEY_SUMS][SPATE_KEY_COLUMNS];
} key_row;

SPATE_INLINE int key_down_count(key_kernel kernel)
{
    return kernel == KEY_NEAR ? KEY_TERMS : KEY_BY_X + (kernel == KEY_SECOND ? KEY_MORE_TERMS : 0);
}

SPATE_INLINE int key_sum_count(key_kernel kernel)
{
    return kernel == KEY_NEAR ? KEY_TERMS : kernel == KEY_SECOND ? KEY_SUMS : KEY_MORE;
}

SPATE_INLINE void key_put_terms(key_term_grid *grids, int count, int index, key_terms terms)
{
    for (int term = 0; term < count; term++)
        grids[term].of[index] = terms.of[term];
}

/* Heavy tails reach across the subject, while near cells still dominate where there are any. */
SPATE_INLINE void key_set_taps(key_taps *taps, key_kernel kernel, int index)
{
    const float distance = (float)(KEY_REACH - index), squared = distance * distance;
    const float width = kernel == KEY_FIRST ? 7.0f : kernel == KEY_SECOND ? 25.0f : 6.0f;
    const float base = 1 / (1 + squared / width);
    const float tap = base * base * base * (kernel == KEY_SECOND ? base : 1);
    taps->of[0][index] = tap;
    taps->of[1][index] = tap * distance;
    taps->of[2][index] = tap * squared;
}

SPATE_INLINE float key_sum_down(const key_taps *taps, key_kernel kernel, const key_term_grid *grids,
                                int sum, int row, int column)
{
    const int power =
        kernel == KEY_NEAR || sum >= KEY_BY_X ? 0 : (sum >= KEY_BY_Y) + (sum >= KEY_BY_YY);
    const int term = kernel == KEY_NEAR || sum < KEY_BY_Y ? sum
                     : sum == KEY_BY_YY                   ? 0
                                                          : sum - KEY_BY_Y;
    const float *tap = &taps->of[power][KEY_REACH + row];
    const float *terms = &grids[term].of[column];
    float total = 0;
    KEY_UNROLL
    for (ptrdiff_t i = 0; i < SPATE_KEY_ROWS; i++)
        total += tap[-i] * terms[i * SPATE_KEY_COLUMNS];
    return total;
}

/* A column's taps, from the last column's to the first's. */
SPATE_INLINE const float *key_taps_along(const key_taps *taps, key_kernel kernel, int sum,
                                         int column)
{
    const bool is_plain = kernel == KEY_NEAR || sum < KEY_BY_X || sum >= KEY_MORE;
    return &taps->of[is_plain ? 0 : 1 + (sum == KEY_BY_XX)][column];
}

SPATE_INLINE float key_sum_along(const float *taps, key_kernel kernel, const key_row *row, int sum)
{
    const float *down = row->down[kernel == KEY_NEAR || sum < KEY_BY_X ? sum
                                  : sum < KEY_BY_XX                    ? sum - KEY_BY_X
                                  : sum == KEY_BY_XX                   ? 0
                                  : sum == KEY_BY_XY                   ? KEY_BY_Y
                                                                       : sum - KEY_MORE + KEY_BY_X];
    float total = 0;
    KEY_UNROLL
    for (int i = 0; i < SPATE_KEY_COLUMNS; i++)
        total += taps[KEY_REACH - i] * down[i];
    return total;
}

#endif
