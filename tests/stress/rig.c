#include "stress/rig.h"

#include <glib/gstdio.h>

#define SINK " ! fakesink name=sink"
#define QUEUE "queue max-size-buffers=1"
#define CAPS "capsfilter name=caps caps-change-mode=delayed"
#define VIDEO \
    "videotestsrc name=source pattern=pinwheel kt=1 background-color=0xff20c040 ! " CAPS " ! "
#define AUDIO "audiotestsrc name=source samplesperbuffer=256 ! " CAPS " ! "
#define FRAMES(format, width, height) \
    "video/x-raw, format=" #format ", width=" #width ", height=" #height ", framerate=25/1"
#define SOUNDS                                                                                     \
    {                                                                                              \
        "audio/x-raw, format=S16LE, rate=8000", "audio/x-raw, format=F32LE, rate=4000, channels=2" \
    }

const rig_kind rig_kinds[] = {
    {"sobel", VIDEO "spatesobel" SINK, {FRAMES(GRAY8, 32, 24), FRAMES(NV12, 47, 33)}},
    {"canny", VIDEO "spatecanny" SINK, {FRAMES(GRAY8, 32, 24), FRAMES(RGBA, 47, 33)}},
    {"levels", VIDEO "spatelevels" SINK, {FRAMES(GRAY8, 32, 24), FRAMES(I420, 47, 33)}},
    {"key", VIDEO "spatechromakey" SINK, {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)}},
    {"backdrop",
     VIDEO "tee name=tee ! " QUEUE " ! spatechromakey name=key" SINK " tee. ! " QUEUE
           " ! spateconvert size=20x30 ! key.background key.matte ! " QUEUE
           " ! fakesink async=false",
     {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)},
     .fixed = "frame-delay size crop-left crop-right crop-top crop-bottom"},
    {"filters",
     VIDEO "spateblur ! spatemorph ! spatethreshold" SINK,
     {FRAMES(RGBA, 32, 24), FRAMES(YUY2, 47, 33)},
     .fixed = "box median size offset weights"},
    {"fuse",
     VIDEO "spatefuse chain=\"spateblur sigma=0.8 ! spatesobel ! spatemorph ! spatethreshold "
           "level=90\"" SINK,
     {FRAMES(RGBA, 32, 24), FRAMES(YUY2, 47, 33)},
     .fixed = "box median size offset weights"},
    {"kernel", VIDEO "spatekernel source=a.c" SINK, {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)}},
    {"convert",
     VIDEO "spateconvert size=40x30 mode=fit" SINK,
     {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)},
     .fixed = "pad-left pad-top pad-right pad-bottom matrix"},
    {"warp", VIDEO "spatewarp rotate=10" SINK, {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)}},
    {"math",
     VIDEO "spatemath expr=r[1,0]*gain,g,sin(t) values=gain=2" SINK,
     {FRAMES(GRAY8, 32, 24), FRAMES(NV12, 47, 33)}},
    /* Frames held back in one branch of a tee could stall the other. */
    {"mix",
     VIDEO "tee name=tee ! " QUEUE " ! spatemix name=mix" SINK " tee. ! " QUEUE
           " ! spatesobel ! mix.",
     {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)},
     .fixed = "frame-delay"},
    {"difference",
     VIDEO "tee name=tee ! " QUEUE " ! spatemath name=math expr=abs(r-r2)" SINK " tee. ! " QUEUE
           " ! spatesobel ! math.sink_1",
     {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)},
     .fixed = "frame-delay"},
    {"composite",
     VIDEO "tee name=tee ! " QUEUE " ! spatecomposite name=mix sink_1::width=9 sink_1::xpos=3" SINK
           " tee. ! " QUEUE " ! mix.",
     {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)}},
    {"tensor",
     VIDEO "spatetensor size=8x8 batch-size=2" SINK,
     {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)},
     .fixed = "regions crop-left crop-right crop-top crop-bottom"},
    {"j2k",
     VIDEO "spatej2kenc" SINK,
     {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)},
     .fixed = "profile"},
    {"chain",
     VIDEO "spatelevels ! spatehistogram ! spatecolormap ! spatesobel" SINK,
     {FRAMES(GRAY8, 32, 24), FRAMES(NV12, 47, 33)},
     .fixed = "bins"},
    {"blend",
     VIDEO "spatepoisson source=a.png" SINK,
     {FRAMES(GRAY8, 32, 24), FRAMES(RGBA, 47, 33)}},
    {"spmv", VIDEO "spatespmv matrix=a.mtx" SINK, {FRAMES(GRAY8, 32, 24), FRAMES(RGB, 24, 32)}},
    {"heat", VIDEO "spateheat" SINK, {FRAMES(GRAY8, 8, 8), FRAMES(RGBA, 47, 33)}},
    {"camera",
     VIDEO "spatendvi red=red nir=blue ! spatecolormap" SINK,
     {FRAMES(RGB, 32, 24), FRAMES(I420, 47, 33)},
     .fixed = "index mask-clouds"},
    {"mandelbrot",
     "spatemandelbrotsrc name=source iterations=32 zoom-speed=0.001 ! " CAPS SINK,
     {FRAMES(RGBA, 32, 24), FRAMES(NV12, 47, 33)}},
    {"bubbles",
     "spateftmsrc name=source grid=16x32 duration=80000 ! " CAPS SINK,
     {FRAMES(RGBA, 16, 32), FRAMES(NV12, 47, 33)}},
    {"waterfall",
     AUDIO "spatespectrum fft=64 ! spatewaterfall ! video/x-raw, width=32, height=8" SINK, SOUNDS,
     .fixed = "stokes"},
    {"audio", AUDIO "spateaudiospectrum" SINK, SOUNDS},
    {"recording",
     "spatesignalsrc name=source location=/dev/zero sample-format=cu8 rate=8000"
     " ! spatespectrum fft=16 ! spatespectrumsink name=sink location=a.npy",
     .fixed = "fft stokes scaling hold kurtosis"},
    {"raster",
     "spaterastersrc name=source location=a.vrt ! spatendvi red=1 nir=2"
     " ! spaterastersink name=sink location=a.tif",
     .ends = TRUE, .fixed = "index"},
    {0},
};

