#include "cli/media/frame_files.h"

#include "cli/media/picture_tags.h"
#include "cli/media/picture_task.h"
#include "cli/media/sequence.h"
#include "io/pictures/color/highlights.h"
#include "io/pictures/color/video.h"
#include "io/pictures/frame.h"

enum {
    MILLISECONDS = 1000,
    /* Browsers show a frame for this long if it asks for 10 ms or less. */
    USUAL_MILLISECONDS = 100,
};

static void free_source(gpointer source)
{
    picture_clear(source);
    g_free(source);
}

void frame_files_clear(frame_files *self)
{
    g_clear_pointer(&self->sources, g_async_queue_unref);
    g_clear_pointer(&self->webp, animation_close);
    g_clear_pointer(&self->tags, g_hash_table_unref);
    picture_clear(&self->animated);
    picture_clear(&self->current);
}

void rate_as_fraction(double fps, int *frames, int *seconds)
{
    const double whole = round(fps * 1.001);
    *frames = (int)whole * 1000;
    *seconds = 1001;
    if (fps == round(fps) || fabs(fps - whole / 1.001) > 0.005 || whole < 24)
        gst_util_double_to_fraction(fps, frames, seconds);
}

/* Pictures before --start are not even opened. */
static gboolean open_sequence(frame_files *self, video_job *described, GError **error)
{
    rate_as_fraction(self->job->options->media.fps, &described->ticks_per_second,
                     &described->per_seconds);
    const double fps = (double)described->ticks_per_second / described->per_seconds;
    const int count = (int)g_strv_length((char **)self->job->item->frames);
    self->read = self->skipped = (int)MIN(ceil((described->start - 0.001) * fps), count);
    self->read = self->skipped = MAX(self->skipped, 0);
    if (!described->output)
        self->sources = g_async_queue_new_full(free_source);
    described->start = 0;
    described->picture_count = count - self->skipped;
    return described->picture_count || FAIL(error, "it has no frame from --start on");
}

static void swap_metadata(picture *a, picture *b)
{
    const metadata held = a->metadata;
    a->metadata = b->metadata;
    b->metadata = held;
}

void warn_of_lost_metadata(task *job, const picture *file, gboolean keeps_xmp)
{
    const metadata *lost = &file->metadata;
    g_autofree char *attached = attachments_name_dropped(&lost->attachments);
    g_autofree char *names = g_strconcat(
        !lost->exif                       ? ""
        : file_is_video(job->output_type) ? ", EXIF other than the time, place, camera and credits"
                                          : ", EXIF",
        lost->xmp && !keeps_xmp ? ", XMP" : "", lost->iptc ? ", IPTC" : "",
        lost->resources ? ", Photoshop resources" : "", lost->chunks ? ", PNG chunks" : "",
        lost->segments ? ", vendor segments" : "",
        lost->georeferencing || file->lost_georeferencing ? ", georeferencing" : "",
        attached ? ", " : "", attached, NULL);
    if (!*names || job->options->pictures.strip_metadata)
        return;
    g_autofree char *warning =
        g_strconcat("its metadata is left out: ", names + strlen(", "), NULL);
    task_warn(job, warning);
}

/* An animation's decoder gives only pixels, so read it as a still to see what else it has. Any
 * damage is for that decoder to report. */
static void read_animation(frame_files *self, const video_job *described)
{
    task *job = self->job;
    if (described->takes_one_frame && !described->start)
        task_warn(job, "it is animated, and only its first frame is taken; a video as OUT keeps "
                       "them all");
    g_auto(picture) still = {0};
    if (self->take || described->coder || !picture_read_unmapped(&still, job->item->input, NULL))
        return;
    if (!described->output) {
        swap_metadata(&self->animated, &still);
        return;
    }
    picture_tags_add(self->tags, &still.metadata);
    if (still.metadata.xmp)
        g_hash_table_insert(self->tags, "xmp", g_utf8_make_valid(still.metadata.xmp, -1));
    warn_of_lost_metadata(job, &still, TRUE);
}

gboolean frame_files_open(frame_files *self, video_job *described, GError **error)
{
    const work_item *item = self->job->item;
    self->is_streamed = described->is_streamed;
    described->tags = self->tags = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    task_discard_numbered(self->job);
    if (!item->frames && picture_is_animated(item->input))
        read_animation(self, described);
    if (!item->frames && !picture_is_webp(item->input))
        return TRUE;
    described->input = NULL;
    if (item->frames)
        return open_sequence(self, described, error);
    described->ticks_per_second = MILLISECONDS;
    described->per_seconds = 1;
    return (self->webp = animation_open(item->input, error)) != NULL;
}

static gboolean inherits(const frame_files *self)
{
    return self->sources && self->keeps_order;
}

