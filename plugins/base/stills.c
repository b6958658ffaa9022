/* Options that name a file. A picture is read, converted to the frames' colours, fitted and
 * uploaded once. While frames flow, the thread that sets the property does all but the upload. */
#include "io/pictures/color/video.h"
#include "io/pictures/frame.h"
#include "io/tables/npy.h"
#include "worker.h"

struct GstSpateStillFile {
    const gchar *path; /* interned */
    picture original, fitted;
    spate_array points;  /* in place of those */
    GstVideoInfo frames; /* that it is fitted to */
};

static void file_free(GstSpateStillFile *file)
{
    picture_clear(&file->original);
    picture_clear(&file->fitted);
    g_free(file->points.data);
    g_free(file);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstSpateStillFile, file_free)

static const spate_option *option_at(GstSpateWorker *self, guint index)
{
    return &self->schema->options[index];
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
    const double own_aspect =
        picture_pixel_aspect(&file->original, file_type_of(file_extension(file->path)));
    const double aspect =
        option->fit == SPATE_FIT_COVER ? (double)frames->par_n / frames->par_d / own_aspect : 1;
    return picture_cover(&file->fitted, &file->original, keeps_size ? own->width : frames->width,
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
    spate_error reason;
    if (option->type == SPATE_OPTION_ARRAY) {
        if (SUCCEEDS(spate_npy_read_points(&file->points, path, &reason), error))
            return g_steal_pointer(&file);
    } else if (picture_read(&file->original, path, error) &&
               (!has_colors(option) || picture_to_srgb(&file->original, error)) &&
               (option->fit != SPATE_FIT_SAME ||
                (own->width == frames->width && own->height == frames->height) ||
                FAIL(error, "it is %dx%d, but the frames are %dx%d", own->width, own->height,
                     frames->width, frames->height)) &&
               fit(file, option, frames, error)) {
        return g_steal_pointer(&file);
    }
    g_prefix_error(error, "%s %s: ", option->name, path);
    return NULL;
}

gboolean gst_spate_worker_accept_still(GstSpateWorker *self, guint index, const gchar *path)
{
    GST_OBJECT_LOCK(self->element);
    const GstVideoInfo frames = self->stills_info;
    GST_OBJECT_UNLOCK(self->element);

    g_autoptr(GError) error = NULL;
    GstSpateStillFile *file =
        path && frames.finfo ? read_file(option_at(self, index), path, &frames, &error) : NULL;
    if (error) {
        GST_ELEMENT_WARNING(self->element, RESOURCE, READ,
                            ("%s; keeping the last good one", error->message), (NULL));
        return FALSE;
    }
    GST_OBJECT_LOCK(self->element);
    g_clear_pointer(&self->options[index].next, file_free);
    self->options[index].next = file;
    GST_OBJECT_UNLOCK(self->element);
    return TRUE;
}

static void release_image(GstSpateWorker *self, GstSpateOptionState *still)
{
    if (still->image.data[0]) {
        spate_context_wait(self->device->context, 0, NULL);
        spate_image_free(self->device->context, &still->image);
    }
}

static gboolean upload(GstSpateWorker *self, GstSpateOptionState *still, const spate_option *option,
                       GError **error)
{
    spate_context *context = self->device->context;
    /* Points go as pixels of the same size. */
    const spate_array *points = &still->file->points;
    const spate_image as_pixels = {SPATE_FORMAT_RGBA64, points->width / 2, points->height,
                                   .data = {points->data}, .stride = {points->stride}};
    const spate_image *source = points->data ? &as_pixels : &still->file->fitted.image;
    const gboolean on_gpu = self->device->stream && option->fit != SPATE_FIT_ANY;
    still->image = (spate_image){source->format, source->width, source->height,
                                 on_gpu ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST};
    self->stills_serial++;
    spate_error reason;
    return SUCCEEDS(spate_image_alloc(context, &still->image, &reason), error) &&
           SUCCEEDS(spate_image_copy(context, source, &still->image, &reason), error) &&
           SUCCEEDS(spate_context_wait(context, 0, &reason), error);
}

static gboolean refresh(GstSpateWorker *self, guint index, const GstVideoInfo *frames,
                        GError **error)
{
    GstSpateOptionState *still = &self->options[index];
    const spate_option *option = option_at(self, index);
    GST_OBJECT_LOCK(self->element);
    const gchar *path = self->options[index].path;
    GstSpateStillFile *next =
        still->next && still->next->path == path ? g_steal_pointer(&still->next) : NULL;
    GST_OBJECT_UNLOCK(self->element);

    if (next || path != (still->file ? still->file->path : NULL)) {
        release_image(self, still);
        g_clear_pointer(&still->file, file_free);
        still->file = next || !path ? next : read_file(option, path, frames, error);
        self->stills_serial++;
        const GPtrArray *warnings = still->file ? still->file->original.warnings : NULL;
        for (guint i = 0; warnings && i < warnings->len; i++)
            GST_ELEMENT_WARNING(self->element, RESOURCE, READ,
                                ("%s %s: %s", option->name, path, (char *)warnings->pdata[i]),
                                (NULL));
    }
    if (!still->file)
        return !path;
    /* When the caps change, even a picture that had to be of the frames' size follows them. */
    if (option->type == SPATE_OPTION_IMAGE && !suits(still->file, frames)) {
        release_image(self, still);
        if (!fit(still->file, option, frames, error))
            return FALSE;
    }
    return still->image.data[0] || upload(self, still, option, error);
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

spate_status gst_spate_worker_fit_stills(GstSpateWorker *self, const GstVideoInfo *frames,
                                         void *params, spate_error *error)
{
    const spate_schema *schema = self->schema;
    for (guint i = 0; schema->options[i].name; i++) {
        const spate_option *option = &schema->options[i];
        g_autoptr(GError) reason = NULL;
        if (option->type == SPATE_OPTION_COLOR)
            convert_color(schema, option, params, &frames->colorimetry);
        if (!spate_option_is_file(option))
            continue;
        if (!refresh(self, i, frames, &reason))
            return SPATE_FAIL(error, SPATE_ERROR_READ, "%s", reason->message);
        GstSpateOptionState *still = &self->options[i];
        const spate_image *image = &still->image;
        still->points = (spate_array){SPATE_TYPE_FLOAT32, 2 * image->width, image->height,
                                      image->memory,      image->data[0],   image->stride[0]};
        if (option->type == SPATE_OPTION_ARRAY)
            *spate_option_array(option, params) = still->file ? &still->points : NULL;
        else
            *spate_option_image(option, params) = still->file ? image : NULL;
    }
    GST_OBJECT_LOCK(self->element);
    self->stills_info = *frames;
    GST_OBJECT_UNLOCK(self->element);
    return SPATE_OK;
}

gboolean gst_spate_worker_read_stills(GstSpateWorker *self)
{
    for (guint i = 0; option_at(self, i)->name; i++) {
        GST_OBJECT_LOCK(self->element);
        const gchar *path = self->options[i].path;
        GST_OBJECT_UNLOCK(self->element);
        g_autoptr(GError) error = NULL;
        if (path && option_at(self, i)->fit == SPATE_FIT_ANY &&
            !(self->options[i].file =
                  read_file(option_at(self, i), path, &(GstVideoInfo){0}, &error))) {
            GST_ELEMENT_ERROR(self->element, RESOURCE, READ, ("%s", error->message), (NULL));
            return FALSE;
        }
    }
    return TRUE;
}

void gst_spate_worker_release_stills(GstSpateWorker *self)
{
    for (guint i = 0; option_at(self, i)->name; i++)
        release_image(self, &self->options[i]);
}

void gst_spate_worker_forget_stills(GstSpateWorker *self)
{
    GST_OBJECT_LOCK(self->element);
    self->stills_info.finfo = NULL;
    for (guint i = 0; option_at(self, i)->name; i++) {
        g_clear_pointer(&self->options[i].file, file_free);
        g_clear_pointer(&self->options[i].next, file_free);
    }
    GST_OBJECT_UNLOCK(self->element);
}
