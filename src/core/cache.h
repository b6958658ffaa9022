/* Compiled code on disk, in $XDG_CACHE_HOME/spate or ~/.cache/spate. Any number of processes may
 * use it at once. It only saves time, so its failures are not reported. */
#ifndef SPATE_CORE_CACHE_H
#define SPATE_CORE_CACHE_H

#include "core/error.h"

/* From malloc(). */
typedef struct spate_code {
    void *data;
    size_t size;
} spate_code;

/* A key is a spate_hash() of all that the code follows from. This gives false unless the entry is
 * whole, has that key, and could have been written by nobody but this user. */
bool spate_cache_read(uint64_t key, spate_code *code);
void spate_cache_write(uint64_t key, const spate_code *code);

#endif
