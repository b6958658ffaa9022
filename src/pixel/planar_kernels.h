/* The kernels of planar.h, for both backends. An item's row counts through the planes. */
#include <float.h>

#include "core/each.h"
#include "pixel/planar.h"

SPATE_INLINE int packed_column(const spate_planar *self, int x, int channel)
{
    return self->samples > 1 ? x * self->samples + self->places[channel] : x;
}

SPATE_INLINE int packed_row(const spate_planar *self, int row)
{
    return self->samples > 1 ? row % self->height : row;
}

SPATE_INLINE void note_if_not_finite(const spate_planar *self, float value)
{
    if (!(fabsf(value) <= FLT_MAX))
        *self->is_not_finite = 1;
}

SPATE_INLINE void unpack_sample(const spate_planar *self, int x, int row)
{
    const float value = (float)spate_array_at(
        &self->packed, packed_column(self, x, row / self->height), packed_row(self, row));
    note_if_not_finite(self, value);
    self->planes[(ptrdiff_t)row * self->width + x] = value;
}

SPATE_INLINE void pack_sample(const spate_planar *self, int x, int row)
{
    const float value = self->planes[(ptrdiff_t)row * self->width + x];
    const int column = packed_column(self, x, row / self->height);
    const uint32_t level = spate_round16(spate_minf(spate_maxf(value, 0), 65535));
    void *samples = spate_array_row(&self->packed, packed_row(self, row));
    note_if_not_finite(self, value);
    if (self->packed.type == SPATE_TYPE_UINT8)
        ((uint8_t *)samples)[column] = (uint8_t)spate_min((int)level, 255);
    else if (self->packed.type == SPATE_TYPE_UINT16)
        ((uint16_t *)samples)[column] = (uint16_t)level;
    else
        ((float *)samples)[column] = value;
    if (self->samples > self->channels && row < self->height)
        ((uint8_t *)samples)[packed_column(self, x, self->channels)] = 255;
}

SPATE_EACH_KERNEL(unpack, spate_planar, unpack_sample)
SPATE_EACH_KERNEL(pack, spate_planar, pack_sample)

const spate_planar_kernels SPATE_KERNELS(planar) = {unpack, pack};
