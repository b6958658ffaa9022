/* Threads that make numbered items ahead of one consumer, who takes them in order. */
#ifndef SPATE_IO_ORDERED_WORKERS_H
#define SPATE_IO_ORDERED_WORKERS_H

#include <glib.h>

#include "core/error.h"

/* Item n is made in slot n % slots, which nothing else touches meanwhile. */
typedef spate_status spate_make_fn(void *data, int item, int slot, spate_error *error);

typedef struct spate_ordered_workers spate_ordered_workers;

/* How many slots keep this many threads busy, within the memory that they may have. */
int spate_ordered_workers_slots(int threads, int items, size_t slot_size);

spate_ordered_workers *spate_ordered_workers_start(int items, int slots, int threads,
                                                   spate_make_fn *make, void *data);

/* Gives up the last item's slot, and waits for the next item. */
spate_status spate_ordered_workers_next(spate_ordered_workers *self, int *slot, spate_error *error);

/* Waits for the items that are being made. Accepts NULL. */
void spate_ordered_workers_stop(spate_ordered_workers *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_ordered_workers, spate_ordered_workers_stop)

/* What `threads` of 0 stands for: the cores that this process may use. */
int spate_thread_count(int threads);

#endif
