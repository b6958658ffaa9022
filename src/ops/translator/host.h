/* What passes between Spate and the code that cc compiles. */
#ifndef SPATE_OPS_TRANSLATOR_HOST_H
#define SPATE_OPS_TRANSLATOR_HOST_H

/* A macro, so that the same text goes into that code.
 *
 * Values, results and arrays are by the number of their parameter. Without launch(), kernel() runs
 * as it was written. With it, each marked loop becomes a call of that: with the first value, the
 * end and the step of each counter, and with copies that end at a NULL address. It returns 0 if it
 * fails, and otherwise leaves a row of partial results for each reduction. */
#define SPATE_HOST_TYPES                                                                         \
    typedef struct spate_copy_of {                                                               \
        const void *address;                                                                     \
        unsigned long size, alignment;                                                           \
    } spate_copy_of;                                                                             \
    typedef struct spate_host {                                                                  \
        double *values;                                                                          \
        void **arrays;                                                                           \
        int threads;                                                                             \
        int (*launch)(struct spate_host *, int loop, const long *, const spate_copy_of *copies); \
        int blocks;                                                                              \
        unsigned long *partials;                                                                 \
    } spate_host;

SPATE_HOST_TYPES

typedef void spate_entry_fn(spate_host *host);

#endif
