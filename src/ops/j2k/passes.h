/* The coding passes of Annex D, for a whole column of a code-block at a time.
 *
 * Bit y of a mask stands for row y. Which samples are significant after a pass does not depend on
 * the arithmetic coder, so it is found first. Every context then follows from the masks before and
 * after the pass, with no order among the columns. */
#ifndef SPATE_J2K_PASSES_H
#define SPATE_J2K_PASSES_H

#include "ops/j2k/j2k.h"
#include "pixel/power.h"

typedef uint64_t j2k_mask;

enum {
    J2K_FRACTION = 4, /* bit-planes below the quantiser's step, for judging errors */
    J2K_SIGN_PLANE = 31,
};

typedef enum j2k_pass_kind {
    J2K_PROPAGATION,
    J2K_REFINEMENT,
    J2K_CLEANUP,
} j2k_pass_kind;

/* A symbol is twice its context, plus its decision. Contexts are numbered for simple logic. */
enum {
    J2K_CONTEXT_ZERO = 0,
    J2K_CONTEXT_SIGN = 16,
    J2K_CONTEXT_REFINE = 24,
    J2K_CONTEXT_RUN = 27,
    J2K_CONTEXT_UNIFORM = 28,
    J2K_CONTEXT_NONE, /* whose symbol codes nothing */
    J2K_CONTEXTS,
    J2K_END_OF_PASS = 2 * J2K_CONTEXT_NONE,
};

#define J2K_STRIPE_TOPS UINT64_C(0x1111111111111111)

/* The sign, and the magnitude with its fraction. The guard bits cover the wavelets' greatest gain.
 */
SPATE_INLINE uint32_t j2k_quantize(float coefficient, float scale)
{
    const int32_t magnitude = (int32_t)spate_mul(fabsf(coefficient), scale * (1 << J2K_FRACTION));
    return (uint32_t)magnitude | (spate_float_bits(coefficient) & 1u << J2K_SIGN_PLANE);
}

/* Of a block whose words have these bits between them. */
SPATE_INLINE int j2k_planes_in(uint32_t bits)
{
    return j2k_bit_length((bits & ~(1u << J2K_SIGN_PLANE)) >> J2K_FRACTION);
}

/* One of the five steps that transpose 32 words of 32 bits, for two words that are `span` apart. */
SPATE_INLINE void j2k_exchange(uint32_t *first, uint32_t *second, int span)
{
    const uint32_t moved = (*first >> span ^ *second) & 0xffffffffu / ((1u << span) + 1);
    *first ^= moved << span;
    *second ^= moved;
}

SPATE_INLINE j2k_mask j2k_rows(int height)
{
    return height < J2K_SIDE ? ((j2k_mask)1 << height) - 1 : ~(j2k_mask)0;
}

/* Which of each sample's neighbours are significant when the scan reaches it. */
typedef struct j2k_neighbours {
    j2k_mask left, right, up, down, diagonals[4];
} j2k_neighbours;

/* Both point at the column's mask, between those of the columns beside it. */
SPATE_INLINE j2k_neighbours j2k_neighbours_of(const j2k_mask *before, const j2k_mask *after)
{
    const j2k_mask tops = J2K_STRIPE_TOPS, bottoms = tops << 3;
    const j2k_neighbours near = {
        after[-1],
        before[1],
        after[0] << 1,
        before[0] >> 1,
        {after[-1] << 1, (after[-1] >> 1 & ~bottoms) | before[-1] >> 1,
         (after[1] << 1 & tops) | before[1] << 1, before[1] >> 1},
    };
    return near;
}

SPATE_INLINE j2k_mask j2k_any_beside(const j2k_neighbours *near)
{
    const j2k_mask *d = near->diagonals;
    return near->left | near->right | d[0] | d[1] | d[2] | d[3];
}

SPATE_INLINE j2k_mask j2k_any(const j2k_neighbours *near)
{
    return j2k_any_beside(near) | near->up | near->down;
}

/* What is significant after a propagation pass, given a lower bound on that. Repeating this for
 * every column until none changes gives the answer. */
SPATE_INLINE j2k_mask j2k_propagate(const j2k_mask *before, const j2k_mask *after, j2k_mask bits)
{
    const j2k_neighbours near = j2k_neighbours_of(before, after);
    const j2k_mask reached = bits & j2k_any(&near);
    /* A carry runs down each string of ones from the first that is reached. */
    return before[0] | reached | (bits & ~(bits + reached));
}

/* What a pass codes in a column. A symbol's bits are in the same place of several masks. */
typedef struct j2k_column {
    j2k_mask members, symbol[5];
    j2k_mask signs, sign_symbol[4];
    j2k_mask runs; /* the tops of stripes that start in run-length mode */
} j2k_column;

