/* Pixels as offsets dz from a reference orbit Z: dz <- (2 Z + dz) dz + dc.
 *
 * A tile makes passes along the orbit with one index, so that each point is loaded once for all its
 * pixels. A block in which a pixel escapes or must rebase is undone for that pixel, and it waits
 * there until the pass ends. */
#ifndef SPATE_MANDELBROT_MIXED_H
#define SPATE_MANDELBROT_MIXED_H

#include "ops/mandelbrot/lanes.h"

/* log2 of a |dz / Z| below which no pixel of a block can come near 0. */
#define FAR_FROM_ZERO (-4)
/* An exponent well within the range of `real`. */
#define IN_RANGE (32 - BIAS)
/* log2 of the most plain blocks that are taken without a new look for a BLA. */
#define RUN_LEVEL 4
/* The same with no test for rebasing, which rests on an estimate of dz's growth. */
#define SAFE_RUN_LEVEL 2

typedef struct mixed_lanes {
    real x[LANES], y[LANES]; /* dz */
    int exponent[LANES];
    real cx[LANES], cy[LANES]; /* dc, with one exponent for all */
    int c_exponent;
    int at[LANES];     /* the pixel's point of the orbit, or 0 once it is finished */
    int before[LANES]; /* its steps in earlier passes */
} mixed_lanes;

TILE_INLINE scaled offset_of(const mixed_lanes *z, int i)
{
    return scaled_of(z->x[i], z->y[i], z->exponent[i]);
}

TILE_INLINE scaled delta_of(const mixed_lanes *z, int i)
{
    return scaled_of(z->cx[i], z->cy[i], z->c_exponent);
}

TILE_INLINE void set_offset(mixed_lanes *z, int i, int condition, scaled dz)
{
    z->x[i] = choose(condition, dz.x, z->x[i]);
    z->y[i] = choose(condition, dz.y, z->y[i]);
    z->exponent[i] ^= (z->exponent[i] ^ dz.exponent) & -condition;
}

TILE_INLINE void apply_bla(mixed_lanes *z, const spate_bla *bla, int at, int length)
{
    const scaled a = narrow(bla->a), b = narrow(bla->b);
    FOR_LANES(i) {
        const int goes = z->at[i] == at;
        set_offset(z, i, goes,
                   normalise(sum(product(a, offset_of(z, i)), product(b, delta_of(z, i)))));
        z->at[i] += length & -goes;
    }
}

/* dz and dc with one exponent, whose power is a factor that fused multiplies take for free. */
typedef struct plain_lanes {
    real x[LANES], y[LANES], cx[LANES], cy[LANES], unit[LANES];
} plain_lanes;

/* The next dz; and of the present z, its squared size and whether it is clear of rebasing. */
typedef struct plain_step {
    real x, y, size;
    int is_clear;
} plain_step;

TILE_INLINE plain_step step_plainly(const plain_lanes *z, int i, real x, real y,
                                    const plain_quad *quad, int point)
{
    const real twice_x = quad->x[point], twice_y = quad->y[point];
    const real tx = twice_x + z->unit[i] * x, ty = twice_y + z->unit[i] * y;
    const real zx = tx - twice_x * 0.5f, zy = ty - twice_y * 0.5f;
    const plain_step next = {tx * x + z->cx[i] - ty * y, ty * x + z->cy[i] + tx * y,
                             zx * zx + zy * zy, larger_size(zx, zy) >= quad->floor[point]};
    return next;
}

/* `may_rebase` is a constant. A pixel that has escaped stays out, so one test finds it. Returns
 * whether any pixel got through. */
TILE_INLINE bool take_plain_block(plain_lanes *z, int *places, const plain_quad *quads, int at,
                                  real bailout, bool may_rebase)
{
    real x[LANES], y[LANES], size[LANES];
    int goes[LANES];
    FOR_LANES(i) {
        x[i] = z->x[i];
        y[i] = z->y[i];
        goes[i] = places[i] == at;
    }
    plain_quad quad;
    UNROLL
    for (int step = 0; step < SPATE_BLOCK; step++) {
        if (step % 4 == 0)
            quad = quads[(unsigned)at / 4 + (size_t)step / 4];
        FOR_LANES(i) {
            const plain_step next = step_plainly(z, i, x[i], y[i], &quad, step % 4);
            if (may_rebase)
                goes[i] &= next.is_clear;
            size[i] = next.size;
            x[i] = next.x;
            y[i] = next.y;
        }
    }
    int any = 0;
    FOR_LANES(i) {
        goes[i] &= size[i] <= bailout;
        z->x[i] = choose(goes[i], x[i], z->x[i]);
        z->y[i] = choose(goes[i], y[i], z->y[i]);
        places[i] += SPATE_BLOCK & -goes[i];
        any |= goes[i];
    }
    return across_lanes_any(any);
}