/* The tracer itself leaks, so LeakSanitizer takes its place. */
#define USES_TRACER (!SANITIZED)

static char *folder;

void rigs_begin(void)
{
    if (USES_TRACER)
        g_setenv("GST_TRACERS", "leaks", TRUE);
    gst_init(NULL, NULL);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autolist(GstTracer) tracers = gst_tracing_get_active_tracers();
    cr_assert(tracers || !USES_TRACER, "GStreamer has no leak tracer");
    cr_assert((folder = g_dir_make_tmp("spate-XXXXXX", NULL)) && g_chdir(folder) == 0);
    cr_assert(g_file_set_contents(
        "a.mtx", "%%MatrixMarket matrix coordinate real general\n768 768 1\n1 2 3\n", -1, NULL));
    cr_assert(g_file_set_contents("a.vrt",
                                  "<VRTDataset rasterXSize='40' rasterYSize='600'>"
                                  "<VRTRasterBand dataType='UInt16'/>"
                                  "<VRTRasterBand dataType='UInt16'/></VRTDataset>",
                                  -1, NULL));
    cr_assert(
        g_file_set_contents("a.c",
                            "void kernel(int width, int height, const float in[height][width][3],\n"
                            "            float out[height][width][3], double *sum) {\n"
                            "    double total = 0;\n"
                            "#pragma omp parallel for reduction(+ : total)\n"
                            "    for (int y = 0; y < height; y++)\n"
                            "        { total += in[y][0][0]; out[y][0][1] = 1; }\n"
                            "    *sum = total; }",
                            -1, NULL));
    gsize size = 0;
    /* 8 by 8 and grey. */
    g_autofree guchar *png = g_base64_decode("iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAAEElEQ"
                                             "VR42mNsYIAAJgaKGAAmCACQtTEKkQAAAABJRU5ErkJggg==",
                                             &size);
    cr_assert(g_file_set_contents("a.png", (char *)png, (gssize)size, NULL));
}

void rigs_end(void)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        cr_expect(g_str_has_prefix(name, "a."), "%s was left behind", name);
        g_remove(name);
    }
    g_rmdir(folder);
}

void rigs_check_leaks(void)
{
    if (USES_TRACER)
        gst_deinit();
}

int scaled_by(int count, int divisor)
{
    return g_strcmp0(g_getenv("SPATE_TEST_FULL"), "1") == 0 ? count : MAX(count / divisor, 1);
}

int scaled(int count)
{
    return scaled_by(count, 20);
}

gboolean rig_is_wanted(const rig_kind *kind)
{
    const char *names = g_getenv("SPATE_TEST_RIGS");
    return !names || strstr(names, kind->name);
}

static void note_error(rig *self, const char *error)
{
    if (!self->error)
        self->error = g_strdup(error);
    g_cond_signal(&self->changed);
}

/* GStreamer's capsfilter refuses events while it stops, and the source takes that for a failure. */
static gboolean is_capsfilters_fault(const rig *self, const GError *error)
{
    return self->is_stopping && *self->kind->caps &&
           g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED);
}

static GstBusSyncReply on_message(GstBus *bus, GstMessage *message, gpointer data)
{
    rig *self = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&self->lock);
    g_autoptr(GError) error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
        gst_message_parse_error(message, &error, NULL);
        if (!is_capsfilters_fault(self, error))
            note_error(self, error->message);
    } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS) {
        self->has_ended = TRUE;
        g_cond_signal(&self->changed);
    }
    gst_message_unref(message);
    return GST_BUS_DROP;
}