/* Table D.1. */
SPATE_INLINE void j2k_zero_contexts(j2k_mask context[4], const j2k_neighbours *near,
                                    int orientation)
{
    const j2k_mask *d = near->diagonals;
    const j2k_mask left = d[0] | d[1], right = d[2] | d[3], pair = (d[0] & d[1]) | (d[2] & d[3]);
    const j2k_mask d1 = left | right, d2 = pair | (left & right), d3 = pair & left & right;
    const j2k_mask h1 = near->left | near->right, h2 = near->left & near->right;
    const j2k_mask v1 = near->up | near->down, v2 = near->up & near->down;
    if (orientation == J2K_HH) {
        context[3] = d2;
        context[2] = d3 | (~d2 & d1);
        context[1] = ~d2 & (h2 | v2 | (h1 & v1));
        context[0] = ~d3 & (h1 | v1);
        return;
    }
    const bool is_turned = orientation == J2K_HL;
    const j2k_mask along1 = is_turned ? v1 : h1, along2 = is_turned ? v2 : h2;
    const j2k_mask across1 = is_turned ? h1 : v1, across2 = is_turned ? h2 : v2;
    context[3] = along1;
    context[2] = along2 | (~along1 & across1);
    context[1] = (along1 & ~along2 & across1) | (~along1 & (across2 | (~across1 & d2)));
    context[0] = ~along2 & ~across1 & d1;
}

/* Table D.2: whether two neighbours' signs fail to cancel, and whether their sum is negative. */
typedef struct j2k_sign_sum {
    j2k_mask counts, is_negative;
} j2k_sign_sum;

SPATE_INLINE j2k_sign_sum j2k_add_signs(j2k_mask a, j2k_mask a_sign, j2k_mask b, j2k_mask b_sign)
{
    const j2k_mask positive = (a & ~a_sign) | (b & ~b_sign), negative = (a & a_sign) | (b & b_sign);
    const j2k_sign_sum sum = {positive ^ negative, negative & ~positive};
    return sum;
}

/* Table D.3. */
SPATE_INLINE void j2k_sign_symbols(j2k_mask symbol[4], const j2k_neighbours *near,
                                   const j2k_mask *signs)
{
    const j2k_sign_sum h = j2k_add_signs(near->left, signs[-1], near->right, signs[1]);
    const j2k_sign_sum v = j2k_add_signs(near->up, signs[0] << 1, near->down, signs[0] >> 1);
    symbol[0] = signs[0] ^ (h.is_negative | (~h.counts & v.is_negative));
    symbol[1] = h.counts;
    symbol[2] = v.counts;
    symbol[3] = h.counts & v.counts & ~(h.is_negative ^ v.is_negative);
}

/* A propagation or a cleanup pass. `pending` has the samples that this plane has yet to code. */
SPATE_INLINE j2k_column j2k_significance_column(bool is_cleanup, const j2k_mask *before,
                                                const j2k_mask *after, const j2k_mask *signs,
                                                j2k_mask pending, int orientation)
{
    const j2k_neighbours near = j2k_neighbours_of(before, after);
    j2k_column column;
    column.members = is_cleanup ? pending : pending & j2k_any(&near);
    column.signs = column.symbol[0] = after[0] & ~before[0];
    j2k_zero_contexts(column.symbol + 1, &near, orientation);
    j2k_sign_symbols(column.sign_symbol, &near, signs);

    const j2k_mask alone =
        pending & ~(j2k_any_beside(&near) | near.down | (near.up & J2K_STRIPE_TOPS));
    const j2k_mask pairs = alone & alone >> 1;
    column.runs = is_cleanup ? pairs & pairs >> 2 & J2K_STRIPE_TOPS : 0;
    return column;
}

/* Table D.4. `members` were significant before this plane, and `refined` before the last. */
SPATE_INLINE j2k_column j2k_refinement_column(const j2k_mask *significant, j2k_mask members,
                                              j2k_mask refined, j2k_mask bits)
{
    const j2k_neighbours near = j2k_neighbours_of(significant, significant);
    const j2k_column column = {members, {bits, ~refined & j2k_any(&near), refined}};
    return column;
}

SPATE_INLINE uint32_t j2k_stripe(j2k_mask mask, int top)
{
    return (uint32_t)(mask >> top) & 15;
}

/* The symbols of a stripe's four rows, in a byte each. */
SPATE_INLINE uint32_t j2k_gather(const j2k_mask *masks, int count, int first_context, int top)
{
    uint32_t symbols = 0x02020202u * (uint32_t)first_context;
    SPATE_UNROLL
    for (int i = 0; i < count; i++)
        symbols |= j2k_stripe(masks[i], top) * (0x204081u << i) & 0x01010101u << i;
    return symbols;
}

/* The rows whose own symbols a column has in a stripe: a run stands for those to its first one. */
SPATE_INLINE uint32_t j2k_coded_rows(const j2k_column *column, int top)
{
    const uint32_t ones = j2k_stripe(column->signs, top),
                   members = j2k_stripe(column->members, top);
    return column->runs >> top & 1 ? members & ~(ones ^ (ones - 1)) : members;
}

SPATE_INLINE int j2k_count_symbols(const j2k_column *column, int top)
{
    const uint32_t ones = j2k_stripe(column->signs, top);
    return j2k_ones(j2k_coded_rows(column, top) << 4 | ones) +
           (column->runs >> top & 1 ? (ones ? 3 : 1) : 0);
}