TILE_INLINE void make_plain(plain_lanes *plain, const mixed_lanes *z)
{
    FOR_LANES(i) {
        const int exponent = spate_max(z->exponent[i], z->c_exponent);
        const scaled dz = rescale(offset_of(z, i), exponent);
        const scaled dc = rescale(delta_of(z, i), exponent);
        plain->x[i] = dz.x;
        plain->y[i] = dz.y;
        plain->cx[i] = dc.x;
        plain->cy[i] = dc.y;
        plain->unit[i] = power_of_two(exponent);
    }
}

TILE_INLINE void keep_plain(mixed_lanes *z, const plain_lanes *plain)
{
    FOR_LANES(i) {
        const int exponent = spate_max(z->exponent[i], z->c_exponent);
        set_offset(z, i, 1, normalise(scaled_of(plain->x[i], plain->y[i], exponent)));
    }
}

TILE_INLINE void take_plain_blocks(mixed_lanes *z, const spate_escape_plan *plan, int first,
                                   int end, bool may_rebase)
{
    plain_lanes plain;
    make_plain(&plain, z);
    const plain_quad *quads = (const plain_quad *)plan->reference.plain[SPATE_DOUBLE];
    for (int at = first; at < end; at += SPATE_BLOCK)
        if (!take_plain_block(&plain, z->at, quads, at, bailout_of(plan), may_rebase))
            break;
    keep_plain(z, &plain);
}

TILE_INLINE int hazards_of(const spate_escape_plan *plan)
{
    return plan->counts ? SPATE_NEAR_ZERO | SPATE_NEAR_RIM : SPATE_NEAR_ZERO;
}

/* Advances each waiting pixel through its block as far as is certainly safe, at a fifth of the cost
 * of tested steps. Each has its own block, so this suits a GPU alone. */
TILE_INLINE void approach(mixed_lanes *z, const spate_escape_plan *plan)
{
    const spate_reference *reference = &plan->reference;
    const int at = z->at[0], block = (int)((unsigned)at / SPATE_BLOCK);
    if (at % SPATE_BLOCK != 1 || at + SPATE_BLOCK > reference->last ||
        reference->blas[spate_bla_index(block, 0)].hazards & hazards_of(plan))
        return;
    const plain_quad *quads = (const plain_quad *)reference->plain[SPATE_DOUBLE] + (unsigned)at / 4;
    plain_lanes plain;
    make_plain(&plain, z);
    plain_quad quad;
    int goes = 1;
    UNROLL
    for (int step = 0; step < SPATE_BLOCK - 1; step++) {
        if (step % 4 == 0)
            quad = quads[step / 4];
        const plain_step next = step_plainly(&plain, 0, plain.x[0], plain.y[0], &quad, step % 4);
        goes &= next.is_clear & (next.size <= 0.99f * bailout_of(plan));
        plain.x[0] = choose(goes, next.x, plain.x[0]);
        plain.y[0] = choose(goes, next.y, plain.y[0]);
        z->at[0] += goes;
    }
    keep_plain(z, &plain);
}

/* A pixel at a point of the orbit. */
typedef struct sighting {
    scaled z, next; /* Z + dz, and the next dz less dc */
    int escapes, needs_rebase;
} sighting;

/* |z|^2 - 4 is the point's margin plus (2 Z + dz) . dz, which is right however small both are. */
TILE_INLINE sighting sight(const spate_orbit_point *point, scaled dz, real bailout)
{
    const scaled reference = rescale(scaled_of((real)point->x, (real)point->y, point->exponent),
                                     spate_max(point->exponent, dz.exponent));
    const scaled z = sum(reference, dz);
    const scaled twice = scaled_of(z.x + reference.x, z.y + reference.y, z.exponent);
    const scaled slack = scaled_of(SPATE_COUNT_BAILOUT - bailout, 0,
                                   bailout > SPATE_COUNT_BAILOUT ? 0 : ZERO_EXPONENT);
    const scaled excess =
        sum(sum(scaled_of(point->margin, 0, point->margin_exponent), slack),
            scaled_of(twice.x * dz.x + twice.y * dz.y, 0, twice.exponent + dz.exponent));
    const sighting seen = {z, product(twice, dz), excess.x > 0,
                           norm(z) < SPATE_REBASE_RATIO * SPATE_REBASE_RATIO * norm(reference)};
    return seen;
}

