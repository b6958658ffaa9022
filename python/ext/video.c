/* spate._video: the command's reader and writer of video files, frame by frame. */
#include "operand.h"

#include "base/caps.h"
#include "base/frame.h"
#include "encoding.h"
#include "io/modules.h"
#include "io/partial.h"
#include "io/video/video.h"
#include "keywords.h"
#include "pixel/image.h"

/* A reader; or a writer, whose reader takes the caller's frames as if they were picture files. */
typedef struct stream {
    const video_ends *ends;
    video_job job;
    video_result result;
    struct reader *reader;
    GstCaps *caps;
    gboolean has_alpha;
    GPtrArray *warnings;
    char *path;
    gint64 frames; /* given or taken so far */

    struct writer *writer;
    spate_partial *partial;
    const spate_image *pending;
    gint64 frame_ticks;
    int pixel_width, pixel_height;
    /* The writer's own job, whose input is the file that its sound comes from, or NULL. */
    video_job writing;
    char *source;
    struct reader *companion;
    GArray *further; /* of further_video */
} stream;

static void stream_free(stream *self)
{
    if (self->writer)
        self->ends->writer_free(self->writer);
    if (self->reader)
        self->ends->reader_free(self->reader);
    if (self->companion)
        self->ends->reader_free(self->companion);
    g_free(self->source);
    g_clear_pointer(&self->further, g_array_unref);
    spate_partial_discard(self->partial);
    gst_clear_caps(&self->caps);
    g_ptr_array_unref(self->warnings);
    g_free(self->path);
    g_free(self);
}

static void on_warning(void *data, const char *message)
{
    g_ptr_array_add(((stream *)data)->warnings, g_strdup(message));
}

static void on_progress(void *data, double fraction)
{
}

/* A call takes one frame, and Python looks for Ctrl-C between calls. */
static gboolean is_interrupted(void)
{
    return FALSE;
}

static gboolean give_picture(void *data, video_picture *frame, gint64 *ticks, GError **error)
{
    stream *self = data;
    if (!self->pending)
        return FAIL(error, "the writer lost a frame");
    frame->image = *g_steal_pointer(&self->pending);
    frame->pixel_width = self->pixel_width, frame->pixel_height = self->pixel_height;
    *ticks = self->frame_ticks;
    return TRUE;
}

static stream *stream_new(const char *path)
{
    stream *self = g_new0(stream, 1);
    self->job.host = (video_host){self, on_warning, on_progress, is_interrupted, give_picture};
    self->warnings = g_ptr_array_new_with_free_func(g_free);
    self->path = g_strdup(path);
    return self;
}

/* Takes the error, if there is one. */
static spate_status status_of(py_call *call, const stream *self, spate_status failure,
                              GError *error)
{
    if (!error)
        return SPATE_OK;
    spate_error_set(&call->error, failure, "%s: %s", self->path, error->message);
    g_error_free(error);
    return failure;
}

static bool pass_on_warnings(stream *self)
{
    while (self->warnings->len) {
        g_autofree char *message = g_ptr_array_steal_index(self->warnings, 0);
        spell_flags_as_keywords(message);
        if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s: %s", self->path, message) != 0)
            return false;
    }
    return true;
}

static gboolean load(stream *self, GError **error)
{
    return gst_init_check(NULL, NULL, error) &&
           (self->ends = module_symbol("video", "spate_video_ends", error));
}

static gboolean open_reader(stream *self, GError **error)
{
    g_autoptr(GstCaps) accepted = gst_spate_video_caps(SPATE_ALL_FORMATS);
    if (self->reader)
        self->ends->reader_free(self->reader);
    gst_clear_caps(&self->caps);
    self->job.needs = self->result.needs;
    self->reader = self->ends->reader_open(&self->job, accepted, &self->result, &self->caps,
                                           &self->has_alpha, error);
    return self->reader != NULL;
}

static spate_status start_reading(py_call *call, stream *self)
{
    GError *error = NULL;
    if (load(self, &error))
        open_reader(self, &error);
    if (self->job.only_stream && self->result.is_empty)
        g_clear_error(&error);
    return status_of(call, self, SPATE_ERROR_READ, error);
}

/* Gives a handle, the rate, the pixel aspect and the origin. A stream other than -1 is a further
 * video, which gives None if the excerpt has no frame of it. */
