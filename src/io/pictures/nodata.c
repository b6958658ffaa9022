#include "io/pictures/nodata.h"

#include "io/pictures/codecs.h"

enum {
    FAR = G_MAXUINT8, /* in a mask, which nodata_fill() turns into distances */
};

static guint8 *mask_row(const picture *self, int y)
{
    return self->nodata.mask + (size_t)y * (size_t)self->image.width;
}

gboolean nodata_find(picture *self, GError **error)
{
    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self), colors = (size_t)picture_colors(self);
    const gboolean by_alpha = channels == 4 && !self->was_opaque && self->metadata.georeferencing;
    if (!self->nodata.has_value && !by_alpha)
        return TRUE;
    self->nodata.mask = g_try_malloc((size_t)self->image.width * (size_t)self->image.height);
    if (!self->nodata.mask)
        return FAIL(error, "out of memory for the nodata mask");
    for (int y = 0; y < self->image.height; y++) {
        const guint8 *row = picture_row(self, (guint32)y);
        for (size_t x = 0; x < (size_t)self->image.width; x++) {
            gboolean masked = self->nodata.has_value;
            for (size_t i = 0; i < colors; i++)
                masked &= sample_get(row, x * channels + i, bytes) == self->nodata.value;
            masked |= by_alpha && sample_get(row, 4 * x + 3, bytes) == 0;
            mask_row(self, y)[x] = masked ? FAR : 0;
        }
    }
    return TRUE;
}

gboolean nodata_exists(const picture *self)
{
    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self), colors = (size_t)picture_colors(self);
    for (guint32 y = 0; self->nodata.has_value && y < (guint32)self->image.height; y++)
        for (size_t x = 0; x < (size_t)self->image.width; x++)
            for (size_t i = 0; i < colors; i++)
                if (sample_get(picture_row(self, y), x * channels + i, bytes) == self->nodata.value)
                    return TRUE;
    return FALSE;
}

gboolean nodata_hides_any(const picture *self)
{
    const size_t count = (size_t)self->image.width * (size_t)self->image.height;
    for (size_t i = 0; self->nodata.mask && i < count; i++)
        if (self->nodata.mask[i])
            return TRUE;
    return nodata_exists(self);
}

/* Samples that have the value already must not become bands with no data. */
static void adopt_value(picture *self, guint value)
{
    const int bytes = picture_sample_bytes(self);
    const size_t channels = (size_t)picture_channels(self), colors = (size_t)picture_colors(self);
    for (guint32 y = 0; y < (guint32)self->image.height; y++)
        for (size_t x = 0; x < (size_t)self->image.width; x++)
            for (size_t i = 0; i < colors; i++)
                if (sample_get(picture_row(self, y), x * channels + i, bytes) == value)
                    sample_set(picture_row(self, y), x * channels + i, bytes, value ^ 1);
    self->nodata.has_value = TRUE;
    self->nodata.value = value;
}

gboolean nodata_join(picture *self, const picture *other, GError **error)
{
    const size_t count = (size_t)self->image.width * (size_t)self->image.height;
    if (!other->nodata.mask)
        return TRUE;
    if (!self->nodata.mask && !(self->nodata.mask = g_try_malloc0(count)))
        return FAIL(error, "out of memory for the nodata mask");
    for (size_t i = 0; i < count; i++)
        self->nodata.mask[i] |= other->nodata.mask[i];
    if (!self->nodata.has_value)
        adopt_value(self,
                    sample_rescale(other->nodata.value, picture_white(other), picture_white(self)));
    return TRUE;
}

static void take_if_nearer(const picture *self, int x, int y, int from_x, int from_y)
{
    if (from_x < 0 || from_x >= self->image.width || from_y < 0 || from_y >= self->image.height)
        return;
    const int distance = mask_row(self, from_y)[from_x] + 1;
    if (distance >= mask_row(self, y)[x])
        return;
    const size_t bytes = picture_pixel_bytes(self);
    mask_row(self, y)[x] = (guint8)distance;
    memcpy(picture_row(self, (guint32)y) + (size_t)x * bytes,
           picture_row(self, (guint32)from_y) + (size_t)from_x * bytes, bytes);
}

/* The two passes of a city-block distance transform. No filter reaches past FAR. */
void nodata_fill(picture *self)
{
    const int width = self->image.width, height = self->image.height;
    for (int step = 1; self->nodata.mask && step >= -1; step -= 2) {
        for (int y = step > 0 ? 0 : height - 1; y >= 0 && y < height; y += step) {
            for (int x = step > 0 ? 0 : width - 1; x >= 0 && x < width; x += step) {
                if (!mask_row(self, y)[x])
                    continue;
                take_if_nearer(self, x, y, x - step, y);
                take_if_nearer(self, x, y, x, y - step);
            }
        }
    }
}

