/* A picture in memory. */
#include <math.h>

#include "io/pictures/codecs.h"
#include "io/pictures/color/linear.h"
#include "io/pictures/metadata/georeferencing.h"
#include "io/pictures/nodata.h"

gboolean check_picture_size(guint32 width, guint32 height, GError **error)
{
    if (width == 0 || height == 0)
        return FAIL(error, "%ux%u has no pixels", width, height);
    if (width > SPATE_MAX_SIDE || height > SPATE_MAX_SIDE ||
        (guint64)width * height > SPATE_MAX_PIXELS)
        return FAIL(error, "%ux%u is past the limit of %d pixels and %d a side", width, height,
                    SPATE_MAX_PIXELS, SPATE_MAX_SIDE);
    return TRUE;
}

gboolean picture_init(picture *self, spate_format format, guint32 width, guint32 height,
                      GError **error)
{
    if (!check_picture_size(width, height, error))
        return FALSE;
    if (!self->warnings)
        self->warnings = g_ptr_array_new_with_free_func(g_free);
    self->image = (spate_image){.format = format, .width = (int)width, .height = (int)height};
    self->image.stride[0] = picture_stride(self);
    self->image.data[0] = g_try_malloc((size_t)self->image.stride[0] * height);
    return self->image.data[0] || FAIL(error, "out of memory for %ux%u pixels", width, height);
}

gboolean picture_init_for(picture *self, pixel_layout layout, guint32 width, guint32 height,
                          GError **error)
{
    const gboolean deep = layout.sample_bytes == 2;
    self->was_grey = layout.colors == 1;
    self->was_opaque = !layout.alpha;
    const spate_format format = self->was_grey && self->was_opaque
                                    ? (deep ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8)
                                : deep         ? SPATE_FORMAT_RGBA64
                                : layout.alpha ? SPATE_FORMAT_RGBA
                                               : SPATE_FORMAT_RGB;
    return picture_init(self, format, width, height, error);
}

static void free_pixels(const picture *self)
{
    if (self->image.memory == SPATE_MEMORY_HOST)
        g_free(self->image.data[0]);
}

void picture_clear(picture *self)
{
    free_pixels(self);
    g_bytes_unref(self->profile);
    g_clear_pointer(&self->linear, linear_light_free);
    g_free(self->nodata.mask);
    metadata_clear(&self->metadata);
    g_clear_pointer(&self->warnings, g_ptr_array_unref);
    *self = (picture){0};
}

gboolean picture_copy(picture *self, const picture *source, GError **error)
{
    const spate_image *image = &source->image;
    if (!picture_init(self, image->format, (guint32)image->width, (guint32)image->height, error))
        return FALSE;
    for (guint32 y = 0; y < (guint32)image->height; y++)
        memcpy(picture_row(self, y), picture_row(source, y),
               (size_t)image->width * picture_pixel_bytes(self));
    return TRUE;
}

void picture_take_pixels(picture *self, picture *other)
{
    free_pixels(self);
    self->image = other->image;
    self->gpu = other->gpu;
    other->image.data[0] = NULL;
}

void picture_warn(const picture *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (self->warnings)
        g_ptr_array_add(self->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void picture_forget_positions(picture *self)
{
    if (self->metadata.georeferencing)
        self->lost_georeferencing = "georeferencing, since its pixels may have moved";
    g_clear_pointer(&self->metadata.georeferencing, g_array_unref);
    g_clear_pointer(&self->nodata.mask, g_free);
    metadata_forget_positions(&self->metadata);
    if (self->linear)
        g_array_set_size(self->linear->clipped, 0);
}

static void hand_over(picture *result, picture *source)
{
    nodata_inherit(result, source);
    result->metadata = source->metadata;
    source->metadata = (metadata){0};
    result->lost_georeferencing = source->lost_georeferencing;
    if (picture_channels(result) > 1 || source->was_grey) {
        result->profile = g_steal_pointer(&source->profile);
        result->linear = g_steal_pointer(&source->linear);
    }
    result->was_grey = source->was_grey;
    /* Opaque alpha is dropped on writing only if the operation did not add it. */
    result->was_opaque = source->was_opaque && (picture_channels(source) == 4 ||
                                                result->image.format == SPATE_FORMAT_RGBA64);
    result->was_lossy = source->was_lossy && (picture_channels(result) > 1 || source->was_grey);
    if (result->warnings && source->warnings)
        g_ptr_array_extend_and_steal(result->warnings, g_steal_pointer(&source->warnings));
}

void picture_inherit(picture *result, picture *source)
{
    const int width = result->image.width, height = result->image.height;
    if (width != source->image.width || height != source->image.height) {
        picture_forget_positions(source);
        metadata_set_size(&source->metadata, width, height);
    }
    hand_over(result, source);
}

double picture_pixel_aspect(const picture *self, file_type type)
{
    const resolution density = self->metadata.resolution;
    const double aspect = density.unit ? density.y / density.x : 1;
    /* Densities are rounded, and EXR's aspect is a float. */
    if (fabs(aspect - 1) <= 0.005)
        return 1;
    return density.unit == RESOLUTION_RATIO && file_inverts_density(type) ? 1 / aspect : aspect;
}

void picture_set_pixel_aspect(picture *self, int width, int height, file_type type)
{
    const double aspect = (double)width / height, old_aspect = picture_pixel_aspect(self, type);
    if (fabs(old_aspect / aspect - 1) < 1e-3)
        return;
    const resolution old = self->metadata.resolution;
    resolution density = {old.x, old.x * aspect, old.unit};
    if (old.unit <= RESOLUTION_RATIO)
        density = file_inverts_density(type) ? (resolution){width, height, RESOLUTION_RATIO}
                                             : (resolution){height, width, RESOLUTION_RATIO};
    else if (fabs(old_aspect * aspect - 1) < 1e-3) /* after a quarter turn */
        density = (resolution){old.y, old.x, old.unit};
    metadata_change_resolution(&self->metadata, density);
}

static double whole_if_near(double value)
{
    return fabs(value - round(value)) < 1e-6 * value ? round(value) : value;
}

/* What is shown keeps its printed width. */
static resolution moved_resolution(resolution old, const pixel_move *move)
{
    if (old.unit == RESOLUTION_RATIO)
        return move->aspect == move->old_aspect ? old
               : move->aspect == 1              ? (resolution){1, 1, old.unit}
                                                : (resolution){old.y, old.x, old.unit};
    const spate_transform *to_source = &move->to_source;
    const double x = 1 / hypot(to_source->at[0][0] / old.x, to_source->at[1][0] / old.y);
    return (resolution){whole_if_near(x), whole_if_near(x * move->aspect), old.unit};
}

void picture_follow(picture *result, picture *source, const pixel_move *move)
{
    metadata *kept = &source->metadata;
    if (kept->georeferencing && !move->is_affine) {
        source->lost_georeferencing = "georeferencing, which only an affine warp can carry";
        g_clear_pointer(&kept->georeferencing, g_array_unref);
    }
    if (kept->georeferencing && !georeferencing_move(kept->georeferencing, move->to_source))
        source->lost_georeferencing = "RPCs, which cannot follow a turn";
    kept->attachments.bars = move->bars;
    if (move->is_affine)
        metadata_move(kept, move->to_source, &source->image, &result->image);
    else
        metadata_forget_positions(kept);
    if (kept->resolution.unit && move->is_affine)
        metadata_change_resolution(kept, moved_resolution(kept->resolution, move));
    if (source->linear)
        g_array_set_size(source->linear->clipped, 0);
    metadata_set_size(kept, result->image.width, result->image.height);
    hand_over(result, source);
}