/* GStreamer itself warns, and so fails the test, if events come in the wrong order. */
static GstPadProbeReturn on_data(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    rig *self = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&self->lock);
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        const GstClockTime time = GST_BUFFER_PTS(info->data);
        if (!gst_pad_has_current_caps(pad) || !GST_CLOCK_TIME_IS_VALID(time))
            note_error(self, "a buffer has no caps or no time");
        if (!GST_CLOCK_TIME_IS_VALID(self->first_time))
            self->first_time = time;
        if (++self->frames == self->wanted)
            g_cond_signal(&self->changed);
        return GST_PAD_PROBE_OK;
    }
    const GstEventType type = GST_EVENT_TYPE(info->data);
    self->new_caps += type == GST_EVENT_CAPS;
    if (type == GST_EVENT_FLUSH_STOP)
        self->first_time = GST_CLOCK_TIME_NONE;
    if (type == GST_EVENT_SEGMENT && self->seek && !GST_CLOCK_TIME_IS_VALID(self->first_time) &&
        gst_event_get_seqnum(info->data) != self->seek)
        note_error(self, "a segment lacks its seek's sequence number");
    return GST_PAD_PROBE_OK;
}

rig *rig_new(int number)
{
    rig *self = g_new0(rig, 1);
    self->kind = &rig_kinds[number];
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    g_autoptr(GError) error = NULL;
    self->pipeline = gst_parse_launch(self->kind->description, &error);
    cr_assert_null(error, "%s", error ? error->message : "");
    g_autoptr(GstBus) bus = gst_element_get_bus(self->pipeline);
    gst_bus_set_sync_handler(bus, on_message, self, NULL);

    self->ours = g_ptr_array_new();
    for (GList *each = GST_BIN_CHILDREN(self->pipeline); each; each = each->next) {
        GstElement *element = each->data;
        if (GST_IS_BIN(element)) /* spatefuse */
            for (GList *inner = GST_BIN_CHILDREN(GST_BIN_CHILDREN(element)->data); inner;
                 inner = inner->next)
                g_ptr_array_add(self->ours, inner->data);
        else if (g_str_has_prefix(G_OBJECT_TYPE_NAME(element), "GstSpate"))
            g_ptr_array_add(self->ours, element);
        if (g_str_equal(GST_OBJECT_NAME(element), "source"))
            self->source = element;
    }
    /* GstBin loses a change of state, now and then, if one that waits for a frame is under way. */
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(self->pipeline), "sink");
    g_object_set(sink, "async", FALSE, NULL);
    gst_pad_add_probe(sink->sinkpads->data,
                      GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH, on_data,
                      self, NULL);
    rig_set(self, "backend", test_backend() == SPATE_BACKEND_CUDA ? "cuda" : "cpu");
    if (*self->kind->caps)
        rig_set_caps(self, *self->kind->caps);
    return self;
}

void rig_free(rig *self)
{
    g_autofree char *error = rig_take_error(self);
    cr_expect_null(error, "%s: %s", self->kind->name, error);
    gst_object_unref(self->pipeline);
    g_ptr_array_unref(self->ours);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    g_free(self);
}

gboolean rig_try_state(rig *self, GstState state)
{
    g_mutex_lock(&self->lock);
    self->is_stopping = state <= GST_STATE_READY;
    g_mutex_unlock(&self->lock);
    const gboolean changed =
        gst_element_set_state(self->pipeline, state) == GST_STATE_CHANGE_SUCCESS;
    if (self->is_stopping)
        self->has_ended = FALSE;
    return changed;
}

gboolean rig_try(rig *self, int frames)
{
    g_mutex_lock(&self->lock);
    self->wanted = self->frames + (guint64)frames;
    while (!self->error && self->frames < self->wanted) {
        const gboolean restarts = self->has_ended;
        if (restarts && !self->kind->ends)
            note_error(self, "the stream ended");
        g_mutex_unlock(&self->lock);
        if (restarts)
            rig_set_state(self, GST_STATE_READY);
        const gboolean plays = rig_try_state(self, GST_STATE_PLAYING);
        g_mutex_lock(&self->lock);
        if (!plays)
            note_error(self, "it does not play, and the bus has no reason");
        while (!self->error && !self->has_ended && self->frames < self->wanted)
            g_cond_wait(&self->changed, &self->lock);
    }
    const gboolean works = !self->error;
    g_mutex_unlock(&self->lock);
    return works;
}

void rig_play(rig *self, int frames)
{
    const gboolean works = rig_try(self, frames);
    cr_assert(works, "%s: %s", self->kind->name, self->error);
}

void rig_set_state(rig *self, GstState state)
{
    const gboolean changed = rig_try_state(self, state);
    cr_assert(changed, "%s: %s", self->kind->name, self->error);
}

char *rig_take_error(rig *self)
{
    rig_set_state(self, GST_STATE_NULL);
    return g_steal_pointer(&self->error);
}

int rig_set(rig *self, const char *property, const char *value)
{
    int count = 0;
    for (guint i = 0; i < self->ours->len; i++) {
        GObject *element = self->ours->pdata[i];
        count += g_object_class_find_property(G_OBJECT_GET_CLASS(element), property) != NULL;
        gst_util_set_object_arg(element, property, value);
    }
    return count;
}

void rig_set_caps(rig *self, const char *caps)
{
    g_autoptr(GstElement) filter = gst_bin_get_by_name(GST_BIN(self->pipeline), "caps");
    gst_util_set_object_arg(G_OBJECT(filter), "caps", caps);
}
