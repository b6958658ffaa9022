/* The MQ arithmetic coder of Annex C. */
#ifndef SPATE_J2K_MQ_H
#define SPATE_J2K_MQ_H

#include "ops/j2k/passes.h"

/* Table C.2: Qe, the states after an MPS and after an LPS, and whether an LPS swaps the two. */
/* clang-format off */
#define J2K_MQ_STATES(S)                                                                          \
    S(0x5601,  1,  1, 1) S(0x3401,  2,  6, 0) S(0x1801,  3,  9, 0) S(0x0ac1,  4, 12, 0)           \
    S(0x0521,  5, 29, 0) S(0x0221, 38, 33, 0) S(0x5601,  7,  6, 1) S(0x5401,  8, 14, 0)           \
    S(0x4801,  9, 14, 0) S(0x3801, 10, 14, 0) S(0x3001, 11, 17, 0) S(0x2401, 12, 18, 0)           \
    S(0x1c01, 13, 20, 0) S(0x1601, 29, 21, 0) S(0x5601, 15, 14, 1) S(0x5401, 16, 14, 0)           \
    S(0x5101, 17, 15, 0) S(0x4801, 18, 16, 0) S(0x3801, 19, 17, 0) S(0x3401, 20, 18, 0)           \
    S(0x3001, 21, 19, 0) S(0x2801, 22, 19, 0) S(0x2401, 23, 20, 0) S(0x2201, 24, 21, 0)           \
    S(0x1c01, 25, 22, 0) S(0x1801, 26, 23, 0) S(0x1601, 27, 24, 0) S(0x1401, 28, 25, 0)           \
    S(0x1201, 29, 26, 0) S(0x1101, 30, 27, 0) S(0x0ac1, 31, 28, 0) S(0x09c1, 32, 29, 0)           \
    S(0x08a1, 33, 30, 0) S(0x0521, 34, 31, 0) S(0x0441, 35, 32, 0) S(0x02a1, 36, 33, 0)           \
    S(0x0221, 37, 34, 0) S(0x0141, 38, 35, 0) S(0x0111, 39, 36, 0) S(0x0085, 40, 37, 0)           \
    S(0x0049, 41, 38, 0) S(0x0025, 42, 39, 0) S(0x0015, 43, 40, 0) S(0x0009, 44, 41, 0)           \
    S(0x0005, 45, 42, 0) S(0x0001, 45, 43, 0) S(0x5601, 46, 46, 0)
/* clang-format on */

/* A state is one word: Qe, then a byte each for the places in the table of the states after an LPS
 * and an MPS. A place is twice the state's number, plus its MPS, so bit 0 is this state's MPS. */
#define J2K_MQ_WORD(qe, after_mps, after_lps, swaps, mps) \
    (uint32_t)(qe) << 16 | (2 * (after_lps) + ((mps) ^ (swaps))) << 8 | (2 * (after_mps) + (mps)),
#define J2K_MQ_WORDS(...) J2K_MQ_WORD(__VA_ARGS__, 0) J2K_MQ_WORD(__VA_ARGS__, 1)
#define J2K_MQ_TABLE                \
    {                               \
        J2K_MQ_STATES(J2K_MQ_WORDS) \
    }

enum {
    J2K_MQ_PLACES = 2 * 47,
};

/* Table D.7. */
SPATE_INLINE uint32_t j2k_mq_first_state(const uint32_t *table, int context)
{
    const ptrdiff_t number = context == J2K_CONTEXT_ZERO      ? 4
                             : context == J2K_CONTEXT_RUN     ? 3
                             : context == J2K_CONTEXT_UNIFORM ? 46
                                                              : 0;
    return context == J2K_CONTEXT_NONE ? 0 : table[2 * number];
}

/* The registers of C.2. Byte `position` is B, which a carry may yet change. */
typedef struct j2k_mq {
    uint64_t c;
    uint32_t a, b;
    int ct, position;
} j2k_mq;