gboolean nodata_to_alpha(picture *copy, const picture *source, GError **error)
{
    const int bytes = picture_sample_bytes(source);
    const size_t channels = (size_t)picture_channels(source);
    if (!picture_init(copy, bytes == 1 ? SPATE_FORMAT_RGBA : SPATE_FORMAT_RGBA64,
                      (guint32)source->image.width, (guint32)source->image.height, error))
        return FALSE;
    for (int y = 0; y < source->image.height; y++) {
        const guint8 *from = picture_row(source, (guint32)y), *mask = mask_row(source, y);
        guint8 *to = picture_row(copy, (guint32)y);
        for (size_t x = 0; x < (size_t)source->image.width; x++) {
            for (size_t i = 0; i < 4; i++)
                sample_set(to, 4 * x + i, bytes,
                           sample_get(from, x * channels + i % channels, bytes));
            if (mask[x] || channels < 4)
                sample_set(to, 4 * x + 3, bytes, mask[x] ? 0 : picture_white(source));
        }
    }
    return TRUE;
}

gboolean nodata_hide(picture *self, GError **error)
{
    g_auto(picture) visible = {0};
    if (!self->nodata.mask || !nodata_exists(self))
        return TRUE;
    if (!nodata_to_alpha(&visible, self, error))
        return FALSE;
    self->was_grey |= picture_channels(self) == 1;
    picture_take_pixels(self, &visible);
    self->was_opaque = FALSE;
    g_free(self->nodata.mask);
    self->nodata = (nodata){0};
    return TRUE;
}

/* The source's nodata value, at the result's depth. */
static guint value_in(const picture *result, const picture *source)
{
    return sample_rescale(source->nodata.value, picture_white(source), picture_white(result));
}

static void paint(const picture *result, const picture *source, guint value)
{
    const int bytes = picture_sample_bytes(result), source_bytes = picture_sample_bytes(source);
    const size_t channels = (size_t)picture_channels(result);
    const size_t colors = (size_t)picture_colors(result);
    const size_t source_channels = (size_t)picture_channels(source);
    /* GDAL applies nodata band by band, so one band of a pixel can lack data. */
    const gboolean by_band = colors == 3 && source_channels >= 3;
    const guint beside = value == picture_white(result) ? value - 1 : value + 1;
    for (int y = 0; y < result->image.height; y++) {
        guint8 *row = picture_row(result, (guint32)y);
        const guint8 *before = picture_row(source, (guint32)y), *mask = mask_row(source, y);
        for (size_t x = 0; x < (size_t)result->image.width; x++) {
            for (size_t i = 0; i < colors; i++) {
                if (mask[x] || (by_band && sample_get(before, x * source_channels + i,
                                                      source_bytes) == source->nodata.value))
                    sample_set(row, x * channels + i, bytes, value);
                else if (sample_get(row, x * channels + i, bytes) == value)
                    sample_set(row, x * channels + i, bytes, beside);
            }
        }
    }
}

void nodata_restore(const picture *result, const picture *source)
{
    if (source->nodata.mask && source->nodata.has_value)
        paint(result, source, value_in(result, source));
}

/* Returns the lowest unused level if the data uses `wanted` and one is free, and otherwise
 * `wanted`. */
static guint unused_value(const picture *result, const picture *source, guint wanted)
{
    const int bytes = picture_sample_bytes(result);
    const size_t levels = picture_white(result) + 1;
    g_autofree guint8 *used = g_malloc0(levels);
    for (int y = 0; y < result->image.height; y++) {
        const guint8 *row = picture_row(result, (guint32)y), *mask = mask_row(source, y);
        for (size_t x = 0; x < (size_t)result->image.width; x++)
            used[sample_get(row, x, bytes)] |= !mask[x];
    }
    const guint8 *unused = memchr(used, 0, levels);
    return used[wanted] && unused ? (guint)(unused - used) : wanted;
}

void nodata_inherit(picture *result, picture *source)
{
    const gboolean grey = picture_channels(result) == 1;
    /* A grey result has no alpha to show where data is missing, so it needs a value. */
    result->nodata.has_value = source->nodata.has_value || (source->nodata.mask && grey);
    result->nodata.value = value_in(result, source);
    if (!source->nodata.mask || !result->nodata.has_value)
        return;
    if (grey)
        result->nodata.value = unused_value(result, source, result->nodata.value);
    paint(result, source, result->nodata.value);
}