/* The CPU stores a symbol either way, since it could not predict a branch. */
SPATE_INLINE uint8_t *j2k_put_if(uint8_t *next, uint32_t symbol, uint32_t is_coded)
{
#ifdef __CUDA_ARCH__
    if (is_coded)
#endif
        *next = (uint8_t)symbol;
    return next + is_coded;
}

/* Writes a column's symbols in the stripe that starts at row `top`, and returns their end. */
SPATE_INLINE uint8_t *j2k_put_symbols(uint8_t *next, const j2k_column *column, int kind, int top)
{
    const uint32_t ones = j2k_stripe(column->signs, top);
    if (kind == J2K_CLEANUP && column->runs >> top & 1) {
        *next++ = (uint8_t)(2 * J2K_CONTEXT_RUN + (ones != 0));
        if (!ones)
            return next;
        const int first = j2k_lowest_one(ones);
        *next++ = (uint8_t)(2 * J2K_CONTEXT_UNIFORM + (first >> 1));
        *next++ = (uint8_t)(2 * J2K_CONTEXT_UNIFORM + (first & 1));
    }
    const bool refines = kind == J2K_REFINEMENT;
    const uint32_t rows =
        kind == J2K_CLEANUP ? j2k_coded_rows(column, top) : j2k_stripe(column->members, top);
    const uint32_t symbols = j2k_gather(column->symbol, refines ? 3 : 5,
                                        refines ? J2K_CONTEXT_REFINE : J2K_CONTEXT_ZERO, top);
    const uint32_t signs = j2k_gather(column->sign_symbol, 4, J2K_CONTEXT_SIGN, top);
    SPATE_UNROLL
    for (int row = 0; row < 4; row++) {
        next = j2k_put_if(next, symbols >> 8 * row, rows >> row & 1);
        if (!refines)
            next = j2k_put_if(next, signs >> 8 * row, ones >> row & 1);
    }
    return next;
}

/* The rest takes a column's mask in the plane that is coded, with the lower planes' masks at
 * multiples of -stride. A decoder puts a magnitude in the middle of what it knows. */

/* The sum over some samples of their next `count` bits, each of which `flip` may invert. */
SPATE_INLINE int64_t j2k_sum_bits(const j2k_mask *plane, int stride, int count, j2k_mask samples,
                                  j2k_mask flip)
{
    int64_t sum = 0;
    for (int i = 1; i <= count; i++)
        sum = 2 * sum + j2k_ones(samples & (plane[(ptrdiff_t)-i * stride] ^ flip));
    return sum;
}

SPATE_INLINE int j2k_sum_fractions(const j2k_mask *plane, int stride, j2k_mask samples)
{
    return (int)j2k_sum_bits(plane, stride, J2K_FRACTION, samples, 0);
}

/* How far a pass lowers the squared error, in the square of the plane's unit over 2^(below + 1).
 * With t for a magnitude in those units, that is 3t - 9/4 on becoming significant, and
 * |t mod 2 - 1| - 1/4 on being refined. It takes all the planes `below`: in a flat block, rough
 * gains would err alike, and by more than the error that is left. */
SPATE_INLINE int64_t j2k_gain(const j2k_mask *plane, int stride, int below,
                              const j2k_column *column, int kind)
{
    const int64_t quarter = (int64_t)1 << (below - 1);
    if (kind == J2K_REFINEMENT)
        return 2 * j2k_sum_bits(plane, stride, below, column->members, ~*plane) -
               (quarter - 1) * j2k_ones(column->members);
    return 6 * j2k_sum_bits(plane, stride, below, column->signs, 0) +
           3 * (quarter + 1) * j2k_ones(column->signs);
}

/* The squared error that is left after the plane, in 1024ths of the square of its unit. */
SPATE_INLINE int j2k_residue(const j2k_mask *plane, int stride, j2k_mask significant)
{
    /* A fraction of u sixteenths errs by 2u + 1 32nds, or by 2u - 15 if it is significant. */
    int squares = 0;
    j2k_mask counted = significant;
    SPATE_UNROLL
    for (int i = 1; i <= J2K_FRACTION; i++) {
        const j2k_mask bits = plane[(ptrdiff_t)-i * stride];
        squares = 2 * squares + j2k_sum_fractions(plane, stride, bits);
        counted |= bits;
    }
    return 4 * squares + 4 * j2k_sum_fractions(plane, stride, counted) + j2k_ones(counted) -
           64 * j2k_sum_fractions(plane, stride, significant) + 224 * j2k_ones(significant);
}

/* Roughly the bits of a plane in which `known` samples were significant and `fresh` become so. */
SPATE_INLINE uint32_t j2k_estimate_plane(int samples, int known, int fresh)
{
    const float rest = (float)(samples - known), ones = (float)fresh, zeros = rest - ones;
    const float entropy = spate_mul(rest, spate_log2(rest)) - spate_mul(ones, spate_log2(ones)) -
                          spate_mul(zeros, spate_log2(zeros));
    return (uint32_t)((int)entropy + known + fresh);
}

#endif
