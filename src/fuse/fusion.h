/* Chains of calls. passes.c divides one into passes; kernel.c makes a pass of several steps on the
 * GPU, and tiles.c on the CPU. */
#ifndef SPATE_FUSE_FUSION_H
#define SPATE_FUSE_FUSION_H

#include <spate/fuse.h>

#include "core/context.h"
#include "core/op.h"
#include "graph/arguments.h"

/* The type of the GstContext that lets neighbouring elements fuse. */
#define SPATE_FUSE_CONTEXT "spate.fuse"

typedef struct spate_link {
    const spate_op *op;
    spate_call call;
} spate_link;

/* What a pass launched, since making its graph can take the host longer than the GPU takes. */
typedef struct spate_fused_launch {
    uint64_t program_key; /* or 0, if it cannot be launched again */
    spate_graph_arguments arguments;
} spate_fused_launch;

struct spate_fusion {
    spate_context *context;
    spate_history histories[SPATE_MAX_STEPS];
    spate_buffer between[2];
    spate_any_params params[SPATE_MAX_STEPS]; /* of spate_fuse() */

    bool ignores_work; /* so that tests reach the kernels that would be slower */

    /* Of the last chain that ran. */
    uint64_t shape_key, values_key;
    int count, passes[SPATE_MAX_STEPS];
    spate_fused_launch launches[SPATE_MAX_STEPS]; /* of each pass */
};

/* spate_fuse() for calls whose parameters are imported and whose pictures are described. Only the
 * first input and the last output have memory, and each other input is taken from the output
 * before. It changes the links. */
SPATE_API spate_status spate_private_fuse(spate_fusion *fusion, spate_link *links, int count,
                                          spate_error *error);

/* The next two take prepared links that may be fused, and read the first one's input. */

/* Runs as many as one kernel can, and sets *count to that. It is 0 if they are fewer than two.
 * `last` is repeated if it has a program, and otherwise filled. */
spate_status spate_fuse_kernel(const spate_fusion *fusion, const spate_link *links, int *count,
                               bool may_build, spate_fused_launch *last, spate_error *error);

spate_status spate_fuse_tiles(const spate_link *links, int count, spate_error *error);

#endif
