/* Events and a query that tell spatespectrumsink how a stream ended, so that it knows whether to
 * keep its file. */
#ifndef GST_SPATE_SIGNAL_EVENTS_H
#define GST_SPATE_SIGNAL_EVENTS_H

#include <gst/gst.h>

/* Tells downstream that the result is incomplete even if an EOS follows. */
void gst_spate_fail_stream(GstPad *source);
gboolean gst_spate_event_is_failure(GstEvent *event);

/* Tells downstream that time has passed for which no spectra will come. */
void gst_spate_break_stream(GstPad *source);
gboolean gst_spate_event_is_break(GstEvent *event);

/* Sends sinks the last spectra of a capture, or NULL if the stream is not a capture. It is a query
 * because sinks stop first, after which buffers and events no longer reach them. */
void gst_spate_send_stop(GstPad *source, GstBufferList *last_spectra);
gboolean gst_spate_parse_stop(GstQuery *query, GstBufferList **last_spectra);

#endif
