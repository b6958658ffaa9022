/* How a stream can end, other than well and with an EOS. A sink must know, to keep or drop its
 * file.
 */
#ifndef GST_SPATE_SIGNAL_ENDINGS_H
#define GST_SPATE_SIGNAL_ENDINGS_H

#include <gst/gst.h>
#include <spate/core.h>

/* Posts the error, and tells downstream that the EOS which may follow ends no whole result. */
void gst_spate_fail_stream(GstPad *source, const spate_error *error);
gboolean gst_spate_event_is_failure(GstEvent *event);

/* Tells downstream that time has passed for which no spectra will come. */
void gst_spate_break_stream(GstPad *source);
gboolean gst_spate_event_is_break(GstEvent *event);

/* Sinks stop first, so a spectrometer that is stopped can no longer push. A query still passes, and
 * takes them the last spectra of a capture, or NULL if the stream is no capture. */
void gst_spate_send_stop(GstPad *source, GstBufferList *last_spectra);
gboolean gst_spate_parse_stop(GstQuery *query, GstBufferList **last_spectra);

#endif
