/* For screen.h: which cells show something sheer, such as a veil, and what colour that has.
 *
 * One colour cannot tell: blue gauze on green looks like solid teal. But a solid varies with its
 * shading, toward black, and something sheer varies with its opacity, toward the screen. */
#ifndef SPATE_KEY_SHEER_H
#define SPATE_KEY_SHEER_H

#include "ops/key/fit.h"

/* The terms that follow the second fit's. */
enum {
    KEY_VOTERS,
    KEY_VOTES,
    KEY_OBJECTIONS, /* dense cells' votes against, which count only outside the wedge */
    KEY_TOWARD,     /* three: from the screen to the sheer cells */
};

/* The colours screen + d * step, of which the cell's is at d = 1 and the true one at 1 / alpha. */
typedef struct key_ray {
    spate_rgb step;
    float t;         /* by the usual wedge */
    float near, far; /* d where it leaves that wedge, and where it leaves the gamut */
} key_ray;

SPATE_INLINE float key_gamut_end(float start, float step)
{
    return (step > 0 ? 1 - start : start + 0.02f) / (fabsf(step) + 1e-4f);
}

SPATE_INLINE key_ray key_ray_through(const key_detection *detection, spate_rgb screen,
                                     spate_rgb color)
{
    const spate_key_node node = key_wedge_about(detection, screen);
    key_ray ray = {rgb_subtract(color, screen), spate_key_wedge(&node, color)};
    ray.near = 1 / spate_maxf(1 - ray.t, 0.02f);
    ray.far = spate_minf(
        spate_minf(key_gamut_end(screen.r, ray.step.r), key_gamut_end(screen.g, ray.step.g)),
        key_gamut_end(screen.b, ray.step.b));
    return ray;
}

SPATE_INLINE spate_rgb key_direction(spate_rgb color)
{
    return rgb_scale(color, 1 / sqrtf(rgb_dot(color, color) + 1e-9f));
}

/* The variance that a change in one direction does not explain. */
SPATE_INLINE float key_unexplained(spate_moments m, spate_rgb direction)
{
    return spate_maxf(m.rr + m.gg + m.bb - rgb_dot(direction, moments_times(m, direction)), 0);
}

/* From -1, if shading explains the variation, to 1 if opacity does. */
SPATE_INLINE float key_evidence(spate_moments m, spate_rgb shading, spate_rgb opacity)
{
    const float if_solid = key_unexplained(m, shading), if_sheer = key_unexplained(m, opacity);
    return (if_solid - if_sheer) / (if_solid + if_sheer + 2.3e-4f);
}

/* 1 if no hue of the screen's shows. Only something dense, such as a drink, is sheer there. */
SPATE_INLINE float key_outside(const key_ray *ray)
{
    return spate_saturate(-14 * ray->t);
}

/* Whether a cell is the inside of one thing, and not an edge or a pattern. */
SPATE_INLINE float key_plainness(const key_ray *ray, spate_rgb color, spate_moments covariance)
{
    const spate_rgb opacity = key_direction(ray->step);
    const float per_length = 1 / sqrtf(rgb_dot(ray->step, ray->step) + 1e-6f);
    const float pattern = sqrtf(spate_minf(key_unexplained(covariance, opacity),
                                           key_unexplained(covariance, key_direction(color))));
    const float steepest = 0.23f - 0.06f * key_outside(ray);
    return spate_saturate((steepest - moments_spread(covariance, opacity) * per_length) * 6) *
           spate_saturate((0.2f - pattern * per_length) * 7);
}

/* From the variation within a cell, and from it to those of its neighbours that are like it.
 * `alike` gets their count. */
SPATE_INLINE float key_cell_evidence(const key_measurements *measured, int index,
                                     const key_ray *ray, float *alike)
{
    const spate_rgb color = measured->cells[index].mean;
    const spate_rgb shading = key_direction(color), opacity = key_direction(ray->step);
    const float length = rgb_dot(ray->step, opacity) + 1e-6f;
    const int column = index % SPATE_KEY_COLUMNS, row = index / SPATE_KEY_COLUMNS;
    float changes = 0, count = 0;
    float sum = 2 * key_evidence(measured->covariances[index], shading, opacity);
    KEY_UNROLL
    for (int side = 0; side < 4; side++) {
        const int x = spate_clamp(column + (side == 0) - (side == 1), 0, SPATE_KEY_COLUMNS - 1);
        const int y = spate_clamp(row + (side == 2) - (side == 3), 0, SPATE_KEY_ROWS - 1);
        const int other = y * SPATE_KEY_COLUMNS + x;
        const spate_rgb change = rgb_subtract(measured->cells[other].mean, color);
        const spate_moments none = {0};
        /* An edge in the neighbour would look like a change of opacity. */
        const float edge = moments_spread(measured->covariances[other], opacity) +
                           0.3f * sqrtf(rgb_dot(change, change));
        const float likeness = other == index ? 0 : spate_saturate(2 - edge / (0.15f * length));
        sum += likeness * key_evidence(moments_add(none, 1, change), shading, opacity);
        changes += likeness * rgb_dot(change, change);
        count += likeness;
    }
    *alike = count;
    /* What varies no more than its noise does not even show the screen's light through it. */
    const spate_moments own = measured->covariances[index];
    const float noise = spate_minf(key_unexplained(own, shading), key_unexplained(own, opacity)) *
                            (3.0f / KEY_SAMPLES) +
                        1e-6f;
    return sum / 6 -
           0.36f * spate_ramp(changes / (count * noise + 1e-12f), 2.2f, 1) * spate_saturate(count);
}

