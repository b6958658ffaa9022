/* Options that name a picture file. Each is read, converted to the frames' colours, fitted and
 * uploaded once. While frames flow, the thread that sets the property does all but the upload. */
#include "files/picture_frame.h"
#include "files/video_color.h"
#include "filter_private.h"

struct GstSpateStillFile {
    const gchar *path; /* interned */
    picture original, fitted;
    GstVideoInfo frames; /* that it is fitted to */
};

static void file_free(GstSpateStillFile *file)
{
    picture_clear(&file->original);
    picture_clear(&file->fitted);
    g_free(file);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstSpateStillFile, file_free)

static const spate_option *option_at(GstSpateFilter *self, guint index)
{
    return &GST_SPATE_TRANSFORM_GET_CLASS(self)->schema->options[index];
}

static gboolean has_colors(const spate_option *option)
{
    return g_strcmp0(option->unit, SPATE_MATTE) != 0;
}

static gboolean suits(const GstSpateStillFile *file, const GstVideoInfo *frames)
{
    const GstVideoColorimetry *then = &file->frames.colorimetry, *now = &frames->colorimetry;
    return file->frames.width == frames->width && file->frames.height == frames->height &&
           file->frames.par_n == frames->par_n && file->frames.par_d == frames->par_d &&
           then->transfer == now->transfer && then->primaries == now->primaries;
}

static gboolean fit(GstSpateStillFile *file, const spate_option *option, const GstVideoInfo *frames,
                    GError **error)
{
    const spate_image *own = &file->original.image;
    const gboolean keeps_size = option->fit == SPATE_FIT_ANY;
    picture_clear(&file->fitted);
    file->frames = *frames;
    const double aspect =
        option->fit == SPATE_FIT_COVER ? (double)frames->par_n / frames->par_d : 1;
    return picture_cover_frame(&file->fitted, &file->original,
                               keeps_size ? own->width : frames->width,
                               keeps_size ? own->height : frames->height, aspect, error) &&
           (!has_colors(option) ||
            video_color_from_srgb(&file->fitted, &frames->colorimetry, error));
}

