#include "support/overview.h"

#include <stdlib.h>

static size_t pixel_count(const spate_overview *self)
{
    return (size_t)self->means.width * (size_t)self->means.height;
}

spate_overview spate_overview_plan(int width, int height, int max_size)
{
    const int factor = spate_divide_up(spate_max(width, height), max_size);
    return (spate_overview){spate_array_tight(SPATE_TYPE_FLOAT32, spate_divide_up(width, factor),
                                              spate_divide_up(height, factor), NULL),
                            NULL, factor};
}

spate_status spate_overview_init(spate_overview *self, int width, int height, int max_size,
                                 spate_error *error)
{
    *self = spate_overview_plan(width, height, max_size);
    self->means.data = calloc(pixel_count(self), sizeof(float));
    self->counts = calloc(pixel_count(self), sizeof(*self->counts));
    if (!self->means.data || !self->counts)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a picture of %dx%d",
                          self->means.width, self->means.height);
    return SPATE_OK;
}

void spate_overview_clear(spate_overview *self)
{
    free(self->means.data);
    free(self->counts);
    *self = (spate_overview){0};
}

void spate_overview_add(spate_overview *self, const spate_array *window, int x, int y,
                        double nodata)
{
    const bool plain = window->type == SPATE_TYPE_FLOAT32 && window->step <= 1;
    const int factor = self->factor;
    for (int row = 0; row < window->height; row++) {
        const float *floats = spate_array_row(window, row);
        size_t to = (size_t)((y + row) / factor) * (size_t)self->means.width + (size_t)(x / factor);
        for (int column = 0, end = factor - x % factor; column < window->width;
             end += factor, to++) {
            double sum = 0;
            for (; column < spate_min(end, window->width); column++) {
                const float value =
                    plain ? floats[column] : (float)spate_array_at(window, column, row);
                const bool valid = isfinite(value) && value != (float)nodata;
                sum += valid ? value : 0;
                self->counts[to] += valid;
            }
            ((float *)self->means.data)[to] += (float)sum;
        }
    }
}

void spate_overview_finish(spate_overview *self)
{
    float *means = self->means.data;
    for (size_t i = 0; i < pixel_count(self); i++)
        means[i] = self->counts[i] ? means[i] / (float)self->counts[i] : NAN;
}

void spate_overview_restart(spate_overview *self)
{
    memset(self->means.data, 0, pixel_count(self) * sizeof(float));
    memset(self->counts, 0, pixel_count(self) * sizeof(*self->counts));
}
