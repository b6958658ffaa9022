/* How the argument of a marked loop's kernel begins. Its copies of variables follow. */
#ifndef SPATE_OPS_TRANSLATOR_LOOP_H
#define SPATE_OPS_TRANSLATOR_LOOP_H

#include "core/common.h"

enum {
    SPATE_LOOP_AXES = 3,
    SPATE_LOOP_ARRAYS = 8,
    SPATE_LOOP_REDUCTIONS = 8,
    SPATE_LOOP_THREADS = 256,  /* the most in a block, whose count is a power of two */
    SPATE_LOOP_ALIGNMENT = 16, /* of the arrays */
    SPATE_LOOP_COPIES = 3072,  /* bytes, with any padding */
};

typedef struct spate_loop {
    int counts[SPATE_LOOP_AXES]; /* of the iterations, from the innermost loop outwards */
    void *arrays[SPATE_LOOP_ARRAYS];
    int columns[SPATE_LOOP_ARRAYS];
    uint64_t *partials; /* a row for each reduction, with room for each block's result */
} spate_loop;

#endif