/* A block's room. Byte -1 is its own too, and what does not fit is lost. */
typedef struct j2k_bytes {
    uint8_t *data;
    int last;
} j2k_bytes;

SPATE_INLINE j2k_bytes j2k_bytes_of(const j2k_frame *frame, int index)
{
    const j2k_block *block = &frame->blocks[index];
    const j2k_bytes bytes = {frame->bytes + block->offset + 1,
                             (int)(block[1].offset - block->offset) - 2};
    return bytes;
}

SPATE_INLINE j2k_mq j2k_mq_start(void)
{
    const j2k_mq mq = {0, 0x8000, 0, 12, -1};
    return mq;
}

/* BYTEOUT, after C has been shifted -CT bits further than the standard would have. */
SPATE_INLINE void j2k_mq_put_byte(j2k_mq *mq, j2k_bytes bytes)
{
    const int unit = 27 - mq->ct; /* the place in C of B's lowest bit */
    const uint32_t carry = (uint32_t)(mq->c >> unit) & (mq->b != 0xff);
    const uint32_t finished = mq->b + carry;
    bytes.data[spate_min(mq->position++, bytes.last)] = (uint8_t)finished;
    const int count = finished == 0xff ? 7 : 8;
    mq->b = (uint32_t)(mq->c >> (unit - count)) - (carry << count);
    mq->c &= ((uint64_t)1 << (unit - count)) - 1;
    mq->ct += count;
}

/* After each pair of a pass's symbols, which C has room for. */
SPATE_INLINE void j2k_mq_put_bytes(j2k_mq *mq, j2k_bytes bytes)
{
    while (mq->ct <= 0)
        j2k_mq_put_byte(mq, bytes);
}

/* Codes a decision in a context's state, and returns the next state. */
SPATE_INLINE uint32_t j2k_mq_code(j2k_mq *mq, const uint32_t *table, uint32_t state,
                                  uint32_t decision)
{
    const uint32_t qe = state >> 16, rest = mq->a - qe, is_lps = (state ^ decision) & 1;
    const uint32_t next = table[state >> 8 * is_lps & 0xff];
    /* The MPS has the upper interval, unless that is the smaller. Masks keep branches out. */
    const uint32_t takes_upper = (is_lps ^ (rest < qe)) - 1;
    const uint32_t a = qe ^ ((qe ^ rest) & takes_upper);
    const int shift = 16 - j2k_bit_length(a | 1);
    mq->a = a << shift;
    mq->c = (mq->c + (qe & takes_upper)) << shift;
    mq->ct -= shift;
    return state ^ ((state ^ next) & ((a >> 15) - 1));
}

/* Writes all of C, which lies in every interval so far, and returns the number of bytes. */
SPATE_INLINE int j2k_mq_flush(j2k_mq mq, j2k_bytes bytes)
{
    for (int i = 0; i < 6; i++) {
        mq.c <<= mq.ct;
        mq.ct = 0;
        j2k_mq_put_byte(&mq, bytes);
    }
    return mq.position;
}

/* The fewest of the flushed bytes that decode everything that was coded up to `mq`. A decoder
 * follows them with ones, and that number must lie in the interval from C to C + A. */
SPATE_INLINE int j2k_mq_length(const j2k_mq *mq, const uint8_t *data, int count)
{
    const int spare_bits = 24; /* for the bytes that reach below C's lowest bit */
    int unit = 27 - mq->ct + spare_bits, length = mq->position + 1;
    int64_t low = (int64_t)(((uint64_t)mq->b << unit) + (mq->c << spare_bits));
    for (; length < count && unit >= 0; length++) {
        const uint32_t byte = data[length - 1];
        low -= (int64_t)byte << unit;
        const int64_t padded = (int64_t)1 << unit;
        if (length && byte != 0xff && low < padded &&
            padded <= low + ((int64_t)mq->a << spare_bits))
            break;
        unit -= byte == 0xff ? 7 : 8;
    }
    return length;
}

#endif
