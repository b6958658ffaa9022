#include "cli/commands/ndvi/overview.h"

#include <stdlib.h>

static size_t pixel_count(const spate_overview *self)
{
    return (size_t)self->means.width * (size_t)self->means.height;
}

spate_status spate_overview_init(spate_overview *self, int width, int height, int max_size,
                                 spate_error *error)
{
    *self = spate_overview_of(width, height, max_size);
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
    spate_overview part = *self;
    part.window = *window;
    part.x = x, part.y = y, part.nodata = (float)nodata;
    const int columns = spate_overview_reach(self, x, window->width);
    for (int row = 0; row < spate_overview_reach(self, y, window->height); row++)
        for (int column = 0; column < columns; column++)
            spate_overview_add_cell(&part, column, row);
}

void spate_overview_finish(spate_overview *self)
{
    for (int row = 0; row < self->means.height; row++)
        for (int column = 0; column < self->means.width; column++)
            spate_overview_finish_cell(self, column, row);
}