static PyObject *reader_open(PyObject *module, PyObject *arguments)
{
    CALL(call);
    const char *path = NULL;
    double start = 0, duration = 0;
    int further = -1;
    if (!PyArg_ParseTuple(arguments, "yddi", &path, &start, &duration, &further))
        return NULL;
    stream *self = stream_new(path);
    self->job.input = self->path;
    self->job.start = start, self->job.duration = duration;
    self->job.gives_arrays = TRUE;
    self->job.only_stream = further + 1;
    PyObject *handle = call_hold(&call, HANDLE_NEW(stream, self, stream_free, NULL));
    GstVideoInfo info;
    if (!handle || !CALL_RUN(&call, start_reading(&call, self)) || !pass_on_warnings(self))
        return NULL;
    if (!self->reader)
        return Py_NewRef(Py_None);
    gst_video_info_from_caps(&info, self->caps);
    return Py_BuildValue("O(ii)(ii)L", handle, info.fps_n, info.fps_d, info.par_n, info.par_d,
                         (long long)self->result.origin);
}

/* If the frames grow or gain alpha, the reader starts again and passes over those already given. */
static spate_status read_next(py_call *call, stream *self, GstBuffer **buffer)
{
    for (;;) {
        GError *error = NULL;
        *buffer = self->ends->reader_next(self->reader, &error);
        if (*buffer && (gint64)(*buffer)->offset < self->frames) {
            gst_clear_buffer(buffer);
            SPATE_TRY(call_poll(call));
            continue;
        }
        if (error && memcmp(&self->result.needs, &self->job.needs, sizeof(video_needs)) != 0) {
            g_clear_error(&error);
            if (open_reader(self, &error))
                continue;
        }
        return status_of(call, self, SPATE_ERROR_READ, error);
    }
}

/* It starts with its view, as which operand_take() reads it. */
typedef struct decoded {
    spate_view view;
    GstSpateFrame frame;
} decoded;

static void decoded_free(decoded *self)
{
    gst_spate_frame_clear(&self->frame);
    g_free(self);
}

/* Gives a frame's handle, its time, its duration and whether it has alpha; or None at the end. */
static PyObject *reader_next(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    stream *self = NULL;
    g_autoptr(GstBuffer) buffer = NULL;
    if (!PyArg_ParseTuple(arguments, "O", &handle) || !(self = HANDLE_GET(stream, handle)) ||
        (self->reader && !CALL_RUN(&call, read_next(&call, self, &buffer))) ||
        !pass_on_warnings(self))
        return NULL;
    if (!buffer)
        return Py_NewRef(Py_None);
    self->frames++;
    decoded *made = g_new0(decoded, 1);
    GstSpateMedia media;
    gst_spate_media_from_caps(&media, self->caps);
    PyObject *frame = call_hold(&call, HANDLE_NEW(spate_view, made, decoded_free, NULL));
    if (!frame || !call_check(&call, gst_spate_frame_map(&made->frame, NULL, &media, buffer,
                                                         GST_MAP_READ, &call.error)))
        return NULL;
    made->view = made->frame.view;
    made->view.image = spate_image_in_usual_gamut(&made->view.image);
    return Py_BuildValue("Oddi", frame, (double)buffer->pts / GST_SECOND,
                         (double)buffer->duration / GST_SECOND, self->has_alpha);
}

/* Finds where the source's frames start, as its own reader did. That one has given the warnings. */
static spate_status open_companion(py_call *call, stream *self)
{
    SPATE_TRY(spate_spare_inputs(self->path, (const char *[]){self->source, NULL}, &call->error));
    g_autoptr(GstCaps) accepted = gst_spate_video_caps(SPATE_ALL_FORMATS);
    g_autoptr(GstCaps) caps = NULL;
    g_autoptr(GError) error = NULL;
    gboolean has_alpha = FALSE;
    self->writing.companion = self->companion =
        self->ends->reader_open(&self->writing, accepted, &self->result, &caps, &has_alpha, &error);
    g_ptr_array_set_size(self->warnings, 0);
    return error
               ? SPATE_FAIL(&call->error, SPATE_ERROR_READ, "%s: %s", self->source, error->message)
               : SPATE_OK;
}

