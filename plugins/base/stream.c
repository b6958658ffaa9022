#include "stream.h"

#include "core/context.h"
#include "cuda_interop.h"

G_DEFINE_TYPE(GstSpateStream, gst_spate_stream, G_TYPE_OBJECT)

static void free_weak_ref(gpointer ref)
{
    g_weak_ref_clear(ref);
    g_free(ref);
}

static spate_status stream_new(GstSpateStream **stream, GstObject *cuda, spate_error *error)
{
    g_autoptr(GstSpateStream) self = g_object_new(gst_spate_stream_get_type(), NULL);
    self->cuda = gst_object_ref(cuda);
    spate_context_params params = spate_context_defaults();
    params.backend = SPATE_BACKEND_CUDA;
    params.cuda_context = gst_spate_cuda_handle(cuda);
    SPATE_TRY(spate_context_create(&self->context, &params, error));

    GWeakRef *ref = g_new(GWeakRef, 1);
    g_weak_ref_init(ref, self);
    g_object_set_data_full(G_OBJECT(cuda), "spate-stream", ref, free_weak_ref);
    *stream = g_steal_pointer(&self);
    return SPATE_OK;
}

spate_status gst_spate_stream_get(GstSpateStream **stream, GstObject *cuda, spate_error *error)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    GWeakRef *ref = g_object_get_data(G_OBJECT(cuda), "spate-stream");
    *stream = ref ? g_weak_ref_get(ref) : NULL;
    const spate_status status = *stream ? SPATE_OK : stream_new(stream, cuda, error);
    g_mutex_unlock(&lock);
    return status;
}

gsize gst_spate_stream_ticket(GstSpateStream *self)
{
    return __atomic_add_fetch(&self->queued, 1, __ATOMIC_SEQ_CST);
}

static gboolean succeeded(GstSpateStream *self, spate_status status, const spate_error *error)
{
    if (status != SPATE_OK)
        GST_ERROR_OBJECT(self->cuda, "%s", error->message);
    return status == SPATE_OK;
}

/* Our context has no queue, so even an empty call ends by waiting for the stream. */
static spate_status synchronize(GstSpateStream *self, spate_error *error)
{
    spate_context *context = self->context;
    const gsize queued = __atomic_load_n(&self->queued, __ATOMIC_SEQ_CST);
    SPATE_TRY(context->backend.begin(context, NULL, 0, error));
    SPATE_TRY(context->backend.end(context, SPATE_OK, error));
    self->finished = queued;
    return SPATE_OK;
}

gboolean gst_spate_stream_wait(GstSpateStream *self, gsize ticket)
{
    spate_error error;
    g_mutex_lock(&self->lock);
    const spate_status status = ticket > self->finished ? synchronize(self, &error) : SPATE_OK;
    g_mutex_unlock(&self->lock);
    return succeeded(self, status, &error);
}

gboolean gst_spate_stream_copy(GstSpateStream *self, void *to, spate_memory to_memory,
                               const void *from, spate_memory from_memory, gsize size)
{
    const gsize piece = 1 << 30;
    spate_error error;
    spate_status status = SPATE_OK;
    g_mutex_lock(&self->lock);
    for (gsize done = 0; done < size && status == SPATE_OK; done += piece)
        status =
            spate_copy(self->context, (guint8 *)to + done, to_memory, (const guint8 *)from + done,
                       from_memory, MIN(piece, size - done), &error);
    g_mutex_unlock(&self->lock);
    return succeeded(self, status, &error);
}

static void finalize(GObject *object)
{
    GstSpateStream *self = GST_SPATE_STREAM(object);
    spate_context_destroy(self->context);
    gst_object_unref(self->cuda);
    g_mutex_clear(&self->lock);
    G_OBJECT_CLASS(gst_spate_stream_parent_class)->finalize(object);
}

static void gst_spate_stream_class_init(GstSpateStreamClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
}

static void gst_spate_stream_init(GstSpateStream *self)
{
    g_mutex_init(&self->lock);
}
