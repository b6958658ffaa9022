/* Threads that make numbered items ahead of one consumer, who takes them in order. */
#ifndef SPATE_SUPPORT_CONVEYOR_H
#define SPATE_SUPPORT_CONVEYOR_H

#include <glib.h>

#include "core/error.h"

/* Item n is made in slot n % slots, which nothing else touches meanwhile. */
typedef spate_status spate_make_fn(void *data, int item, int slot, spate_error *error);

typedef struct spate_conveyor spate_conveyor;

/* How many slots keep this many threads busy, within the memory that they may have. */
int spate_conveyor_slots(int threads, int items, size_t slot_size);

spate_conveyor *spate_conveyor_start(int items, int slots, int threads, spate_make_fn *make,
                                     void *data);

/* Gives up the last item's slot, and waits for the next item. */
spate_status spate_conveyor_next(spate_conveyor *self, int *slot, spate_error *error);

/* Waits for the items that are being made. Accepts NULL. */
void spate_conveyor_stop(spate_conveyor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_conveyor, spate_conveyor_stop)

/* What `threads` of 0 stands for: the cores that this process may use. */
int spate_thread_count(int threads);

#endif
