#include "cuda_interop.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

static gpointer load_library(gpointer unused)
{
    if (!gst_cuda_load_library())
        return GINT_TO_POINTER(FALSE);
    gst_cuda_memory_init_once();
    return GINT_TO_POINTER(TRUE);
}

gboolean gst_spate_cuda_ensure(GstElement *element, gint device_id, GstObject **cuda)
{
    /* GStreamer 1.22's loader has no lock, and a second load clears entries that are in use. */
    static GOnce loaded = G_ONCE_INIT;
    return g_once(&loaded, load_library, NULL) &&
           gst_cuda_ensure_element_context(element, device_id, (GstCudaContext **)cuda);
}

void gst_spate_cuda_receive(GstElement *element, GstContext *offer, gint device_id,
                            GstObject **cuda)
{
    gst_cuda_handle_set_context(element, offer, device_id, (GstCudaContext **)cuda);
}

gboolean gst_spate_cuda_answer(GstElement *element, GstQuery *query, GstObject *cuda)
{
    return gst_cuda_handle_context_query(element, query, GST_CUDA_CONTEXT_CAST(cuda));
}

gpointer gst_spate_cuda_handle(GstObject *cuda)
{
    return gst_cuda_context_get_handle(GST_CUDA_CONTEXT_CAST(cuda));
}

GstObject *gst_spate_cuda_of_buffer(GstBuffer *buffer)
{
    if (gst_buffer_n_memory(buffer) != 1)
        return NULL;
    GstMemory *memory = gst_buffer_peek_memory(buffer, 0);
    return gst_is_cuda_memory(memory) ? GST_OBJECT(GST_CUDA_MEMORY_CAST(memory)->context) : NULL;
}

GstObject *gst_spate_cuda_of_pool(GstBufferPool *pool)
{
    return GST_IS_CUDA_BUFFER_POOL(pool) ? GST_OBJECT(GST_CUDA_BUFFER_POOL(pool)->context) : NULL;
}

GstBufferPool *gst_spate_cuda_pool_new(GstObject *cuda)
{
    return gst_cuda_buffer_pool_new(GST_CUDA_CONTEXT_CAST(cuda));
}

/* Before 1.24.4 the V plane of an odd-height I420 frame starts in the middle of a row, in padding
 * that is lost when the frame is mapped to the host. */
static void work_around_v_offset(GstBuffer *buffer)
{
    GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (!meta || meta->format != GST_VIDEO_FORMAT_I420 || meta->height % 2 == 0)
        return;
    const gsize rows = (meta->height + 1) / 2;
    const gsize offset = meta->offset[1] + rows * (gsize)meta->stride[1];
    if (meta->offset[2] < offset &&
        offset + rows * (gsize)meta->stride[2] <= gst_buffer_get_size(buffer))
        meta->offset[2] = offset;
}

gboolean gst_spate_cuda_map(GstVideoFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                            GstMapFlags flags)
{
    if (flags & GST_MAP_WRITE)
        work_around_v_offset(buffer);
    if (!gst_video_frame_map(frame, info, buffer, flags | GST_MAP_CUDA))
        return FALSE;
#if GST_CHECK_VERSION(1, 24, 0)
    /* Waits for an input's writer. Mapping an output marked it too, so this also waits for
     * whoever last read it on its stream. Memory on our own stream is never marked. */
    gst_cuda_memory_sync(GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(buffer, 0)));
#endif
    return TRUE;
}
