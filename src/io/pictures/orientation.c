#include "io/pictures/codecs.h"
#include "io/pictures/gpu.h"

enum {
    TILE = 32, /* keeps a transposition in the cache */
};

static inline void gather(const picture *to, const guint8 *origin, ptrdiff_t step_x,
                          ptrdiff_t step_y, size_t pixel_bytes)
{
    const int width = to->image.width, height = to->image.height;
    for (int top = 0; top < height; top += TILE) {
        for (int left = 0; left < width; left += TILE) {
            for (int y = top; y < MIN(top + TILE, height); y++) {
                guint8 *row = picture_row(to, (guint32)y);
                for (int x = left; x < MIN(left + TILE, width); x++)
                    memcpy(row + (size_t)x * pixel_bytes, origin + x * step_x + y * step_y,
                           pixel_bytes);
            }
        }
    }
}

static gboolean turn_pixels(picture *upright, const picture *self, gboolean transposed,
                            gboolean from_right, gboolean from_bottom, GError **error)
{
    const guint32 width = (guint32)self->image.width, height = (guint32)self->image.height;
    if (!picture_init(upright, self->image.format, transposed ? height : width,
                      transposed ? width : height, error))
        return FALSE;

    const size_t bytes = picture_pixel_bytes(self);
    const guint8 *origin =
        picture_row(self, from_bottom ? height - 1 : 0) + (from_right ? width - 1 : 0) * bytes;
    const ptrdiff_t across = from_right ? -(ptrdiff_t)bytes : (ptrdiff_t)bytes;
    const ptrdiff_t down = from_bottom ? -self->image.stride[0] : self->image.stride[0];
    /* A constant size inlines memcpy() for the usual case, a JPEG. */
    if (bytes == 3)
        gather(upright, origin, transposed ? down : across, transposed ? across : down, 3);
    else
        gather(upright, origin, transposed ? down : across, transposed ? across : down, bytes);
    return TRUE;
}

gboolean turn_upright(picture *self, int orientation, GError **error)
{
    if (orientation < 2 || orientation > 8)
        return TRUE;
    const gboolean transposed = orientation >= 5;
    const gboolean from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    const gboolean from_bottom =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;

    const guint32 width = (guint32)self->image.width, height = (guint32)self->image.height;
    g_auto(picture) upright = {0};
    if (!picture_gpu_turn(&upright, self, orientation) &&
        !turn_pixels(&upright, self, transposed, from_right, from_bottom, error))
        return FALSE;

    const double right = from_right ? -1 : 1, below = from_bottom ? -1 : 1;
    const spate_transform to_stored = {{
        {transposed ? 0 : right, transposed ? right : 0, from_right ? width : 0},
        {transposed ? below : 0, transposed ? 0 : below, from_bottom ? height : 0},
        {0, 0, 1},
    }};
    metadata_move(&self->metadata, to_stored, &self->image, &upright.image);
    picture_take_pixels(self, &upright);
    return TRUE;
}
