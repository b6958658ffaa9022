#include <glib/gstdio.h>

#include "plugins/harness.h"

TestSuite(spectrum_element, .init = start_gstreamer);

enum {
    PACKET = 250, /* samples, and a millisecond */
};

typedef struct socket_run {
    int packets, drop_every;
    double jitter, stall, drift;
} socket_run;

/* Stamps packets with their arrival, as udpsrc does. Returns the samples reported lost. */
static guint64 reported_loss(socket_run run)
{
    GstHarness *harness = gst_harness_new("spatespectrum");
    g_object_set(harness->element, "backend", test_backend(), NULL);
    gst_harness_set_src_caps_str(harness, "application/x-spate-samples,format=cs8,rate=250000");
    gst_harness_set_drop_buffers(harness, TRUE);
    g_autoptr(watched_bus) bus = watch_bus(harness);
    uint32_t seed = 1;
    double arrival = 0;
    for (int i = 0; i < run.packets; i++) {
        if (run.drop_every && i % run.drop_every == run.drop_every - 1)
            continue;
        const double delay = i % 700 == 300 ? run.stall : run.jitter * random_below(&seed, 10) / 10;
        arrival = fmax(arrival, i * 1e-3 * (1 + run.drift) + delay);
        GstBuffer *packet = gst_buffer_new_wrapped(g_malloc0_n(PACKET, 2), (gsize)2 * PACKET);
        GST_BUFFER_PTS(packet) = (GstClockTime)(arrival * GST_SECOND);
        cr_assert_eq(gst_harness_push(harness, packet), GST_FLOW_OK);
    }
    gst_harness_push_event(harness, gst_event_new_eos());

    guint64 lost = 0;
    for (GstMessage *message; (message = gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING));) {
        g_autoptr(GError) warning = NULL;
        gst_message_parse_warning(message, &warning, NULL);
        lost = g_ascii_strtoull(strstr(warning->message, "and ") + strlen("and "), NULL, 10);
        gst_message_unref(message);
    }
    gst_harness_teardown(harness);
    return lost;
}

Test(spectrum_element, a_socket_that_drops_a_few_packets_is_reported)
{
    const guint64 lost = reported_loss((socket_run){2100, 20, .jitter = 2e-3}) / PACKET;
    cr_assert(lost >= 95 && lost <= 105, "%d of 105 packets", (int)lost);
    cr_assert_geq(reported_loss((socket_run){2100, 200}) / PACKET, 5);
}

Test(spectrum_element, delays_and_a_drifting_clock_are_no_loss)
{
    cr_assert_eq(reported_loss((socket_run){2100, .jitter = 4e-3, .stall = 0.15}), 0);
    cr_assert_eq(reported_loss((socket_run){60000, .drift = 150e-6}), 0);
}

/* Spectra between elements */

enum {
    SPECTRA = 6,
    INSTANTS = 4096,                        /* in a spectrum */
    MAP_ON_STREAM = GST_MAP_FLAG_LAST << 7, /* as in plugins/base/memory.h */
};

#define SPECTROMETER \
    "spatespectrum name=spectrum BACKEND fft=64 overlap=0 integrate=1 stokes=true kurtosis=3"

static GstMemoryMapFunction map_device;
static int host_maps;

static gpointer count_host_maps(GstMemory *memory, gsize size, GstMapFlags flags)
{
    host_maps += !(flags & (GstMapFlags)MAP_ON_STREAM);
    return map_device(memory, size, flags);
}

static gboolean is_on_device(GstBuffer *buffer)
{
    return gst_memory_is_type(gst_buffer_peek_memory(buffer, 0), "spate.device");
}

static GstPadProbeReturn keep_buffer(GstPad *pad, GstPadProbeInfo *info, gpointer kept)
{
    GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    GstAllocator *allocator = gst_buffer_peek_memory(buffer, 0)->allocator;
    if (is_on_device(buffer) && allocator->mem_map != count_host_maps) {
        map_device = allocator->mem_map;
        allocator->mem_map = count_host_maps;
    }
    gst_buffer_list_add(kept, gst_buffer_ref(buffer));
    return GST_PAD_PROBE_OK;
}

static GstBufferList *watch_output(GstHarness *harness, const char *name)
{
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(harness->element), name);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "src");
    GstBufferList *kept = gst_buffer_list_new();
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, keep_buffer, kept, NULL);
    return kept;
}

/* Two channels of noise, each with a carrier that kurtosis flags, and with a few NaNs. A buffer
 * holds one and a half spectra. */
