/* The encoder's plans and its kernel table. Clauses are those of ITU-T T.800.
 *
 *   samples.h     pixels to components
 *   wavelet.h     components to subbands
 *   passes.h      a code-block's bit-planes to symbols, each a context and a decision
 *   mq.h          symbols to bytes
 *   truncation.h  the places at which a block is worth cutting short
 *   packet.h      a precinct's blocks, cut at a threshold, to a packet
 *
 * There is one tile and one layer. Samples are floats, which hold the 5/3 wavelet's exactly. */
#ifndef SPATE_J2K_J2K_H
#define SPATE_J2K_J2K_H

#include "core/kernels.h"

enum {
    J2K_COMPONENTS = 4,
    J2K_LEVELS = 6,
    J2K_SIDE = 64,         /* of the largest code-block */
    J2K_PRECINCT_SIDE = 4, /* in code-blocks of one subband */
    J2K_PLANES = 26,       /* the most in a magnitude */
    J2K_PASSES = 3 * J2K_PLANES - 2,
    J2K_SYMBOLS_PER_BYTE = 6, /* a block has this much more room for symbols than for bytes */
    J2K_KEY_BITS = 20,
    J2K_CANDIDATES = 32, /* the most thresholds that are measured at once */
};

typedef enum j2k_orientation {
    J2K_LL,
    J2K_HL,
    J2K_LH,
    J2K_HH,
} j2k_orientation;

typedef struct j2k_block {
    size_t first;  /* its first coefficient among the samples */
    size_t offset; /* of its bytes; the next block's offset ends them */
    int stride;
    float scale;  /* from a coefficient to quantiser steps */
    float weight; /* the squared error in the picture from an error of one step */
    uint8_t width, height, orientation, component;
} j2k_block;

/* A place at which a block may be cut. */
typedef struct j2k_point {
    uint32_t key; /* how much it gains for each byte; it is kept if this reaches the threshold */
    uint32_t length, passes;
    float error; /* that remains */
} j2k_point;

typedef struct j2k_coded {
    int planes; /* from the highest that has a one */
    int points;
    float error; /* if the block is left out */
} j2k_coded;

/* The blocks of one subband in a precinct. */
typedef struct j2k_precinct {
    int first, stride;
    uint8_t columns, rows;
    uint8_t planes; /* M of E.1 */
} j2k_precinct;

typedef struct j2k_packet {
    j2k_precinct bands[3];
    uint8_t component, part;
} j2k_packet;

/* What the kernels after the wavelet share. */
typedef struct j2k_frame {
    const float *samples;
    const j2k_block *blocks; /* and one more, for its offset */
    const j2k_block *host_blocks;
    const j2k_packet *packets;
    j2k_coded *coded;
    j2k_point *points; /* most_passes for each block */
    uint8_t *bytes;
    uint32_t *overflow; /* is set if a block's bytes did not fit */
    int block_count, packet_count, most_passes, side;
    bool is_lossless;
    int floors[J2K_COMPONENTS]; /* the lowest bit-plane that is coded */
} j2k_frame;

/* Roughly the bits that each plane would take. */
typedef struct j2k_estimate {
    uint64_t bits[J2K_COMPONENTS][J2K_PLANES];
} j2k_estimate;

typedef struct j2k_cut {
    uint32_t thresholds[J2K_COMPONENTS];
} j2k_cut;

typedef struct j2k_totals {
    uint64_t bytes[J2K_COMPONENTS];
    uint64_t error; /* times error_scale */
} j2k_totals;

typedef struct j2k_measure_plan {
    j2k_frame frame;
    j2k_cut cuts[J2K_CANDIDATES];
    float error_scale;
    j2k_totals *totals; /* for each cut, which start at 0 */
    uint32_t *lengths;  /* of each packet at the first cut */
} j2k_measure_plan;

typedef struct j2k_write_plan {
    j2k_frame frame;
    j2k_cut cut;
    const uint32_t *positions; /* of each packet in the output */
    uint8_t *output;
} j2k_write_plan;

struct j2k_load_plan;
struct j2k_wavelet_plan;

typedef struct j2k_kernels {
    spate_status (*load)(spate_context *context, const struct j2k_load_plan *plan,
                         spate_error *error);
    spate_each_fn *load_stored;
    spate_status (*analyse)(spate_context *context, const struct j2k_wavelet_plan *plan,
                            spate_error *error);
    /* Adds every `step`th block to the estimate. */
    spate_status (*estimate)(spate_context *context, const j2k_frame *frame, int step,
                             j2k_estimate *estimate, spate_error *error);
    spate_status (*code)(spate_context *context, const j2k_frame *frame, spate_error *error);
    spate_status (*measure)(spate_context *context, const j2k_measure_plan *plan, int cuts,
                            spate_error *error);
    spate_status (*write)(spate_context *context, const j2k_write_plan *plan, spate_error *error);
    /* Whether this host memory must be uploaded, and is not pinned. */
    bool (*is_pageable)(const void *data);
    int search_bits; /* of a threshold, that are best settled by one measure() */
} j2k_kernels;

SPATE_DECLARE_KERNELS(j2k, j2k_kernels);

SPATE_INLINE int j2k_ones(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __popcll(bits);
#else
    return __builtin_popcountll(bits);
#endif
}

/* 0 for 0. */
SPATE_INLINE int j2k_bit_length(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return 32 - __clz(bits);
#else
    return bits ? 32 - __builtin_clz(bits) : 0;
#endif
}

/* For any but 0. */
SPATE_INLINE int j2k_lowest_one(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

#endif
