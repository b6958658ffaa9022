#include "solve/newmark/skyline.h"

#include <glib.h>

#include "core/common.h"

#define MOST_ENTRIES (1 << 24)
/* About a second's worth, since factoring cannot be cancelled. */
#define MOST_PRODUCTS 2e9

struct spate_skyline {
    int rows;
    int *first;    /* each row's first column */
    int *diagonal; /* where each row ends in `values` */
    double *values;
};

/* Indexed by column, from the row's first to its diagonal. */
static double *row_of(const spate_skyline *self, int row)
{
    return self->values + (self->diagonal[row] - row);
}

static bool lay_out(spate_skyline *self, const spate_csr *matrix)
{
    double entries = 0, products = 0;
    for (int row = 0; row < self->rows; row++) {
        int first = row;
        for (int i = matrix->offsets[row]; i < matrix->offsets[row + 1]; i++)
            first = spate_min(first, matrix->indices[i]);
        const double width = row - first + 1;
        entries += width;
        products += width * width / 2;
        if (entries > MOST_ENTRIES || products > MOST_PRODUCTS)
            return false;
        self->first[row] = first;
        self->diagonal[row] = (int)entries - 1;
    }
    return (self->values = g_try_new0(double, (gsize)entries)) != NULL;
}

static bool factor(spate_skyline *self, const spate_csr *matrix)
{
    for (int row = 0; row < self->rows; row++) {
        double *own = row_of(self, row);
        const int first = self->first[row];
        for (int i = matrix->offsets[row]; i < matrix->offsets[row + 1]; i++)
            if (matrix->indices[i] <= row)
                own[matrix->indices[i]] += matrix->values[i];
        for (int column = first; column < row; column++) {
            const double *above = row_of(self, column);
            own[column] -= spate_dot(own, above, spate_max(first, self->first[column]), column);
            own[column] /= above[column];
        }
        const double pivot = own[row] - spate_dot(own, own, first, row);
        if (!(pivot > 0 && isfinite(pivot)))
            return false;
        own[row] = sqrt(pivot);
    }
    return true;
}

spate_skyline *spate_skyline_new(const spate_csr *matrix)
{
    if (matrix->rows > MOST_ENTRIES)
        return NULL;
    spate_skyline *self = g_new(spate_skyline, 1);
    *self = (spate_skyline){matrix->rows, g_new(int, matrix->rows), g_new(int, matrix->rows)};
    if (lay_out(self, matrix) && factor(self, matrix))
        return self;
    spate_skyline_free(self);
    return NULL;
}

void spate_skyline_free(spate_skyline *self)
{
    if (!self)
        return;
    g_free(self->first);
    g_free(self->diagonal);
    g_free(self->values);
    g_free(self);
}

void spate_skyline_solve(const spate_skyline *self, const double *b, double *x)
{
    for (int row = 0; row < self->rows; row++) {
        const double *own = row_of(self, row);
        x[row] = (b[row] - spate_dot(own, x, self->first[row], row)) / own[row];
    }
    for (int row = self->rows; row-- > 0;) {
        const double *own = row_of(self, row);
        const double value = x[row] /= own[row];
        for (int column = self->first[row]; column < row; column++)
            x[column] -= value * own[column];
    }
}
