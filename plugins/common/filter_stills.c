/* Options that name a picture file: each is read, fitted to the frame and uploaded once. */
#include "files/picture_frame.h"
#include "filter_private.h"

static gboolean upload(GstSpateFilterPrivate *priv, GstSpateStill *still, const picture *source,
                       GError **error)
{
    spate_context *context = priv->base->device->context;
    still->image =
        (spate_image){source->image.format, source->image.width, source->image.height,
                      priv->base->device->cuda ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST};
    spate_error reason;
    if (spate_image_alloc(context, &still->image, &reason) ||
        spate_image_copy(context, &source->image, &still->image, &reason) ||
        spate_context_wait(context, 0, &reason))
        return FAIL(error, "%s", reason.message);
    return TRUE;
}

static gboolean load(GstSpateFilterPrivate *priv, GstSpateStill *still, const spate_option *option,
                     GError **error)
{
    const int width = priv->in_info.width, height = priv->in_info.height;
    g_auto(picture) file = {0};
    g_auto(picture) fitted = {0};
    if (!picture_read(&file, still->loaded_path, error))
        return FALSE;
    if (file.image.width == width && file.image.height == height)
        return upload(priv, still, &file, error);
    if (!option->scalable)
        return FAIL(error, "it is %dx%d, but the frames are %dx%d", file.image.width,
                    file.image.height, width, height);
    return picture_cover(&fitted, &file, width, height, error) &&
           upload(priv, still, &fitted, error);
}

static void release(GstSpateFilterPrivate *priv, GstSpateStill *still)
{
    if (still->image.data[0]) {
        spate_context_wait(priv->base->device->context, 0, NULL);
        spate_image_free(priv->base->device->context, &still->image);
    }
    still->loaded_path = NULL;
}

static gboolean refresh(GstSpateFilter *self, guint index, const spate_option *option)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    GstSpateStill *still = &priv->stills[index];
    GST_OBJECT_LOCK(self);
    const gchar *path = priv->base->paths[index];
    GST_OBJECT_UNLOCK(self);
    if (path == still->loaded_path && (!path || (still->image.width == priv->in_info.width &&
                                                 still->image.height == priv->in_info.height)))
        return TRUE;

    release(priv, still);
    still->loaded_path = path;
    g_autoptr(GError) error = NULL;
    if (path)
        load(priv, still, option, &error);
    if (!error)
        return TRUE;
    GST_ELEMENT_ERROR(self, RESOURCE, READ, ("%s %s: %s", option->name, path, error->message),
                      (NULL));
    release(priv, still);
    return FALSE;
}

gboolean gst_spate_filter_attach_stills(GstSpateFilter *self, void *params)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    const spate_option *options = GST_SPATE_TRANSFORM_GET_CLASS(self)->schema->options;
    for (guint i = 0; i < GST_SPATE_TRANSFORM_GET_CLASS(self)->option_count; i++) {
        GstSpateStill *still = &priv->stills[i];
        if (options[i].type != SPATE_OPTION_IMAGE)
            continue;
        if (!refresh(self, i, &options[i]))
            return FALSE;
        *spate_option_image(&options[i], params) = still->loaded_path ? &still->image : NULL;
    }
    return TRUE;
}

void gst_spate_filter_release_stills(GstSpateFilter *self)
{
    GstSpateFilterPrivate *priv = gst_spate_filter_private(self);
    for (guint i = 0; i < GST_SPATE_TRANSFORM_GET_CLASS(self)->option_count; i++)
        release(priv, &priv->stills[i]);
}
