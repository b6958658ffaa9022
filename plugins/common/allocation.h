/* Which buffer pools an element offers upstream and uses downstream. */
#ifndef GST_SPATE_ALLOCATION_H
#define GST_SPATE_ALLOCATION_H

#include "device.h"

/* `held` is how many buffers the element keeps while it takes the next. */
gboolean gst_spate_propose_pool(GstSpateDevice *device, GstQuery *query, guint held);

/* Leaves a configured pool first in the query. */
gboolean gst_spate_decide_pool(GstSpateDevice *device, GstQuery *query, guint held);

#endif