static spate_status start_writing(py_call *call, stream *self)
{
    GError *error = NULL;
    if (!load(self, &error))
        return status_of(call, self, SPATE_ERROR_WRITE, error);
    self->ends->check(&self->job.encoding, self->job.container, &error);
    SPATE_TRY(status_of(call, self, SPATE_ERROR_ARGUMENT, error));
    SPATE_TRY(spate_partial_create(&self->partial, self->path, &call->error));
    self->writing.output = self->job.output = self->partial;
    return self->source ? open_companion(call, self) : SPATE_OK;
}

static void clear_further(gpointer each)
{
    g_free(((further_video *)each)->path);
}

/* Gives a handle, and whether the file can hold alpha. The source's path may be None. */
static PyObject *writer_open(PyObject *module, PyObject *arguments)
{
    CALL(call);
    const char *path = NULL, *source_path = NULL;
    int frames = 0, seconds = 0, pixel_width = 0, pixel_height = 0;
    double start = 0, duration = 0;
    PyObject *source = NULL, *keywords = NULL;
    video_encoding encoding;
    if (!PyArg_ParseTuple(arguments, "y(ii)(ii)(Odd)O", &path, &frames, &seconds, &pixel_width,
                          &pixel_height, &source, &start, &duration, &keywords) ||
        (source != Py_None && !PyArg_Parse(source, "y", &source_path)) ||
        !keywords_read(&call, &spate_encoding_schema, &encoding, keywords))
        return NULL;
    const file_type container = type_of_path(path);
    if (!file_is_video(container) || !file_is_writable(container))
        return PyErr_Format(PyExc_ValueError, "%s must end in " WRITABLE_VIDEOS, path);
    if (frames < 1 || seconds < 1)
        return PyErr_Format(PyExc_ValueError, "fps must be above 0");
    stream *self = stream_new(path);
    self->job.container = container, self->job.encoding = encoding;
    self->job.is_streamed = TRUE;
    /* Ticks are fine enough for frames that come with times of their own. */
    const int finer = spate_divide_up(10000, MIN(frames, 10000));
    self->job.ticks_per_second = frames * finer, self->job.per_seconds = 1;
    self->frame_ticks = (gint64)seconds * finer;
    self->pixel_width = pixel_width, self->pixel_height = pixel_height;
    self->writing = self->job;
    self->writing.input = self->source = g_strdup(source_path);
    self->writing.further = self->further = g_array_new(FALSE, FALSE, sizeof(further_video));
    g_array_set_clear_func(self->further, clear_further);
    self->writing.start = start, self->writing.duration = duration;
    PyObject *handle = call_hold(&call, HANDLE_NEW(stream, self, stream_free, NULL));
    if (!handle || !CALL_RUN(&call, start_writing(&call, self)))
        return NULL;
    return Py_BuildValue("Oi", handle, self->ends->holds_alpha(&encoding, container));
}

/* With no codec named, takes one that keeps the frames' depth. */
static bool keep_depth(stream *self, int bits)
{
    const file_type container = self->job.container;
    video_codec *codec = &self->writing.encoding.codec;
    *codec = self->job.encoding.codec;
    if (*codec || bits <= 8 || container == FILE_Y4M)
        return true;
    const bool is_webm = container == FILE_WEBM;
    if (bits > 10 && (is_webm || container == FILE_MP4))
        return RAISE(ValueError,
                     "the frame has %d bits, which this container would lose: a .mkv or .mov keeps "
                     "them, and codec=\"%s\" keeps 10",
                     bits, is_webm ? "vp9" : "hevc");
    *codec = bits <= 10              ? (is_webm ? CODEC_VP9 : CODEC_HEVC)
             : container == FILE_MKV ? CODEC_FFV1
                                     : CODEC_PNG;
    const video_encoding *asked = &self->job.encoding;
    if (bits > 10 && (asked->quality || asked->bitrate || asked->preset))
        return RAISE(
            ValueError,
            "the frame has %d bits, and the lossless codec that keeps them takes no quality, "
            "bitrate or preset: codec=\"hevc\" does, and keeps 10",
            bits);
    return true;
}

