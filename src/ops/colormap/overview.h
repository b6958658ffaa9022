/* Gathering the windows of a large array into one that is small enough for a picture. */
#ifndef SPATE_COLORMAP_OVERVIEW_H
#define SPATE_COLORMAP_OVERVIEW_H

#include "pixel/array.h"

typedef struct spate_overview {
    spate_array means; /* FLOAT32 and tight; it holds sums until it is finished */
    uint32_t *counts;
    int factor; /* samples to one of its cells, each way */

    /* The window that is being added, and its place in the whole. */
    spate_array window;
    int x, y;
    float nodata;
} spate_overview;

/* Its size, with no memory. */
static inline spate_overview spate_overview_of(int width, int height, int max_size)
{
    const int factor = spate_divide_up(spate_max(width, height), max_size);
    const spate_overview overview = {spate_array_tight(SPATE_TYPE_FLOAT32,
                                                       spate_divide_up(width, factor),
                                                       spate_divide_up(height, factor), NULL),
                                     NULL, factor};
    return overview;
}

/* How many cells `size` samples from `start` touch. */
SPATE_INLINE int spate_overview_reach(const spate_overview *self, int start, int size)
{
    return (start + size - 1) / self->factor - start / self->factor + 1;
}

/* Adds the window's part of one cell. Cells are counted from the first that the window touches. */
SPATE_INLINE void spate_overview_add_cell(const spate_overview *self, int column, int row)
{
    const int factor = self->factor;
    column += self->x / factor, row += self->y / factor;
    const int left = column * factor - self->x, top = row * factor - self->y;
    const int right = spate_min(left + factor, self->window.width);
    const int bottom = spate_min(top + factor, self->window.height);
    const ptrdiff_t cell = (ptrdiff_t)row * self->means.width + column;
    float total = ((float *)self->means.data)[cell];
    uint32_t count = self->counts[cell];
    for (int y = spate_max(top, 0); y < bottom; y++) {
        double sum = 0;
        for (int x = spate_max(left, 0); x < right; x++) {
            const float value = spate_array_value(&self->window, x, y, self->nodata);
            sum += isfinite(value) ? value : 0;
            count += isfinite(value) ? 1 : 0;
        }
        total += (float)sum;
    }
    ((float *)self->means.data)[cell] = total;
    self->counts[cell] = count;
}

/* Leaves the mean of the cell's values, or NaN. */
SPATE_INLINE void spate_overview_finish_cell(const spate_overview *self, int column, int row)
{
    const ptrdiff_t cell = (ptrdiff_t)row * self->means.width + column;
    float *mean = (float *)self->means.data + cell;
    *mean = self->counts[cell] ? *mean / (float)self->counts[cell] : NAN;
}

#endif
