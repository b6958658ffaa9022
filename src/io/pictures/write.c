#include <errno.h>

#include "io/pictures/color/color.h"
#include "io/pictures/metadata/photoshop.h"
#include "io/pictures/module.h"

#define STALE "would not match the result, or could show what the filter hid: dropped on purpose"

enum {
    HOLDS_GREY = 1 << 0,
    HOLDS_GREY_PROFILE = 1 << 1,
    HOLDS_ALPHA = 1 << 2,
    HOLDS_DEPTH = 1 << 3,
    HOLDS_EXIF = 1 << 4, /* and XMP */
    HOLDS_IPTC = 1 << 5, /* and Photoshop's other resources */
    HOLDS_GEO = 1 << 6,  /* and nodata */
    HOLDS_ATTRIBUTES = 1 << 7,
    HOLDS_COMMENTS = 1 << 8,
    HOLDS_TEXTS = 1 << 9,        /* with other keys; and PNG's chunks */
    HOLDS_ATTACHMENTS = 1 << 10, /* and vendor segments */
};

typedef struct picture_format {
    const char *name;
    int holds;
    picture_writer *write;
    const char *module; /* which has the writer otherwise */
} picture_format;

static const picture_format formats[] = {
    [FILE_PNG] = {"PNG",
                  HOLDS_GREY | HOLDS_GREY_PROFILE | HOLDS_ALPHA | HOLDS_DEPTH | HOLDS_EXIF |
                      HOLDS_IPTC | HOLDS_COMMENTS | HOLDS_TEXTS,
                  write_png},
    [FILE_JPEG] = {"JPEG",
                   HOLDS_GREY | HOLDS_GREY_PROFILE | HOLDS_EXIF | HOLDS_IPTC | HOLDS_COMMENTS |
                       HOLDS_ATTACHMENTS,
                   write_jpeg},
    [FILE_TIFF] = {"TIFF", ~(HOLDS_ATTRIBUTES | HOLDS_COMMENTS | HOLDS_TEXTS | HOLDS_ATTACHMENTS),
                   write_tiff},
    [FILE_WEBP] = {"WebP", HOLDS_ALPHA | HOLDS_EXIF, .module = "webp"},
    [FILE_EXR] = {"OpenEXR", HOLDS_GREY | HOLDS_ALPHA | HOLDS_DEPTH | HOLDS_ATTRIBUTES,
                  .module = "exr"},
};

static pixel_layout choose_layout(const picture *self, int holds)
{
    const gboolean grey = picture_stays_grey(self);
    const gboolean alpha =
        picture_channels(self) == 4 && !(self->was_opaque && picture_is_opaque(self));
    return (pixel_layout){grey && holds & HOLDS_GREY ? 1 : 3, alpha && holds & HOLDS_ALPHA,
                          holds & HOLDS_DEPTH ? picture_sample_bytes(self) : 1};
}

static gboolean has_comment(const GArray *texts)
{
    for (guint i = 0; texts && i < texts->len; i++)
        if (text_is_comment(&g_array_index(texts, keyed_text, i)))
            return TRUE;
    return FALSE;
}

/* Returns such as "text (Title, Author)", or NULL if there are only comments. */
static char *name_texts(const GArray *texts)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (guint i = 0; texts && i < texts->len; i++) {
        const keyed_text *text = &g_array_index(texts, keyed_text, i);
        g_autofree char *key = g_strescape(text->key, NULL);
        if (!text_is_comment(text))
            g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", key);
    }
    return keys->len ? g_strdup_printf("text (%s)", keys->str) : NULL;
}

/* Takes the name, which may be NULL. */
static void warn_of_stale(const picture *self, char *name)
{
    if (name)
        picture_warn(self, "its %s " STALE, name);
    g_free(name);
}

