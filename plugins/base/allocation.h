/* Which buffer pools an element offers upstream and uses downstream. */
#ifndef GST_SPATE_ALLOCATION_H
#define GST_SPATE_ALLOCATION_H

#include "device.h"

/* For video or arrays. `held` is how many buffers the element keeps while it takes the next. */
gboolean gst_spate_propose_pool(GstSpateDevice *device, GstQuery *query, guint held);

/* Whether all that is downstream takes buffers on the stream. */
gboolean gst_spate_stream_is_offered(const GstSpateDevice *device, GstQuery *query);

/* For video. Leaves a configured pool first in the query, and says if that is on the stream. */
gboolean gst_spate_decide_pool(GstSpateDevice *device, GstQuery *query, guint held,
                               gboolean *is_on_stream);

#endif
