#include "backend.h"

#include "cuda_interop.h"
#include "properties.h"

void gst_spate_backend_install(GObjectClass *klass, guint first_id)
{
    const spate_schema *schema = &spate_settings_schema;
    g_object_class_install_property(
        klass, gst_spate_install_options(klass, schema, first_id, GST_PARAM_MUTABLE_READY),
        g_param_spec_enum("active-backend", NULL, "The backend in use, or auto while stopped",
                          gst_spate_option_enum(schema, spate_schema_find(schema, "backend")),
                          SPATE_BACKEND_AUTO, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

void gst_spate_backend_set(GObject *object, GstSpateBackend *self, GParamSpec *spec,
                           const GValue *value)
{
    gst_spate_set_plain(object, &spate_settings_schema, &self->settings, spec, value);
}

void gst_spate_backend_get(GObject *object, const GstSpateBackend *self, GParamSpec *spec,
                           GValue *value)
{
    gst_spate_get_plain(object, &spate_settings_schema, &self->settings, spec, value);
    GST_OBJECT_LOCK(object);
    if (!(spec->flags & G_PARAM_WRITABLE))
        g_value_set_enum(value, self->active);
    GST_OBJECT_UNLOCK(object);
}

GstSpateDevice *gst_spate_backend_open(GstElement *element, GstSpateBackend *self,
                                       spate_context_params settings)
{
    GstSpateDevice *device = gst_spate_device_open(element, settings, &self->shared_cuda);
    GST_OBJECT_LOCK(element);
    self->active = device ? spate_context_backend(device->context) : SPATE_BACKEND_AUTO;
    GST_OBJECT_UNLOCK(element);
    return device;
}

void gst_spate_backend_stop(GstElement *element, GstSpateBackend *self)
{
    GST_OBJECT_LOCK(element);
    self->active = SPATE_BACKEND_AUTO;
    gst_clear_object(&self->shared_cuda);
    GST_OBJECT_UNLOCK(element);
}

gboolean gst_spate_backend_may_use_gpu(GstElement *element, const GstSpateBackend *self)
{
    GST_OBJECT_LOCK(element);
    const spate_backend backend = self->active ? self->active : self->settings.backend;
    GST_OBJECT_UNLOCK(element);
    return backend != SPATE_BACKEND_CPU;
}

void gst_spate_backend_receive(GstElement *element, GstSpateBackend *self, GstContext *context)
{
    GST_OBJECT_LOCK(element);
    gst_spate_cuda_receive(element, context, self->settings.cuda_device_id, &self->shared_cuda);
    GST_OBJECT_UNLOCK(element);
}

gboolean gst_spate_backend_answer(GstElement *element, const GstSpateBackend *self, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT)
        return FALSE;
    GST_OBJECT_LOCK(element);
    g_autoptr(GstObject) cuda = self->shared_cuda ? gst_object_ref(self->shared_cuda) : NULL;
    GST_OBJECT_UNLOCK(element);
    return gst_spate_cuda_answer(element, query, cuda);
}