static void push_signal(GstHarness *harness)
{
    gst_harness_set_src_caps_str(harness,
                                 "application/x-spate-samples,format=rf32,channels=2,rate=4096");
    uint32_t seed = 1;
    for (int i = 0; i < SPECTRA * 2 / 3; i++) {
        const gsize count = (gsize)3 * INSTANTS;
        float *samples = g_new(float, count);
        for (gsize n = 0; n < count; n++)
            samples[n] = (float)random_below(&seed, 201) / 100 - 1 + (n % 8 < 4 ? 1.0f : -1.0f);
        for (gsize n = 0; n < (gsize)i * 500; n += 201)
            samples[n] = NAN;
        cr_assert_eq(
            gst_harness_push(harness, gst_buffer_new_wrapped(samples, count * sizeof(float))),
            GST_FLOW_OK);
    }
    gst_harness_push_event(harness, gst_event_new_eos());
}

Test(spectrum_element, spectra_and_their_pictures_stay_on_the_device)
{
    static const char *const painters[] = {"spatewaterfall", "spatecolormap"};
    for (size_t i = 0; i < G_N_ELEMENTS(painters); i++) {
        g_autofree char *description = g_strdup_printf(
            SPECTROMETER " ! %s name=painter BACKEND ! spatesobel BACKEND", painters[i]);
        GstHarness *harness = harness_new(description);
        g_autoptr(GstBufferList) spectra = watch_output(harness, "spectrum");
        g_autoptr(GstBufferList) pictures = watch_output(harness, "painter");
        push_signal(harness);
        cr_assert_eq(gst_harness_buffers_received(harness), SPECTRA);
        for (guint n = 0; n < SPECTRA; n++) {
            const gboolean on_gpu = test_backend() == SPATE_BACKEND_CUDA;
            cr_assert_eq(is_on_device(gst_buffer_list_get(spectra, n)), on_gpu);
            cr_assert_eq(is_on_device(gst_buffer_list_get(pictures, n)), on_gpu);
        }
        cr_assert_eq(host_maps, 0);
        gst_harness_teardown(harness);
    }
}

/* The cells of the CSV that spatespectrumsink makes of the spectra that went to `consumer`. */
static GStrv table_of_spectra_for(const char *consumer, gboolean on_device)
{
    g_autofree char *description = g_strconcat(SPECTROMETER " ! ", consumer, NULL);
    GstHarness *harness = harness_new(description);
    g_autoptr(GstBufferList) spectra = watch_output(harness, "spectrum");
    push_signal(harness);
    cr_assert_eq(is_on_device(gst_buffer_list_get(spectra, 0)), on_device);

    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "out.csv", NULL);
    g_autoptr(GstElement) element = gst_object_ref_sink(
        gst_element_factory_make_full("spatespectrumsink", "location", path, NULL));
    GstHarness *sink = gst_harness_new_with_element(element, "sink", NULL);
    gst_harness_set_src_caps_str(
        sink, "application/x-spate-array,type=float32,bands=1,width=33,height=4,framerate=0/1");
    for (guint n = 0; n < SPECTRA; n++)
        cr_assert_eq(gst_harness_push(sink, gst_buffer_ref(gst_buffer_list_get(spectra, n))),
                     GST_FLOW_OK);
    gst_harness_push_event(sink, gst_event_new_eos());
    gst_harness_teardown(sink);
    gst_harness_teardown(harness);

    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL));
    g_remove(path);
    g_rmdir(folder);
    return g_strsplit_set(text, ",\n", 0);
}

Test(spectrum_element, counts_and_flags_follow_a_spectrum_off_the_device)
{
    g_auto(GStrv) host = table_of_spectra_for("identity", FALSE);
    g_auto(GStrv) device =
        table_of_spectra_for("spatecolormap BACKEND", test_backend() == SPATE_BACKEND_CUDA);
    cr_assert_eq(g_strv_length(host), 9 * 34 + 1);
    cr_assert_eq(g_strv_length(device), g_strv_length(host));
    cr_assert_str_eq(host[9 * (1 + 16) + 8], "1", "the carrier is flagged for %s of the time",
                     host[9 * (1 + 16) + 8]);
    for (int i = 0; host[i]; i++) {
        const double wanted = g_ascii_strtod(host[i], NULL);
        cr_assert_leq(fabs(g_ascii_strtod(device[i], NULL) - wanted), 1e-5 * fabs(wanted) + 1e-12,
                      "cell %d", i);
    }
}