static void warn_of_losses(const picture *self, const picture_format *format)
{
    const metadata *kept = &self->metadata;
    g_autofree char *texts = name_texts(kept->texts);
    g_autofree char *dropped = attachments_name_dropped(&kept->attachments);
    g_autofree char *segments = segments_name(kept->segments, FALSE);
    g_autofree char *resources = blocks_name(kept->resources, PHOTOSHOP_KIND, FALSE);
    g_autofree char *chunks = blocks_name(kept->chunks, "PNG chunks", FALSE);
    const struct {
        int needs;
        gboolean present;
        const char *name;
    } parts[] = {
        {HOLDS_ALPHA, !(format->holds & HOLDS_ALPHA) && !picture_is_opaque(self),
         "transparency, which became black"},
        {HOLDS_DEPTH, picture_sample_bytes(self) == 2, "16-bit samples, which were rounded to 8"},
        {HOLDS_EXIF, kept->exif != NULL, "EXIF"},
        {HOLDS_EXIF, kept->xmp != NULL, "XMP"},
        {HOLDS_IPTC, kept->iptc != NULL, "IPTC"},
        {HOLDS_IPTC, resources != NULL, resources},
        {HOLDS_COMMENTS, has_comment(kept->texts), "comment"},
        {HOLDS_TEXTS, texts != NULL, texts},
        {HOLDS_TEXTS, chunks != NULL, chunks},
        {HOLDS_GEO, kept->georeferencing != NULL, "georeferencing"},
        {HOLDS_GEO, self->nodata.has_value, "nodata"},
        {HOLDS_ATTRIBUTES, kept->exr_attributes != NULL, "OpenEXR attributes"},
        {HOLDS_ATTACHMENTS, dropped != NULL, dropped},
        {HOLDS_ATTACHMENTS, segments != NULL, segments},
    };
    g_autoptr(GString) lost = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].present && !(format->holds & parts[i].needs))
            g_string_append_printf(lost, "%s%s", lost->len ? "; " : "", parts[i].name);
    if (lost->len)
        picture_warn(self, "%s cannot hold its %s", format->name, lost->str);
    if (kept->unread_tags)
        picture_warn(self, "its TIFF tags (%s) are left out", kept->unread_tags);
    if (format->holds & HOLDS_ATTACHMENTS)
        warn_of_stale(self, g_steal_pointer(&dropped));
    if (kept->exif && kept->exif->lost_directory)
        picture_warn(self, "a vendor's own directory in its EXIF (tag 0x%04x) is left out",
                     kept->exif->lost_directory);
    if (kept->dropped_maker_note)
        picture_warn(self, "its maker note " STALE);
    warn_of_stale(self, segments_name(kept->segments, TRUE));
    warn_of_stale(self, blocks_name(kept->resources, PHOTOSHOP_KIND, TRUE));
    warn_of_stale(self, blocks_name(kept->chunks, "PNG chunks", TRUE));
}

static gboolean encode(const picture *self, const picture_format *format, picture_output *output,
                       GError **error)
{
    const picture_module *module = NULL;
    if (format->module && !(module = picture_module_load(format->module, error)))
        return FALSE;
    picture_writer *write = module ? module->write : format->write;
    output->layout = choose_layout(self, format->holds);
    warn_of_losses(self, format);

    const gboolean takes_grey_profile =
        output->layout.colors == 1 && format->holds & HOLDS_GREY_PROFILE;
    if (profile_colors(self->profile) != 1 || takes_grey_profile)
        return write(self, output, error);

    if (!picture_is_grey(self))
        picture_warn(self, "its gamma or profile is only for grey, so the result's colours are "
                           "converted from it to sRGB");
    g_auto(picture) converted = {.profile = g_bytes_ref(self->profile)};
    if (!picture_copy(&converted, self, error) || !picture_to_srgb(&converted, error))
        return FALSE;
    picture view = *self;
    view.image = converted.image;
    view.profile = NULL;
    return write(&view, output, error);
}

gboolean picture_write(const picture *self, const char *path, file_type type,
                       const picture_options *options, GError **error)
{
    g_assert(type < G_N_ELEMENTS(formats) && formats[type].name);
    picture view = *self;
    if (options && options->strip_metadata)
        view.metadata = (metadata){0};

    picture_output output = {fopen(path, "w+be"), options ? options->quality : 0};
    gboolean written = output.file || FAIL(error, "%s", g_strerror(errno));
    if (output.file) {
        written = encode(&view, &formats[type], &output, error);
        if (fclose(output.file) != 0 && written)
            written = FAIL(error, "%s", g_strerror(errno));
    }
    if (!written)
        g_prefix_error(error, "cannot write the result: ");
    return written;
}