/* Uses one peak for all frames, because a tone curve for each frame would flicker. */
static gboolean share_peak(frame_files *self, const picture *frame, gboolean is_first,
                           GError **error)
{
    if (self->job->options->needs.peak) {
        self->peak = self->job->options->needs.peak;
        return TRUE;
    }
    const float own = highlights_peak(frame), rounded = highlights_round_peak(own);
    if (task_keeps_highlights(self->job) || rounded <= self->peak)
        return TRUE;
    if (!is_first && !self->is_streamed) {
        self->needed_peak = rounded;
        return FAIL(error, "its later frames are brighter than its first");
    }
    const gboolean is_alone =
        !self->job->item->is_numbered && !file_is_video(self->job->output_type);
    self->peak = is_alone ? own : rounded;
    return TRUE;
}

static gboolean read_numbered(frame_files *self, const char *path, GError **error)
{
    picture *frame = &self->current;
    if (!task_read_file(self->job, frame, path, error) ||
        !share_peak(self, frame, self->read++ == self->skipped, error) ||
        !task_prepare_frame(self->job, frame, self->peak, inherits(self), error))
        return FALSE;
    if (inherits(self))
        return TRUE;
    if (self->read == self->skipped + 1)
        picture_tags_add(self->tags, &frame->metadata);
    warn_of_lost_metadata(self->job, frame, FALSE);
    return picture_to_srgb(frame, error);
}

gboolean frame_files_read(void *data, video_picture *frame, gint64 *ticks, GError **error)
{
    frame_files *self = data;
    picture_clear(&self->current);
    self->current = (picture){0};
    *ticks = 1;
    if (self->webp) {
        if (!animation_next(self->webp, &self->current, ticks, error) ||
            !picture_to_srgb(&self->current, error))
            return FALSE;
        *ticks = *ticks <= 10 ? USUAL_MILLISECONDS : *ticks;
    } else {
        const char *path = self->job->item->frames[self->read];
        if (!path)
            return FALSE;
        if (!read_numbered(self, path, error)) {
            g_prefix_error(error, "%s: ", path);
            return FALSE;
        }
        if (picture_pixel_aspect(&self->current, type_of_path(path)) != 1)
            picture_pixel_shape(&self->current, type_of_path(path), &frame->pixel_width,
                                &frame->pixel_height);
    }
    frame->image = self->current.image;
    if (inherits(self)) {
        picture *source = g_memdup2(&self->current, sizeof(picture));
        /* Its samples say which bands of a pixel have no data. */
        const gsize size = (gsize)frame->image.stride[0] * (gsize)frame->image.height;
        source->image.data[0] = source->nodata.mask ? g_memdup2(frame->image.data[0], size) : NULL;
        self->current = (picture){frame->image};
        g_async_queue_push(self->sources, source);
    }
    return TRUE;
}

static double aspect_of(const video_picture *frame)
{
    return frame->pixel_width && frame->pixel_height
               ? (double)frame->pixel_width / frame->pixel_height
               : 1;
}

static gboolean write_frame(task *job, picture *result, const video_picture *made, GError **error)
{
    const gboolean has_shape = made->pixel_width && made->pixel_height;
    metadata_set_size(&result->metadata, result->image.width, result->image.height);
    picture_set_pixel_aspect(result, has_shape ? made->pixel_width : 1,
                             has_shape ? made->pixel_height : 1, job->output_type);
    return task_write_picture(job, result, error);
}

gboolean frame_files_write(void *data, const video_picture *made, GError **error)
{
    frame_files *self = data;
    task *job = self->job;
    g_auto(picture) result = {0};
    if (!picture_copy(&result, &(picture){made->image}, error))
        return FALSE;
    result.was_opaque = !made->has_alpha;
    picture *source = inherits(self) ? g_async_queue_try_pop(self->sources) : NULL;
    if (source) {
        picture_inherit(&result, source);
        free_source(source);
    }
    if (!video_color_to_srgb(&result, &made->color, error))
        return FALSE;
    if (!job->item->frames && !self->webp && !task_keeps_highlights(job)) {
        if (!share_peak(self, &result, self->written == 0, error))
            return FALSE;
        highlights_tone_map(&result, self->peak);
    }
    if (self->take)
        return self->take(self->take_data, self->written++, &result, aspect_of(made), error);
    if (job->item->is_numbered) {
        g_autofree char *path = sequence_path(
            job->item->outputs[0], job->item->first_number + self->skipped + self->written++);
        if (!task_begin_numbered(job, path, error))
            return FALSE;
    }
    if (inherits(self))
        return write_frame(job, &result, made, error);
    /* Each frame borrows an animation's metadata. */
    swap_metadata(&result, &self->animated);
    const gboolean written = write_frame(job, &result, made, error);
    swap_metadata(&result, &self->animated);
    return written;
}
