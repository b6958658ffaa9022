#include "io/pictures/metadata/metadata.h"

#include <math.h>

#include "io/pictures/metadata/photoshop.h"

void metadata_clear(metadata *self)
{
    g_clear_pointer(&self->exif, exif_free);
    g_free(self->xmp);
    g_free(self->unread_tags);
    g_bytes_unref(self->iptc);
    g_clear_pointer(&self->texts, g_array_unref);
    g_clear_pointer(&self->segments, g_array_unref);
    g_clear_pointer(&self->resources, g_array_unref);
    g_clear_pointer(&self->chunks, g_array_unref);
    g_clear_pointer(&self->georeferencing, g_array_unref);
    g_clear_pointer(&self->exr_attributes, g_ptr_array_unref);
    attachments_clear(&self->attachments);
    *self = (metadata){0};
}

static void clear_text(gpointer data)
{
    keyed_text *text = data;
    g_free(text->key);
    g_free(text->language);
    g_free(text->translated_key);
    g_string_free(text->value, TRUE);
}

keyed_text *metadata_add_text(metadata *self, const char *key, const char *value, size_t size)
{
    if (!self->texts) {
        self->texts = g_array_new(FALSE, FALSE, sizeof(keyed_text));
        g_array_set_clear_func(self->texts, clear_text);
    }
    const keyed_text text = {g_strdup(key), .value = g_string_new_len(value, (gssize)size)};
    g_array_append_val(self->texts, text);
    return &g_array_index(self->texts, keyed_text, self->texts->len - 1);
}

void metadata_set_resolution(metadata *self, double x, double y, int unit)
{
    if (x > 0 && y > 0 && x <= G_MAXINT32 && y <= G_MAXINT32 && unit >= RESOLUTION_RATIO &&
        unit <= RESOLUTION_CENTIMETER && (unit != RESOLUTION_RATIO || x != 1 || y != 1))
        self->resolution = (resolution){x, y, (resolution_unit)unit};
}

/* Snaps to a whole number: 300 dpi is stored as 11811 pixels a metre, which is 299.9994 dpi. */
static double dots_per_inch(double per_meter)
{
    const double exact = per_meter * METERS_PER_INCH;
    return fabs(round(exact) - exact) < METERS_PER_INCH ? round(exact) : exact;
}

void metadata_set_pixels_per_meter(metadata *self, double x, double y)
{
    metadata_set_resolution(self, dots_per_inch(x), dots_per_inch(y), RESOLUTION_INCH);
}

void metadata_set_upright(metadata *self, int orientation)
{
    if (orientation >= 5)
        self->resolution =
            (resolution){self->resolution.y, self->resolution.x, self->resolution.unit};
    if (self->exif)
        exif_set_upright(self->exif, orientation);
    if (self->xmp)
        xmp_set_upright(&self->xmp, orientation);
}

void metadata_set_size(metadata *self, int width, int height)
{
    if (self->exif)
        exif_set_size(self->exif, (guint32)width, (guint32)height);
    if (self->xmp)
        xmp_set_size(&self->xmp, (guint32)width, (guint32)height);
}

void metadata_detach(metadata *self)
{
    attachments_drop(&self->attachments, 0);
    if (self->xmp)
        xmp_remove_attachments(&self->xmp);
}

static void drop_blocks(metadata *self, block_tie tie)
{
    blocks_drop(self->resources, tie);
    blocks_drop(self->chunks, tie);
}

void metadata_forget_positions(metadata *self)
{
    metadata_detach(self);
    drop_blocks(self, TIED_TO_PLACES);
    drop_blocks(self, TIED_TO_PATHS);
}

void metadata_drop_views(metadata *self)
{
    drop_blocks(self, TIED_TO_SCENE);
    segments_drop_views(self->segments);
    attachments_drop(&self->attachments, ATTACHED_PICTURE);
    if (self->exif)
        self->dropped_maker_note |= exif_drop_views(self->exif);
    if (self->xmp) {
        self->dropped_maker_note |= xmp_remove_maker_note(&self->xmp);
        xmp_remove_clip(&self->xmp);
        xmp_remove_depth_map(&self->xmp);
    }
}

static void move_attachments(metadata *self, spate_transform to_source, int width, int height)
{
    attachments *kept = &self->attachments;
    if (!kept->have_moved)
        kept->to_maps = transform_scaling(1.0 / width, 1.0 / height, 0, 0);
    kept->to_maps = transform_then(to_source, kept->to_maps);
    kept->have_moved = TRUE;
    attachments_drop(kept, ATTACHED_FIXED_MAP);
    if (self->xmp)
        xmp_remove_depth_map(&self->xmp);
    if (!attachments_remain(kept))
        metadata_detach(self);
}

void metadata_move(metadata *self, spate_transform to_source, const spate_image *source,
                   const spate_image *result)
{
    const spate_transform to_shares =
        transform_scaling(1.0 / source->width, 1.0 / source->height, 0, 0);
    const spate_transform from_shares = transform_scaling(result->width, result->height, 0, 0);
    photoshop_move_paths(self->resources, transform_inverse(transform_then(
                                              transform_then(from_shares, to_source), to_shares)));
    drop_blocks(self, TIED_TO_PLACES);
    if (attachments_remain(&self->attachments))
        move_attachments(self, to_source, source->width, source->height);
}

static void set_rational(ifd *directory, guint16 tag, double value)
{
    guint32 denominator = 1;
    while (value * denominator != round(value * denominator) &&
           MAX(value, 1) * denominator < G_MAXUINT32 / 10.0)
        denominator *= 10;
    ifd_set(directory, tag, IFD_RATIONAL, 1,
            (guint32[]){(guint32)round(value * denominator), denominator});
}

static void set_exif_resolution(exif *tags, resolution density)
{
    set_rational(tags->main, EXIF_X_RESOLUTION, density.x);
    set_rational(tags->main, EXIF_Y_RESOLUTION, density.y);
    ifd_set(tags->main, EXIF_RESOLUTION_UNIT, IFD_SHORT, 1, &(guint16){density.unit});
}

void metadata_change_resolution(metadata *self, resolution density)
{
    if (density.x == self->resolution.x && density.y == self->resolution.y)
        return;
    self->resolution = (resolution){0};
    metadata_set_resolution(self, density.x, density.y, (int)density.unit);
    if (self->exif && ifd_find(self->exif->main, EXIF_X_RESOLUTION))
        set_exif_resolution(self->exif, self->resolution.unit
                                            ? self->resolution
                                            : (resolution){1, 1, RESOLUTION_RATIO});
    if (self->xmp)
        xmp_remove_resolution(&self->xmp);
}

GBytes *metadata_exif_with_resolution(const metadata *self)
{
    g_autoptr(GBytes) plain = self->exif ? exif_serialize(self->exif) : NULL;
    if (!self->resolution.unit)
        return g_steal_pointer(&plain);
    g_autoptr(exif) copy =
        plain ? exif_parse(g_bytes_get_data(plain, NULL), g_bytes_get_size(plain)) : NULL;
    if (!copy)
        copy = exif_new();
    set_exif_resolution(copy, self->resolution);
    return exif_serialize(copy);
}
