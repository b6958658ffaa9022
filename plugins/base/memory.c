#include "memory.h"

#include "cuda_interop.h"

GType gst_spate_stream_meta_api_get_type(void)
{
    /* The tag keeps elements that copy frames from passing the offer upstream. */
    static const gchar *tags[] = {GST_META_TAG_MEMORY_STR, NULL};
    static GType type;
    if (g_once_init_enter(&type))
        g_once_init_leave(&type, gst_meta_api_type_register("GstSpateStreamMetaAPI", tags));
    return type;
}

G_DECLARE_FINAL_TYPE(GstSpateAllocator, gst_spate_allocator, GST_SPATE, ALLOCATOR, GstAllocator)

struct _GstSpateAllocator {
    GstAllocator parent;
    GstSpateStream *stream;
    spate_memory memory;
};

G_DEFINE_TYPE(GstSpateAllocator, gst_spate_allocator, GST_TYPE_ALLOCATOR)

/* Pinned memory */

typedef struct PinnedBlock {
    GstSpateStream *stream;
    void *data;
} PinnedBlock;

static void free_pinned(gpointer data)
{
    PinnedBlock *block = data;
    spate_free(block->stream->context, SPATE_MEMORY_HOST, block->data);
    g_object_unref(block->stream);
    g_free(block);
}

/* Wrapped, so that to every other element it is ordinary system memory. */
static GstMemory *alloc_pinned(GstSpateAllocator *self, gsize size, GstAllocationParams *params)
{
    const gsize total = params->prefix + size + params->padding;
    void *data = NULL;
    spate_error error;
    if (spate_alloc(self->stream->context, SPATE_MEMORY_HOST, total + params->align, &data,
                    &error)) {
        GST_WARNING_OBJECT(self, "falling back to pageable memory: %s", error.message);
        return gst_allocator_alloc(NULL, size, params);
    }
    guint8 *start = (guint8 *)data + (-(guintptr)data & params->align);
    memset(start, 0, params->prefix);
    memset(start + params->prefix + size, 0, params->padding);

    PinnedBlock *block = g_new(PinnedBlock, 1);
    *block = (PinnedBlock){g_object_ref(self->stream), data};
    return gst_memory_new_wrapped(params->flags, start, total, params->prefix, size, block,
                                  free_pinned);
}

/* Device memory. Of one that is shared from another, only the GstMemory is used. */

typedef struct DeviceMemory {
    GstMemory parent;
    GMutex lock;
    void *data[2];     /* by spate_memory; the host's copy is made when it is first mapped */
    gboolean stale[2]; /* the other has been written since */
} DeviceMemory;

static DeviceMemory *root_of(GstMemory *memory)
{
    return (DeviceMemory *)(memory->parent ? memory->parent : memory);
}

static GstMemory *alloc_device(GstSpateAllocator *self, gsize size)
{
    void *data = NULL;
    if (spate_alloc(self->stream->context, SPATE_MEMORY_DEVICE, size, &data, NULL))
        return NULL;
    DeviceMemory *memory = g_new0(DeviceMemory, 1);
    gst_memory_init(&memory->parent, 0, GST_ALLOCATOR(self), NULL, size, 63, 0, size);
    g_mutex_init(&memory->lock);
    memory->data[SPATE_MEMORY_DEVICE] = data;
    memory->stale[SPATE_MEMORY_HOST] = TRUE;
    return &memory->parent;
}

static gboolean refresh(DeviceMemory *self, spate_memory side)
{
    GstSpateStream *stream = GST_SPATE_ALLOCATOR(self->parent.allocator)->stream;
    const gsize size = self->parent.maxsize;
    if (!self->data[side] && spate_alloc(stream->context, side, size, &self->data[side], NULL))
        return FALSE;
    self->stale[side] = !gst_spate_stream_copy(stream, self->data[side], side, self->data[!side],
                                               (spate_memory)!side, size);
    return !self->stale[side];
}