static GstSpateStillFile *read_file(const spate_option *option, const gchar *path,
                                    const GstVideoInfo *frames, GError **error)
{
    g_autoptr(GstSpateStillFile) file = g_new0(GstSpateStillFile, 1);
    file->path = path;
    const spate_image *own = &file->original.image;
    if (picture_read(&file->original, path, error) &&
        (!has_colors(option) || picture_to_srgb(&file->original, error)) &&
        (option->fit != SPATE_FIT_SAME ||
         (own->width == frames->width && own->height == frames->height) ||
         FAIL(error, "it is %dx%d, but the frames are %dx%d", own->width, own->height,
              frames->width, frames->height)) &&
        fit(file, option, frames, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "%s %s: ", option->name, path);
    return NULL;
}

gboolean gst_spate_filter_accept_still(GstSpateTransform *transform, guint index, const gchar *path)
{
    GstSpateFilter *self = GST_SPATE_FILTER(transform);
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    GST_OBJECT_LOCK(self);
    const GstVideoInfo frames = priv->stills_info;
    GST_OBJECT_UNLOCK(self);

    g_autoptr(GError) error = NULL;
    GstSpateStillFile *file =
        path && frames.finfo ? read_file(option_at(self, index), path, &frames, &error) : NULL;
    if (error) {
        GST_ELEMENT_WARNING(self, RESOURCE, READ, ("%s; keeping the last good one", error->message),
                            (NULL));
        return FALSE;
    }
    GST_OBJECT_LOCK(self);
    g_clear_pointer(&priv->stills[index].next, file_free);
    priv->stills[index].next = file;
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static void release_image(GstSpateFilterPrivate *priv, GstSpateStill *still)
{
    if (still->image.data[0]) {
        spate_context_wait(priv->base->device->context, 0, NULL);
        spate_image_free(priv->base->device->context, &still->image);
    }
}

static gboolean upload(GstSpateFilterPrivate *priv, GstSpateStill *still,
                       const spate_option *option, GError **error)
{
    spate_context *context = priv->base->device->context;
    const spate_image *source = &still->file->fitted.image;
    const gboolean on_gpu = priv->base->device->cuda && option->fit != SPATE_FIT_ANY;
    still->image = (spate_image){source->format, source->width, source->height,
                                 on_gpu ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST};
    priv->stills_serial++;
    spate_error reason;
    return SUCCEEDS(spate_image_alloc(context, &still->image, &reason), error) &&
           SUCCEEDS(spate_image_copy(context, source, &still->image, &reason), error) &&
           SUCCEEDS(spate_context_wait(context, 0, &reason), error);
}

static gboolean refresh(GstSpateFilter *self, guint index, GError **error)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    GstSpateStill *still = &priv->stills[index];
    const spate_option *option = option_at(self, index);
    GST_OBJECT_LOCK(self);
    const gchar *path = priv->base->paths[index];
    GstSpateStillFile *next =
        still->next && still->next->path == path ? g_steal_pointer(&still->next) : NULL;
    GST_OBJECT_UNLOCK(self);

    if (next || path != (still->file ? still->file->path : NULL)) {
        release_image(priv, still);
        g_clear_pointer(&still->file, file_free);
        still->file = next || !path ? next : read_file(option, path, &priv->in_info, error);
        priv->stills_serial++;
        const GPtrArray *warnings = still->file ? still->file->original.warnings : NULL;
        for (guint i = 0; warnings && i < warnings->len; i++)
            GST_ELEMENT_WARNING(self, RESOURCE, READ,
                                ("%s %s: %s", option->name, path, (char *)warnings->pdata[i]),
                                (NULL));
    }
    if (!still->file)
        return !path;
    /* When the caps change, even a picture that had to be of the frames' size follows them. */
    if (!suits(still->file, &priv->in_info)) {
        release_image(priv, still);
        if (!fit(still->file, option, &priv->in_info, error))
            return FALSE;
    }
    return still->image.data[0] || upload(priv, still, option, error);
}

/* A colour that HDR's curves bring too near grey to be valid is left as it was given. */
static void convert_color(const spate_schema *schema, const spate_option *option, void *params,
                          const GstVideoColorimetry *frames)
{
    const int srgb = (int)spate_option_get(option, params);
    if (srgb < 0 || !video_color_differs(frames))
        return;
    spate_option_set(option, params, video_color_from_hex(srgb, frames));
    if (schema->check && schema->check(params, NULL) != SPATE_OK)
        spate_option_set(option, params, srgb);
}

const void *gst_spate_filter_call_params(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    const spate_schema *schema = GST_SPATE_TRANSFORM_GET_CLASS(self)->schema;
    void *params = memcpy(priv->call_params, priv->base->frame_params, schema->size);
    for (guint i = 0; schema->options[i].name; i++) {
        const spate_option *option = &schema->options[i];
        g_autoptr(GError) error = NULL;
        if (option->type == SPATE_OPTION_COLOR)
            convert_color(schema, option, params, &priv->in_info.colorimetry);
        if (option->type != SPATE_OPTION_IMAGE)
            continue;
        if (!refresh(self, i, &error)) {
            GST_ELEMENT_ERROR(self, RESOURCE, READ, ("%s", error->message), (NULL));
            return NULL;
        }
        *spate_option_image(option, params) = priv->stills[i].file ? &priv->stills[i].image : NULL;
    }
    GST_OBJECT_LOCK(self);
    priv->stills_info = priv->in_info;
    GST_OBJECT_UNLOCK(self);
    return params;
}

gboolean gst_spate_filter_read_stills(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    for (guint i = 0; option_at(self, i)->name; i++) {
        GST_OBJECT_LOCK(self);
        const gchar *path = priv->base->paths[i];
        GST_OBJECT_UNLOCK(self);
        g_autoptr(GError) error = NULL;
        if (path && option_at(self, i)->fit == SPATE_FIT_ANY &&
            !(priv->stills[i].file =
                  read_file(option_at(self, i), path, &(GstVideoInfo){0}, &error))) {
            GST_ELEMENT_ERROR(self, RESOURCE, READ, ("%s", error->message), (NULL));
            return FALSE;
        }
    }
    return TRUE;
}

void gst_spate_filter_release_stills(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    for (guint i = 0; option_at(self, i)->name; i++)
        release_image(priv, &priv->stills[i]);
}

void gst_spate_filter_forget_stills(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    GST_OBJECT_LOCK(self);
    priv->stills_info.finfo = NULL;
    for (guint i = 0; option_at(self, i)->name; i++) {
        g_clear_pointer(&priv->stills[i].file, file_free);
        g_clear_pointer(&priv->stills[i].next, file_free);
    }
    GST_OBJECT_UNLOCK(self);
}
