#include "io/ordered_workers.h"

#include <sched.h>

enum {
    BYTES_PER_THREAD = 48 << 20,
    SLOTS_PER_THREAD = 3,
};

typedef struct slot_state {
    bool made;
    spate_error result;
} slot_state;

struct spate_ordered_workers {
    spate_make_fn *make;
    void *data;
    int items, slot_count;
    GPtrArray *threads;

    GMutex lock;
    GCond room, made;
    int started, taken, released;
    slot_state *slots;
};

int spate_thread_count(int threads)
{
    cpu_set_t cores;
    if (threads > 0)
        return threads;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                            : (int)g_get_num_processors();
}

int spate_ordered_workers_slots(int threads, int items, size_t slot_size)
{
    const size_t affordable = MAX((size_t)threads * BYTES_PER_THREAD / slot_size, 2);
    return (int)MIN(affordable, (size_t)MIN(SLOTS_PER_THREAD * threads, items));
}

/* Call with the lock held. It is released while the item is made. */
static void make_next(spate_ordered_workers *self)
{
    const int item = self->started++, slot = item % self->slot_count;
    spate_error *result = &self->slots[slot].result;
    g_mutex_unlock(&self->lock);
    result->status = self->make(self->data, item, slot, result);
    g_mutex_lock(&self->lock);
    self->slots[slot].made = true;
    g_cond_signal(&self->made);
}

static gpointer run(gpointer data)
{
    spate_ordered_workers *self = data;
    g_mutex_lock(&self->lock);
    while (self->started < self->items) {
        if (self->started < self->released + self->slot_count)
            make_next(self);
        else
            g_cond_wait(&self->room, &self->lock);
    }
    g_mutex_unlock(&self->lock);
    return NULL;
}

spate_ordered_workers *spate_ordered_workers_start(int items, int slots, int threads,
                                                   spate_make_fn *make, void *data)
{
    spate_ordered_workers *self = g_new(spate_ordered_workers, 1);
    *self = (spate_ordered_workers){
        make, data, items, slots, g_ptr_array_new(), .slots = g_new0(slot_state, slots)};
    g_mutex_init(&self->lock);
    g_cond_init(&self->room);
    g_cond_init(&self->made);
    for (int i = 0; i < MIN(threads, slots); i++) {
        GThread *thread = g_thread_try_new("spate-reader", run, self, NULL);
        if (thread)
            g_ptr_array_add(self->threads, thread);
    }
    return self;
}

spate_status spate_ordered_workers_next(spate_ordered_workers *self, int *slot, spate_error *error)
{
    g_mutex_lock(&self->lock);
    self->released = self->taken;
    g_cond_signal(&self->room);
    if (self->threads->len == 0)
        make_next(self);

    *slot = self->taken++ % self->slot_count;
    slot_state *next = &self->slots[*slot];
    while (!next->made)
        g_cond_wait(&self->made, &self->lock);
    next->made = false;
    g_mutex_unlock(&self->lock);
    if (next->result.status != SPATE_OK && error)
        *error = next->result;
    return next->result.status;
}

void spate_ordered_workers_stop(spate_ordered_workers *self)
{
    if (!self)
        return;
    g_mutex_lock(&self->lock);
    self->items = 0;
    g_cond_broadcast(&self->room);
    g_mutex_unlock(&self->lock);
    for (guint i = 0; i < self->threads->len; i++)
        g_thread_join(self->threads->pdata[i]);
    g_ptr_array_unref(self->threads);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->room);
    g_cond_clear(&self->made);
    g_free(self->slots);
    g_free(self);
}
