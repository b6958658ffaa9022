/* A scan is cut into chunks, and each is walked as if a block began at its first bit. A Huffman
 * code soon falls into step by itself, so most chunks end in the right state all the same. In each
 * later round, a chunk is walked again if the one before it ended in another state than it assumed.
 * Once none does, every chunk knows its place, and writes its coefficients. */
#ifndef SPATE_OPS_JPEG_PLAN_H
#define SPATE_OPS_JPEG_PLAN_H

#include "core/kernels.h"

enum {
    JPEG_PREFIX_BITS = 10,
    JPEG_LONGEST_CODE = 16,
    JPEG_BLOCK = 64,
};

/* A decoded code is its length, plus 256 times its symbol. */
typedef struct jpeg_code_table {
    uint16_t by_prefix[1 << JPEG_PREFIX_BITS]; /* or 0 if it is longer */
    /* For each length: the first number that is past its codes, and what turns one into an index.
     */
    int ends[JPEG_LONGEST_CODE + 1], offsets[JPEG_LONGEST_CODE + 1];
    uint8_t symbols[256];
} jpeg_code_table;

typedef struct __attribute__((aligned(16))) jpeg_tables {
    jpeg_code_table codes[3][2]; /* DC and AC */
    uint16_t quantizers[3][JPEG_BLOCK];
    uint8_t zigzag[JPEG_BLOCK];
} jpeg_tables;

typedef struct __attribute__((aligned(16))) jpeg_chunk {
    int start, end;        /* in bits */
    int is_first, is_last; /* of its restart interval */
} jpeg_chunk;

/* Between two symbols, at the start of a chunk. An interval starts and ends with all zeros. */
typedef union jpeg_state {
    struct {
        uint8_t bits; /* that the last symbol of the chunk before took from this one */
        uint8_t block, coefficient; /* in the MCU, and in that block */
    };
    uint32_t whole;
} jpeg_state;

typedef struct jpeg_walk {
    jpeg_state entry, exit;
    int is_broken;
    /* How many blocks end in the chunk, and the sums of its DC differences. For writing
     * coefficients, the host replaces these by the totals before the chunk. */
    int blocks;
    uint32_t dc[3];
} jpeg_walk;

typedef struct __attribute__((aligned(16))) jpeg_block {
    int16_t at[JPEG_BLOCK];
} jpeg_block;

typedef struct jpeg_plan {
    const jpeg_tables *tables;
    const jpeg_chunk *chunks;
    const uint32_t *words;   /* the intervals end to end, without stuffing or markers */
    const jpeg_walk *before; /* the last round's, or NULL */
    jpeg_walk *walks;
    jpeg_block *blocks;

    int luma_across, luma_down, mcu_blocks, mcus_across;
    uint8_t *planes[3];
    ptrdiff_t strides[3];
} jpeg_plan;

/* The first two have a row for each chunk, and the third one for each block. */
typedef struct jpeg_kernels {
    spate_each_fn *walk, *write, *transform;
} jpeg_kernels;

SPATE_DECLARE_KERNELS(jpeg, jpeg_kernels);

#endif