static spate_status write_next(py_call *call, stream *self, const spate_image *image, double time,
                               double duration)
{
    GError *error = NULL;
    self->pending = image;
    if (!self->writer) {
        self->result.needs.has_alpha =
            self->job.alpha == ALPHA_KEPT && spate_format_describe(image->format)->alpha &&
            self->ends->holds_alpha(&self->job.encoding, self->job.container);
        if (!open_reader(self, &error))
            return status_of(call, self, SPATE_ERROR_WRITE, error);
        self->writer = self->ends->writer_new(&self->writing, self->reader, &self->result);
    }
    GstBuffer *buffer = self->ends->reader_next(self->reader, &error);
    self->pending = NULL;
    if (buffer) {
        buffer->pts = (GstClockTime)llround(time * GST_SECOND);
        buffer->duration = (GstClockTime)llround(duration * GST_SECOND);
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_TIME);
        g_autoptr(GstSample) sample = gst_sample_new(buffer, self->caps, &segment, NULL);
        gst_buffer_unref(buffer);
        self->ends->writer_write(self->writer, sample, &error);
    }
    /* It starts again once it has that video, and gives its warnings then. */
    if (self->result.needs.further) {
        g_clear_error(&error);
        self->ends->writer_free(g_steal_pointer(&self->writer));
        g_ptr_array_set_size(self->warnings, 0);
    }
    return status_of(call, self, SPATE_ERROR_WRITE, error);
}

/* Gives -1; or the index of a further video that writer_add() must have before this first frame. */
static PyObject *writer_write(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *given = NULL;
    stream *self = NULL;
    double time = 0, duration = 0;
    int bits = 0;
    operand frame;
    if (!PyArg_ParseTuple(arguments, "O&OOidd", call_begin, &call, &handle, &given, &bits, &time,
                          &duration) ||
        !(self = HANDLE_GET(stream, handle)) ||
        !operand_take(&call, &frame, given, "frame", (reading){0}) ||
        !array_expect_memory(&frame.array, SPATE_MEMORY_HOST))
        return NULL;
    if (frame.batch_axes)
        return PyErr_Format(PyExc_ValueError, "frame must be one picture");
    if (!self->writer && !keep_depth(self, bits))
        return NULL;
    self->writing.alpha = self->job.alpha = frame.is_rgb16 ? ALPHA_REMOVED : ALPHA_KEPT;
    return CALL_RUN(&call, write_next(&call, self, &frame.view.image, time, duration)) &&
                   pass_on_warnings(self)
               ? PyLong_FromLong(self->result.needs.further - 1)
               : NULL;
}

/* Takes the file that the further video was filtered into, or None if it had no frame. The file
 * must last until the first frame is written. */
static PyObject *writer_add(PyObject *module, PyObject *arguments)
{
    PyObject *handle = NULL, *file = NULL;
    stream *self = NULL;
    const char *path = NULL;
    long long origin = 0;
    if (!PyArg_ParseTuple(arguments, "OOL", &handle, &file, &origin) ||
        !(self = HANDLE_GET(stream, handle)) || (file != Py_None && !PyArg_Parse(file, "y", &path)))
        return NULL;
    const further_video made = {self->result.needs.further - 1, g_strdup(path), origin};
    g_array_append_val(self->further, made);
    self->result.needs.further = 0;
    return Py_NewRef(Py_None);
}

static spate_status finish_writing(py_call *call, stream *self)
{
    GError *error = NULL;
    SPATE_REQUIRE(self->writer, &call->error, "%s: no frame was written", self->path);
    self->ends->writer_finish(self->writer, &error);
    self->ends->writer_free(g_steal_pointer(&self->writer));
    SPATE_TRY(status_of(call, self, SPATE_ERROR_WRITE, error));
    return spate_partial_publish(&self->partial, self->path, &call->error);
}

static PyObject *writer_finish(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    stream *self = NULL;
    int cuts_source = 0;
    if (!PyArg_ParseTuple(arguments, "Op", &handle, &cuts_source) ||
        !(self = HANDLE_GET(stream, handle)))
        return NULL;
    self->writing.ends_with_frames = cuts_source;
    return CALL_RUN(&call, finish_writing(&call, self)) && pass_on_warnings(self)
               ? Py_NewRef(Py_None)
               : NULL;
}

DEFINE_MODULE(_video, METHOD(reader_open), METHOD(reader_next), METHOD(writer_open),
              METHOD(writer_write), METHOD(writer_add), METHOD(writer_finish))
