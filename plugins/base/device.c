#include "device.h"

#include "core/context.h"
#include "core/options.h"
#include "cuda_interop.h"

void gst_spate_post_failure(GstElement *element, spate_status status, const gchar *message)
{
    switch (status) {
    case SPATE_ERROR_ARGUMENT:
        GST_ELEMENT_ERROR(element, LIBRARY, SETTINGS, ("%s", message), (NULL));
        break;
    case SPATE_ERROR_LIMIT:
        GST_ELEMENT_ERROR(element, STREAM, FORMAT, ("%s", message), (NULL));
        break;
    case SPATE_ERROR_MEMORY:
        GST_ELEMENT_ERROR(element, RESOURCE, NO_SPACE_LEFT, ("%s", message), (NULL));
        break;
    case SPATE_ERROR_UNAVAILABLE:
        GST_ELEMENT_ERROR(element, RESOURCE, NOT_FOUND, ("%s", message), (NULL));
        break;
    case SPATE_ERROR_READ:
        GST_ELEMENT_ERROR(element, RESOURCE, READ, ("%s", message), (NULL));
        break;
    case SPATE_ERROR_WRITE:
        GST_ELEMENT_ERROR(element, RESOURCE, WRITE, ("%s", message), (NULL));
        break;
    default:
        GST_ELEMENT_ERROR(element, RESOURCE, FAILED, ("%s", message), (NULL));
    }
}

void gst_spate_post_error(GstElement *element, const spate_error *error)
{
    gst_spate_post_failure(element, error->status, error->message);
}

gboolean gst_spate_device_allows(const spate_context_params *params, GstObject *cuda)
{
    guint device_id = 0;
    g_object_get(cuda, "cuda-device-id", &device_id, NULL);
    return params->cuda_device_id < 0 || (guint)params->cuda_device_id == device_id;
}

static spate_status open_cuda(GstSpateDevice *device, GstElement *element,
                              spate_context_params params, GstObject **shared, spate_error *error)
{
    SPATE_TRY(spate_backend_probe(SPATE_BACKEND_CUDA, params.cuda_device_id, error));

    GST_OBJECT_LOCK(element);
    if (*shared && !gst_spate_device_allows(&params, *shared))
        gst_clear_object(shared);
    GST_OBJECT_UNLOCK(element);
    if (!gst_spate_cuda_ensure(element, params.cuda_device_id, shared))
        return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "GStreamer cannot make a CUDA context");

    params.backend = SPATE_BACKEND_CUDA;
    SPATE_TRY(gst_spate_stream_get(&device->stream, *shared, error));
    params.cuda_context = gst_spate_cuda_handle(*shared);
    params.cuda_stream = device->stream->context->params.cuda_stream;
    return spate_context_create(&device->context, &params, error);
}

static spate_status open_backend(GstSpateDevice *device, GstElement *element,
                                 spate_context_params params, GstObject **shared,
                                 spate_error *error)
{
    SPATE_TRY(spate_settings_resolve(&params, error));
    if (params.backend != SPATE_BACKEND_CPU) {
        const spate_status status = open_cuda(device, element, params, shared, error);
        if (status != SPATE_ERROR_UNAVAILABLE || params.backend == SPATE_BACKEND_CUDA)
            return status;
        g_clear_object(&device->stream);
        GST_INFO_OBJECT(element, "staying on the CPU: %s", error->message);
    }
    params.backend = SPATE_BACKEND_CPU;
    return spate_context_create(&device->context, &params, error);
}

GstSpateDevice *gst_spate_device_open(GstElement *element, spate_context_params params,
                                      GstObject **shared)
{
    GstSpateDevice *device = g_atomic_rc_box_new0(GstSpateDevice);
    spate_error error;
    if (open_backend(device, element, params, shared, &error) != SPATE_OK) {
        gst_spate_post_error(element, &error);
        gst_spate_device_unref(device);
        return NULL;
    }
    GST_INFO_OBJECT(element, "running on %s", spate_context_describe(device->context));
    return device;
}

GstSpateDevice *gst_spate_device_ref(GstSpateDevice *device)
{
    return g_atomic_rc_box_acquire(device);
}

static void close_device(gpointer data)
{
    GstSpateDevice *device = data;
    spate_context_destroy(device->context);
    g_clear_object(&device->stream);
}

void gst_spate_device_unref(GstSpateDevice *device)
{
    g_atomic_rc_box_release_full(device, close_device);
}
