#include "events.h"

#define FAILURE "spate-failure"
#define BREAK "spate-break"
#define STOP "spate-stop"

void gst_spate_fail_stream(GstPad *source)
{
    gst_pad_push_event(source, gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM,
                                                    gst_structure_new_empty(FAILURE)));
}

gboolean gst_spate_event_is_failure(GstEvent *event)
{
    return gst_event_has_name(event, FAILURE);
}

void gst_spate_break_stream(GstPad *source)
{
    gst_pad_push_event(
        source, gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty(BREAK)));
}

gboolean gst_spate_event_is_break(GstEvent *event)
{
    return gst_event_has_name(event, BREAK);
}

void gst_spate_send_stop(GstPad *source, GstBufferList *last_spectra)
{
    g_autoptr(GstQuery) query = gst_query_new_custom(
        GST_QUERY_CUSTOM,
        gst_structure_new(STOP, "last-spectra", GST_TYPE_BUFFER_LIST, last_spectra, NULL));
    gst_pad_peer_query(source, query);
}

gboolean gst_spate_parse_stop(GstQuery *query, GstBufferList **last_spectra)
{
    const GstStructure *fields = gst_query_get_structure(query);
    if (!fields || !gst_structure_has_name(fields, STOP))
        return FALSE;
    *last_spectra = g_value_get_boxed(gst_structure_get_value(fields, "last-spectra"));
    return TRUE;
}
