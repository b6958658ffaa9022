/* A chain of operations, run in as few passes through memory as is worth while. */
#ifndef SPATE_FUSE_H
#define SPATE_FUSE_H

#include <spate/image.h>

#define SPATE_MAX_STEPS 32

typedef struct spate_step {
    /* One from a picture to a picture, named as its subcommand is: "blur", "sobel" and so on. */
    const char *operation;
    /* What its own function takes. Either may be NULL. A step with a report is not fused. */
    const void *params;
    void *report;
} spate_step;

/* It holds the pictures between the steps, and their histories. Make one for each chain on each
 * stream. It belongs to a context, and must be destroyed first. */
typedef struct spate_fusion spate_fusion;

SPATE_API spate_status spate_fusion_create(spate_context *context, spate_fusion **fusion,
                                           spate_error *error);

/* Resets every step's history. Accepts NULL. */
SPATE_API void spate_fusion_reset(spate_fusion *fusion);

/* Accepts NULL. */
SPATE_API void spate_fusion_destroy(spate_fusion *fusion);

/* Gives the bytes of the steps' own functions in turn. Each step keeps its input's format if it
 * can, except that the last one that may change the format makes that of dst. `time` is the
 * frame's, in seconds. Kernels are compiled only if the operations, the formats or an expression
 * differ from the last call's. Each pass counts as a call for spate_context_wait(). */
SPATE_API spate_status spate_fuse(spate_fusion *fusion, const spate_step *steps, int count,
                                  const spate_image *src, const spate_image *dst, double time,
                                  spate_error *error);

/* The pass, from 0, in which the last call ran a step; or -1 if it had no such step. */
SPATE_API int spate_fusion_pass(const spate_fusion *fusion, int step);

#endif
