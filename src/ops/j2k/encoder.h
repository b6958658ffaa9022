/* The inside of a spate_j2k. */
#ifndef SPATE_J2K_ENCODER_H
#define SPATE_J2K_ENCODER_H

#include "core/context.h"
#include "ops/j2k/layout.h"

/* What kernels add to, and the host then reads. */
typedef struct j2k_sums {
    j2k_totals totals[J2K_CANDIDATES];
    uint32_t overflow;
    j2k_estimate estimate;
} j2k_sums;

struct spate_j2k {
    spate_context *context;
    const j2k_kernels *kernels;
    j2k_layout layout; /* with a width of 0 until it has its memory */
    j2k_frame frame;

    /* In the kernels' memory. */
    spate_buffer memory, packets, device_source;
    float *samples;
    j2k_sums *sums;
    uint32_t *lengths; /* of the packets, and later their positions */

    /* In the host's. */
    spate_buffer host_memory, output, pinned_source;
    const j2k_packet *host_packets;
    j2k_sums *host_sums;
    uint32_t *host_lengths;
};

spate_status j2k_reserve_on_host(spate_j2k *self, spate_buffer *buffer, size_t size,
                                 spate_error *error);

/* Copies between the host's memory and the kernels', within a call. */
spate_status j2k_fetch(spate_j2k *self, void *host, const void *from, size_t size,
                       spate_error *error);

/* Ends a call, and waits for it. */
spate_status j2k_finish(spate_j2k *self, spate_status status, spate_error *error);

/* A picture, or each of its planes if they are deeper than its format says. */
typedef struct j2k_source {
    spate_image images[3];
    int count;
} j2k_source;

/* source.c. The first checks the picture. The second starts a call, as spate_image_begin() does. */
spate_status j2k_describe_source(j2k_source *self, const spate_image *src,
                                 const spate_j2k_params *params, spate_error *error);
spate_status j2k_begin(spate_j2k *self, j2k_source *source, spate_error *error);

/* load.c. Within a call, makes the subbands of a picture. */
spate_status j2k_analyse(spate_j2k *self, const j2k_source *source, const spate_j2k_params *params,
                         spate_error *error);

/* What the packets may take. */
typedef struct j2k_budget {
    uint64_t bytes, component_bytes;
    double error; /* the sum of squared errors that is small enough, or 0 */
} j2k_budget;

/* rate.c. Codes the blocks, finds where to cut them, and leaves the packets' lengths on the host.
 */
spate_status j2k_control_rate(spate_j2k *self, const j2k_budget *budget, j2k_cut *cut,
                              spate_error *error);

#endif