TILE_INLINE int take_careful_step(mixed_lanes *z, int i, int is_due, const spate_orbit_point *point,
                                  real bailout)
{
    const sighting seen = sight(point, offset_of(z, i), bailout);
    const int goes = is_due & ~(seen.escapes | seen.needs_rebase);
    set_offset(z, i, goes, normalise(sum(seen.next, delta_of(z, i))));
    z->at[i] += goes;
    return goes;
}

TILE_INLINE void take_careful_block(mixed_lanes *z, const spate_orbit_point *points, int at,
                                    real bailout)
{
    for (const int end = at + SPATE_BLOCK; at < end; at++) {
        const spate_orbit_point point = points[at];
        FOR_LANES(i)
            take_careful_step(z, i, z->at[i] == at, &point, bailout);
    }
}

/* Takes each waiting pixel to the very point at which it stops, and gives that point. */
TILE_INLINE void catch_up(mixed_lanes *z, const spate_reference *reference, real bailout,
                          spate_orbit_point *points)
{
    for (int step = 0, any = 1; across_lanes_any(any); step++) {
        FOR_LANES(i)
            points[i] = reference->points[z->at[i]];
        const int last = step < SPATE_BLOCK ? reference->last : 0;
        any = 0;
        FOR_LANES(i)
            any |= take_careful_step(z, i, (z->at[i] > 0) & (z->at[i] < last), &points[i], bailout);
    }
}

/* The largest exponent of the pixels that are at this point and have iterations left. */
TILE_INLINE int largest_exponent(const mixed_lanes *z, int at, int iterations)
{
    int largest = 0;
    FOR_LANES(i) {
        const int runs = (z->at[i] == at) & (z->before[i] + at <= iterations);
        largest = spate_max(largest, (z->exponent[i] - 2 * ZERO_EXPONENT) & -runs);
    }
    return across_lanes_max(largest) + 2 * ZERO_EXPONENT;
}

/* log2 of how far the offsets are from being small enough for this BLA. */
TILE_INLINE float excess_over(const spate_bla *bla, float log2_dz, float log2_dc)
{
    return spate_maxf(log2_dz - bla->z_radius, log2_dc - bla->c_radius);
}

/* The end of the run of 2^level blocks that holds `block`, or 0 if it cannot be taken as one.
 * Where dc is in range no offset can leave it, so the exponents may stand for that long. */
TILE_INLINE int end_of_run(const spate_reference *reference, const mixed_lanes *z, int block,
                           int level, int hazards)
{
    const int first = block >> level << level, end = 1 + (first + (1 << level)) * SPATE_BLOCK;
    const bool is_plain = z->c_exponent > IN_RANGE && end <= reference->last &&
                          !(reference->blas[spate_bla_index(first, level)].hazards & hazards);
    return is_plain ? end : 0;
}

/* Advances the pixels at point `at` by one BLA or one run of blocks, and returns the new point. */
TILE_INLINE int advance(const spate_escape_plan *plan, mixed_lanes *z, int at, int largest)
{
    const spate_reference *reference = &plan->reference;
    const int block = (int)((unsigned)at / SPATE_BLOCK);
    const spate_bla *first = &reference->blas[spate_bla_index(block, 0)];
    const float log2_dz = (float)largest + 1.5f, log2_dc = (float)z->c_exponent + 1;
    const float excess = excess_over(first, log2_dz, log2_dc),
                safe = FAR_FROM_ZERO - SPATE_NEGLIGIBLE;
    const int level = excess > 0 ? -1
                                 : spate_bla_level(reference->blas, at, reference->last, log2_dz,
                                                   log2_dc, SPATE_DOUBLE);
    if (level >= 0) {
        apply_bla(z, &reference->blas[spate_bla_index(block, level)], at, SPATE_BLOCK << level);
        return at + (SPATE_BLOCK << level);
    }

    const int hazards = hazards_of(plan);
    int end = at + SPATE_BLOCK;
    if (first->hazards & hazards) {
        take_careful_block(z, reference->points, at, bailout_of(plan));
    } else if (excess <= safe) {
        const int run_end = block % (1 << SAFE_RUN_LEVEL)
                                ? 0
                                : end_of_run(reference, z, block, SAFE_RUN_LEVEL, hazards);
        if (run_end && excess_over(&reference->blas[spate_bla_index(block, SAFE_RUN_LEVEL)],
                                   log2_dz, log2_dc) <= safe)
            end = run_end;
        take_plain_blocks(z, plan, at, end, false);
    } else {
        end = spate_max(end, end_of_run(reference, z, block, RUN_LEVEL, hazards));
        take_plain_blocks(z, plan, at, end, true);
    }
    return end;
}

