#include "fusing.h"

static gboolean may_fuse(GstSpateFilter *self)
{
    const GstSpateTransform *transform = &self->parent;
    return g_atomic_int_get(&self->fuses) && transform->worker.op->reach &&
           transform->in.is_video && GST_ELEMENT(self)->numsinkpads == 1;
}

/* Unowned: nothing relinks the filters of a bin that fuses. */
static GstSpateFilter *next_filter(GstSpateFilter *self)
{
    g_autoptr(GstPad) peer = gst_pad_get_peer(GST_BASE_TRANSFORM_SRC_PAD(self));
    GstObject *next = peer ? GST_OBJECT_PARENT(peer) : NULL;
    return G_TYPE_CHECK_INSTANCE_TYPE(next, GST_SPATE_TYPE_FILTER) ? (GstSpateFilter *)next : NULL;
}

/* Returns whether that is a change. */
static gboolean set_fused(GstSpateFilter *self, gboolean is_fused)
{
    return g_atomic_int_compare_and_exchange(&self->is_fused_with_next, !is_fused, is_fused);
}

static void announce(GstSpateFilter *self)
{
    GstObject *bin = GST_OBJECT_PARENT(self);
    while (bin && !g_object_class_find_property(G_OBJECT_GET_CLASS(bin), "fused"))
        bin = GST_OBJECT_PARENT(bin);
    if (bin)
        g_object_notify(G_OBJECT(bin), "fused");
}

/* Returns how many filters there are in the run that ends with this one. */
static int find_run(GstSpateFilter *self, GstSpateFilter *run[SPATE_MAX_STEPS])
{
    int count = 0;
    for (const GstSpateFilter *each = self; each; each = each->deferred)
        count++;
    for (int i = count; i-- > 0; self = self->deferred)
        run[i] = self;
    return count;
}

/* The job's input is the run's, and this filter's own exists only in its caps. */
static spate_status describe_link(GstSpateFilter *self, GstSpateJob *job, spate_error *error)
{
    GstSpateTransform *transform = &self->parent;
    const spate_view given = job->in[0].view;
    job->in[0].view = gst_spate_media_describe(&transform->in);
    self->link.op = transform->worker.op;
    const spate_status status = gst_spate_worker_describe_call(
        &transform->worker, job, &transform->parent.segment, &transform->in.video,
        &self->link_params, &self->link.call, error);
    job->in[0].view = given;
    return status;
}

/* A still belongs to its filter's context, which could free it too soon for another's. */
static gboolean has_still(const GstSpateWorker *worker)
{
    for (guint i = 0; worker->schema->options[i].name; i++)
        if (worker->options[i].file)
            return TRUE;
    return FALSE;
}

/* A filter that has an error or a report to give makes its own call, so that it is their source. */
static gboolean describe_deferred(GstSpateFilter *self, GstBuffer *input)
{
    GstSpateWorker *worker = &self->parent.worker;
    const spate_call *call = &self->link.call;
    GstSpateJob *job = gst_spate_worker_new_job(worker);
    job->in[0].buffer = input;
    job->out.view = gst_spate_media_describe(&self->parent.out);
    const gboolean is_described = describe_link(self, job, NULL) == SPATE_OK;
    gst_clear_structure(&job->message);
    return is_described && !call->report && !has_still(worker) &&
           (!worker->op->check || worker->fitting_width);
}

gboolean gst_spate_filter_defer(GstSpateFilter *self, GstBuffer *input)
{
    GstSpateFilter *run[SPATE_MAX_STEPS], *next = may_fuse(self) ? next_filter(self) : NULL;
    const int count = find_run(self, run);
    self->parent.given = count > 1 ? &run[0]->parent.in : NULL;
    if (!next)
        return FALSE;
    next->deferred = NULL;
    if (!may_fuse(next) || count == SPATE_MAX_STEPS ||
        memcmp(&self->parent.worker.device_settings, &next->parent.worker.device_settings,
               sizeof(spate_context_params)) != 0 ||
        !describe_deferred(self, input)) {
        if (set_fused(self, FALSE))
            announce(self);
        return FALSE;
    }
    gst_spate_transform_drain(&self->parent);
    next->deferred = self;
    return TRUE;
}

spate_status gst_spate_filter_run_fused(GstSpateFilter *self, GstSpateJob *job, spate_error *error)
{
    GstSpateWorker *worker = &self->parent.worker;
    if (!worker->fusion)
        SPATE_TRY(spate_fusion_create(worker->device->context, &worker->fusion, error));
    SPATE_TRY(describe_link(self, job, error));

    GstSpateFilter *run[SPATE_MAX_STEPS];
    spate_link links[SPATE_MAX_STEPS];
    const int count = find_run(self, run);
    for (int i = 0; i < count; i++) {
        links[i] = run[i]->link;
        links[i].call.history = NULL;
    }
    links[0].call.in[0] = job->in[0].view;
    SPATE_TRY(spate_private_fuse(worker->fusion, links, count, error));

    gboolean has_changed = FALSE;
    for (int i = 0; i < count - 1; i++)
        has_changed |= set_fused(run[i], spate_fusion_pass(worker->fusion, i) ==
                                             spate_fusion_pass(worker->fusion, i + 1));
    if (has_changed)
        announce(self);
    return SPATE_OK;
}