/* Adds the cell's vote to its terms for the second fit, and returns its own evidence. */
SPATE_INLINE float key_vote_on_sheer(const key_detection *detection,
                                     const key_measurements *measured, int index, spate_rgb screen,
                                     key_terms *terms)
{
    const spate_rgb color = measured->cells[index].mean;
    const key_ray ray = key_ray_through(detection, screen, color);
    /* Too near the screen's colour to show a direction. */
    const float depth = spate_ramp(ray.t, 0.82f, 0.7f);
    if (depth == 0)
        return 0;
    float alike = 0;
    const float evidence = key_cell_evidence(measured, index, &ray, &alike);
    /* The more colours there are that would look like this if sheer, the likelier that is. */
    const float room = spate_maxf(ray.far - spate_maxf(ray.near, 1), 0);
    const float vote =
        evidence + 0.3f * spate_minf(room, 1.1f) - 0.093f - 0.15f * key_outside(&ray);
    /* Outside the wedge it takes evidence to vote. There is none that is sure near black, or in PQ,
     * whose shading does not point to black. */
    const float sureness =
        detection->is_pq ? 0 : 6 * fabsf(evidence) * spate_ramp(rgb_max(color), 0.15f, 0.3f);
    const float voter = key_plainness(&ray, color, measured->covariances[index]) *
                        spate_ramp(ray.t + sureness, 0, 0.67f) * depth * spate_saturate(alike);
    const spate_rgb toward = rgb_scale(ray.step, voter * spate_maxf(vote, 0));
    float *more = terms->of + KEY_BY_Y;
    /* A dress says nothing of the veil beside it, but much of its own blurred edge. */
    const float objector = vote < 0 ? voter * spate_ramp(ray.t, 0.46f, 0) : 0;
    more[KEY_VOTERS] = voter - objector;
    more[KEY_VOTES] = (voter - objector) * vote;
    more[KEY_OBJECTIONS] = objector * vote;
    more[KEY_TOWARD] = toward.r, more[KEY_TOWARD + 1] = toward.g, more[KEY_TOWARD + 2] = toward.b;
    return evidence;
}

/* From 0 to 1. The cells about it must have voted so, and lie on the same ray. */
SPATE_INLINE float key_sheerness(const key_row *row, int column, const key_ray *ray)
{
    const float objections = 4 * key_outside(ray) * row->sums[KEY_MORE + KEY_OBJECTIONS][column];
    const float votes = (row->sums[KEY_MORE + KEY_VOTES][column] + objections) /
                        (row->sums[KEY_MORE + KEY_VOTERS][column] + 1);
    const spate_rgb toward = key_color_sum(row, KEY_MORE + KEY_TOWARD - 1, column);
    const float cosine = rgb_dot(key_direction(toward), key_direction(ray->step));
    /* Outside the wedge a cell may well be solid, whatever the vote. */
    return spate_saturate((votes - 0.06f) * 3.5f) * spate_saturate(2 - (1 - cosine) / 0.032f) *
           spate_saturate(0.6f + 50 * spate_maxf(ray->t, 0));
}

/* Where the ray crosses the hue of skin and hair, or `end` if that is sooner or it does not. */
SPATE_INLINE float key_stop_at_skin(spate_rgb screen, const key_ray *ray, float end)
{
    /* The cosine and sine of 24 degrees. */
    const spate_rgb along = chroma_weights(0.914f, 0.407f);
    const spate_rgb across = chroma_weights(-0.407f, 0.914f);
    const float start = rgb_dot(across, screen), rate = rgb_dot(across, ray->step);
    const float d = spate_minf(start * rate < -1e-9f ? -start / rate : end, end);
    return end +
           (d - end) * spate_ramp(rgb_dot(along, rgb_add(screen, d, ray->step)), -0.03f, 0.03f);
}

/* The likeliest colour of a sheer cell. It is a grey if its ray passes one. Something small is
 * likely to be hair, or skin in motion. Otherwise it is up to half way from the wedge to the
 * gamut's end.
 */
SPATE_INLINE spate_rgb key_sheer_color(const key_row *row, int column, spate_rgb screen,
                                       const key_ray *ray)
{
    const spate_rgb first = rgb_add(screen, ray->near, ray->step);
    const float tint = chroma_length(chroma_of(first)) / (chroma_length(chroma_of(screen)) + 1e-3f);
    const float colored = spate_saturate(spate_maxf((tint - 0.06f) * 21, -5 * ray->t));
    const float near = spate_maxf(ray->near, 1.2f);
    const float beyond = spate_minf(0.5f * spate_maxf(ray->far - near, 0), ray->near);
    const float if_wide = near + colored * beyond / (1 + 0.15f * beyond / near);
    const float if_small =
        spate_maxf(key_stop_at_skin(screen, ray, if_wide), spate_maxf(ray->near, 1));
    const float wide = spate_ramp(row->sums[KEY_MORE + KEY_VOTERS][column], 2.1f, 5.3f);
    const float d = if_small + wide * (if_wide - if_small);
    return rgb_add(screen, spate_minf(d, spate_maxf(ray->far, 1)), ray->step);
}

#endif
