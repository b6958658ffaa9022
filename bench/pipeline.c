/* Times a whole pipeline, which it plays to its end.
 *
 *     bench-pipeline pace DESCRIPTION      prints the seconds for each frame that reaches any sink
 *     bench-pipeline latency DESCRIPTION   prints the median and the 99th percentile of the seconds
 *                                          from the element called "timed" to the sink */
#include <gst/gst.h>

#include "timing.h"

/* Starting and ending are left out, as this share of the frames at each end. */
#define MARGIN 0.1

static GArray *entries, *arrivals;
G_LOCK_DEFINE_STATIC(times);

static GstPadProbeReturn note_time(GstPad *pad, GstPadProbeInfo *info, gpointer times)
{
    G_LOCK(times);
    g_array_append_vals(times, &(double){seconds_now()}, 1);
    G_UNLOCK(times);
    return GST_PAD_PROBE_OK;
}

static void watch(GstElement *element, GArray *times)
{
    gst_pad_add_probe(element->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, note_time, times, NULL);
}

static GError *play(GstElement *pipeline)
{
    for (GList *each = GST_BIN_CHILDREN(pipeline); each; each = each->next)
        if (GST_OBJECT_FLAG_IS_SET(each->data, GST_ELEMENT_FLAG_SINK))
            watch(each->data, arrivals);
        else if (g_str_equal(GST_OBJECT_NAME(each->data), "timed"))
            watch(each->data, entries);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    GstMessage *end = gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE,
                                                 GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
    GError *error = NULL;
    if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
        gst_message_parse_error(end, &error, NULL);
    return error;
}

int main(int argc, char **argv)
{
    gst_init(&argc, &argv);
    entries = g_array_new(FALSE, FALSE, sizeof(double));
    arrivals = g_array_new(FALSE, FALSE, sizeof(double));
    GError *error = NULL;
    GstElement *pipeline = gst_parse_launch(argc == 3 ? argv[2] : "", &error);
    if (error || (error = play(pipeline))) {
        fprintf(stderr, "bench-pipeline: %s\n", error->message);
        return EXIT_FAILURE;
    }

    const guint first = (guint)(MARGIN * arrivals->len), count = arrivals->len - 2 * first;
    double *times = &g_array_index(arrivals, double, first);
    if (g_str_equal(argv[1], "pace")) {
        printf("%.9g\n", (times[count - 1] - times[0]) / (count - 1));
    } else if (entries->len == arrivals->len) {
        for (guint i = 0; i < count; i++)
            times[i] -= g_array_index(entries, double, first + i);
        qsort(times, count, sizeof(*times), compare_doubles);
        printf("%.9g %.9g\n", times[count / 2], times[count * 99 / 100]);
    } else {
        fprintf(stderr, "bench-pipeline: %u frames in, and %u out\n", entries->len, arrivals->len);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
