/* Threads that produce numbered items ahead of one consumer, which takes them in order. */
#ifndef SPATE_IO_ORDERED_WORKERS_H
#define SPATE_IO_ORDERED_WORKERS_H

#include <glib.h>

#include "core/error.h"

/* Item n is made in slot n % slots, which nothing else touches meanwhile. */
typedef spate_status spate_make_fn(void *data, int item, int slot, spate_error *error);

typedef struct spate_ordered_workers spate_ordered_workers;

/* The number of slots that keeps this many threads busy, within their memory budget. */
int spate_ordered_workers_slots(int threads, int items, size_t slot_size);

spate_ordered_workers *spate_ordered_workers_start(int items, int slots, int threads,
                                                   spate_make_fn *make, void *data);

/* Releases the previous item's slot, and waits for the next item. */
spate_status spate_ordered_workers_next(spate_ordered_workers *self, int *slot, spate_error *error);

/* Waits for the items that are being made. Accepts NULL. */
void spate_ordered_workers_stop(spate_ordered_workers *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_ordered_workers, spate_ordered_workers_stop)

/* Returns `threads`, or for 0 the number of cores that this process may use. */
int spate_thread_count(int threads);

#endif
