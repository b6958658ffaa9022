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
