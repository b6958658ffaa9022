/* The CUDA stream on which all of Spate's elements in one CUDA context queue their work. The order
 * of the stream is all that one of them needs before it reads what another wrote. */
#ifndef GST_SPATE_STREAM_H
#define GST_SPATE_STREAM_H

#include "common.h"

G_DECLARE_FINAL_TYPE(GstSpateStream, gst_spate_stream, GST_SPATE, STREAM, GObject)

struct _GstSpateStream {
    GObject parent;
    GstObject *cuda;        /* the GstCudaContext */
    spate_context *context; /* owns the stream; only spate_alloc() and spate_free() need no lock */
    GMutex lock;
    gsize queued, finished; /* tickets */
};

/* Gives a reference to the context's stream, which is made if there is none. */
spate_status gst_spate_stream_get(GstSpateStream **stream, GstObject *cuda, spate_error *error);

/* A ticket stands for all that has been queued so far. */
gsize gst_spate_stream_ticket(GstSpateStream *self);
gboolean gst_spate_stream_wait(GstSpateStream *self, gsize ticket);

/* After all that has been queued. It returns with the copy complete. */
gboolean gst_spate_stream_copy(GstSpateStream *self, void *to, spate_memory to_memory,
                               const void *from, spate_memory from_memory, gsize size);

#endif
