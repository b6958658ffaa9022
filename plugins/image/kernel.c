/* spatekernel: a filter whose descriptor comes from the C file that it opens as it starts. */
#include "base/element.h"
#include "elements.h"
#include "ops/kernel/options.h"

struct _GstSpateKernel {
    GstSpateFilter parent;
    /* Kept after it stops, since another thread may be answering a query from its descriptor. */
    spate_kernel *kernel, *previous;
};

G_DEFINE_TYPE(GstSpateKernel, gst_spate_kernel, GST_SPATE_TYPE_FILTER)

static gboolean start(GstBaseTransform *transform)
{
    GstSpateKernel *self = GST_SPATE_KERNEL(transform);
    GstSpateWorker *worker = &GST_SPATE_TRANSFORM(self)->worker;
    g_autofree gchar *path = NULL;
    g_object_get(self, "source", &path, NULL);
    spate_kernel *kernel = NULL;
    spate_error error;
    if (spate_kernel_open(&kernel, path, &error) != SPATE_OK) {
        gst_spate_post_error(GST_ELEMENT(self), &error);
        return FALSE;
    }
    spate_kernel_close(self->previous);
    self->previous = self->kernel;
    GST_OBJECT_LOCK(self);
    ((spate_kernel_params *)&worker->params)->kernel = self->kernel = kernel;
    worker->op = spate_private_kernel_op(kernel);
    GST_OBJECT_UNLOCK(self);
    return GST_BASE_TRANSFORM_CLASS(gst_spate_kernel_parent_class)->start(transform);
}

static void finalize(GObject *object)
{
    spate_kernel_close(GST_SPATE_KERNEL(object)->kernel);
    spate_kernel_close(GST_SPATE_KERNEL(object)->previous);
    G_OBJECT_CLASS(gst_spate_kernel_parent_class)->finalize(object);
}

static void gst_spate_kernel_class_init(GstSpateKernelClass *klass)
{
    const spate_op *op = spate_private_kernel_op(NULL);
    gst_spate_class_describe(klass, op);
    gst_element_class_add_static_metadata(GST_ELEMENT_CLASS(klass), GST_ELEMENT_METADATA_KLASS,
                                          "Filter/Effect/Video");
    GParamSpec *source = g_object_class_find_property(G_OBJECT_CLASS(klass), "source");
    source->flags = (source->flags & ~GST_PARAM_MUTABLE_PLAYING) | GST_PARAM_MUTABLE_READY;
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_BASE_TRANSFORM_CLASS(klass)->start = start;
}

static void gst_spate_kernel_init(GstSpateKernel *self)
{
}