/* Returns false if the frame is to stop. */
TILE_INLINE bool run_pass(const spate_escape_plan *plan, mixed_lanes *z, int at, unsigned *effort)
{
    while (++*effort % STOP_INTERVAL || !should_stop(&plan->stop, true)) {
        const int largest = largest_exponent(z, at, plan->iterations);
        if (at + SPATE_BLOCK > plan->reference.last || largest < ZERO_EXPONENT)
            return true;
        at = advance(plan, z, at, largest);
    }
    return false;
}

/* Finishes the pixels that are done, and puts the others at the orbit's first point. */
TILE_INLINE bool end_pass(const spate_escape_plan *plan, mixed_lanes *z, tile_result *result)
{
    spate_orbit_point points[LANES];
    const real bailout = bailout_of(plan);
    if (LANES == 1)
        approach(z, plan);
    catch_up(z, &plan->reference, bailout, points);
    int any = 0;
    FOR_LANES(i) {
        const sighting seen = sight(&points[i], offset_of(z, i), bailout);
        const int escapes = (z->at[i] > 0) & seen.escapes;
        const scaled whole = rescale(seen.z, 0), rebased = normalise(seen.z);
        z->before[i] += z->at[i];
        result->count[i] |= z->before[i] & -escapes;
        result->x[i] = (float)choose(escapes, whole.x, result->x[i]);
        result->y[i] = (float)choose(escapes, whole.y, result->y[i]);
        z->at[i] = (z->at[i] > 0) & ~escapes & (z->before[i] < plan->iterations);
        set_offset(z, i, z->at[i], normalise(sum(product(rebased, rebased), delta_of(z, i))));
        any |= z->at[i];
    }
    return across_lanes_any(any);
}

/* A pixel that starts a pass just as it started an earlier one is in a cycle. */
TILE_INLINE void drop_cycles(mixed_lanes *z, mixed_lanes *earlier, int pass)
{
    FOR_LANES(i) {
        const int cycles = (z->x[i] == earlier->x[i]) & (z->y[i] == earlier->y[i]) &
                           (z->exponent[i] == earlier->exponent[i]);
        z->at[i] &= ~cycles;
        set_offset(earlier, i, (pass & (pass - 1)) == 0, offset_of(z, i));
    }
}

TILE_INLINE void start_from_series(const spate_escape_plan *plan, const tile_result *place,
                                   mixed_lanes *z)
{
    const spate_series *series = &plan->reference.series;
    const scaled radius = narrow(plan->reference.radius);
    z->c_exponent = radius.exponent;
    FOR_LANES(i) {
        const scaled u = scaled_of((real)((column_of(place, i) - plan->column) * plan->step_x),
                                   (real)((plan->row - row_of(place, i)) * plan->step_y), 0);
        scaled dz = scaled_of(0, 0, series->exponent);
        UNROLL
        for (int k = SPATE_SERIES_TERMS - 1; k >= 0; k--)
            dz = product(u, scaled_of(dz.x + (real)series->terms[k][0],
                                      dz.y + (real)series->terms[k][1], dz.exponent));
        dz = normalise(dz);
        z->x[i] = dz.x;
        z->y[i] = dz.y;
        z->exponent[i] = dz.exponent;
        z->cx[i] = u.x * radius.x;
        z->cy[i] = u.y * radius.x;
        z->at[i] = series->at & -is_in_picture(plan, place, i);
        z->before[i] = 0;
    }
}

TILE_INLINE void mixed_tile(const spate_escape_plan *plan, int left, int top)
{
    tile_result result = {left, top};
    mixed_lanes z, earlier;
    start_from_series(plan, &result, &z);
    FOR_LANES(i) {
        earlier.x[i] = earlier.y[i] = 0;
        earlier.exponent[i] = 0;
    }
    unsigned effort = 0;
    for (int pass = 1, at = plan->reference.series.at;
         run_pass(plan, &z, at, &effort) && end_pass(plan, &z, &result); pass++, at = 1)
        drop_cycles(&z, &earlier, pass);

    float cx[LANES], cy[LANES];
    FOR_LANES(i) {
        const scaled dc = rescale(delta_of(&z, i), 0);
        cx[i] = (float)plan->re + (float)dc.x;
        cy[i] = (float)plan->im + (float)dc.y;
    }
    store_tile(plan, &result, cx, cy);
}

#endif