static gpointer map_device(GstMemory *memory, gsize size, GstMapFlags flags)
{
    DeviceMemory *self = root_of(memory);
    const spate_memory side =
        flags & GST_SPATE_MAP_ON_STREAM ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST;
    g_mutex_lock(&self->lock);
    const gboolean is_current = !self->stale[side] || refresh(self, side);
    if (is_current && flags & GST_MAP_WRITE)
        self->stale[!side] = TRUE;
    g_mutex_unlock(&self->lock);
    return is_current ? self->data[side] : NULL;
}

static void unmap_device(GstMemory *memory)
{
}

static GstMemory *share_device(GstMemory *memory, gssize offset, gssize size)
{
    GstMemory *root = &root_of(memory)->parent;
    DeviceMemory *part = g_new0(DeviceMemory, 1);
    gst_memory_init(&part->parent, GST_MEMORY_FLAG_READONLY, memory->allocator, root, root->maxsize,
                    root->align, memory->offset + (gsize)offset,
                    size < 0 ? memory->size - (gsize)offset : (gsize)size);
    return &part->parent;
}

/* The driver finishes queued work before it frees. */
static void free_device(GstAllocator *allocator, GstMemory *memory)
{
    DeviceMemory *self = (DeviceMemory *)memory;
    spate_context *context = GST_SPATE_ALLOCATOR(allocator)->stream->context;
    if (self->data[SPATE_MEMORY_DEVICE])
        g_mutex_clear(&self->lock);
    spate_free(context, SPATE_MEMORY_DEVICE, self->data[SPATE_MEMORY_DEVICE]);
    spate_free(context, SPATE_MEMORY_HOST, self->data[SPATE_MEMORY_HOST]);
    g_free(self);
}

/* The allocator of both */

static GstMemory *alloc(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    GstSpateAllocator *self = GST_SPATE_ALLOCATOR(allocator);
    return self->memory == SPATE_MEMORY_HOST ? alloc_pinned(self, size, params)
                                             : alloc_device(self, size);
}

static void finalize(GObject *object)
{
    g_object_unref(GST_SPATE_ALLOCATOR(object)->stream);
    G_OBJECT_CLASS(gst_spate_allocator_parent_class)->finalize(object);
}

static void gst_spate_allocator_class_init(GstSpateAllocatorClass *klass)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = alloc;
    GST_ALLOCATOR_CLASS(klass)->free = free_device;
}

static void gst_spate_allocator_init(GstSpateAllocator *self)
{
    GstAllocator *allocator = GST_ALLOCATOR(self);
    allocator->mem_type = "spate.device";
    allocator->mem_map = map_device;
    allocator->mem_unmap = unmap_device;
    allocator->mem_share = share_device;
}

static GstAllocator *allocator_new(GstSpateStream *stream, spate_memory memory)
{
    GstSpateAllocator *self = g_object_new(gst_spate_allocator_get_type(), NULL);
    self->stream = g_object_ref(stream);
    self->memory = memory;
    /* So that a copy, which is made on the host, stays there. */
    if (memory == SPATE_MEMORY_DEVICE)
        GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
    return gst_object_ref_sink(self);
}

GstAllocator *gst_spate_device_allocator_new(GstSpateStream *stream)
{
    return allocator_new(stream, SPATE_MEMORY_DEVICE);
}

GstAllocator *gst_spate_pinned_allocator_new(GstSpateStream *stream)
{
    return allocator_new(stream, SPATE_MEMORY_HOST);
}

GstSpateStream *gst_spate_stream_of_buffer(GstBuffer *buffer)
{
    if (gst_buffer_n_memory(buffer) != 1)
        return NULL;
    GstAllocator *allocator = gst_buffer_peek_memory(buffer, 0)->allocator;
    return GST_SPATE_IS_ALLOCATOR(allocator) ? GST_SPATE_ALLOCATOR(allocator)->stream
                                             : gst_spate_cuda_stream_of(allocator);
}
