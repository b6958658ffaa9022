/* For screen.h: the screen's colour about each node, as a plane fitted by weighted least
 * squares. */
#ifndef SPATE_KEY_FIT_H
#define SPATE_KEY_FIT_H

#include "ops/key/hue_vote.h"

typedef struct __attribute__((aligned(16))) key_plate {
    spate_rgb screen;
    float variance; /* of its noise */
} key_plate;

/* A node with its screen and wedge alone. */
SPATE_INLINE spate_key_node key_wedge_of(spate_rgb screen, float lower_slope, float higher_slope)
{
    const spate_chroma c = chroma_of(screen);
    const float n = 1 / spate_maxf(c.a * c.a + c.b * c.b, 1e-3f);
    const spate_rgb along = chroma_weights(c.a * n, c.b * n);
    const spate_rgb across = chroma_weights(-c.b * n, c.a * n);
    const spate_rgb middle = rgb_add(along, (lower_slope - higher_slope) / 2, across);
    const spate_rgb aside = rgb_scale(across, (lower_slope + higher_slope) / 2);
    const spate_key_node node = {{screen, {middle.r, middle.g}, {aside.r, aside.g}}};
    return node;
}

SPATE_INLINE spate_rgb key_weights_of(spate_key_axis axis)
{
    return rgb_of(axis.r, axis.g, -axis.r - axis.g);
}

/* The usual wedge. */
SPATE_INLINE spate_key_node key_wedge_about(const key_detection *detection, spate_rgb screen)
{
    return key_wedge_of(screen, detection->lower_slope, detection->higher_slope);
}

/* Falls from 1 to a quarter at the tolerance, and has a long tail. */
SPATE_INLINE float key_trust(float impurity, float tolerance)
{
    const float excess = spate_maxf(impurity, 0) / tolerance, root = 1 / (1 + excess * excess);
    return root * root;
}

SPATE_INLINE float key_smoothness(const key_detection *detection, const key_ground *ground)
{
    const float excess = spate_maxf(ground->texture.roughness - 1.2f * detection->noise, 0) /
                         (0.22f * detection->noise + 0.015f);
    return key_trust(excess, 1) + 1e-4f;
}

/* For the first fit. A veil is as smooth as the screen, and may be wider than any fit, but it is
 * less pure than the purest cells. `weight` is the cell's weight in the hue vote, and gets that for
 * the second fit. With no screen seen, every cell becomes the hint. */
SPATE_INLINE key_terms key_terms_if_smooth(const key_detection *detection, key_ground *ground,
                                           int index, float *weight)
{
    *weight *= key_smoothness(detection, ground);
    if (detection->from_hint) {
        *weight = 1;
        ground->mean = detection->color;
        ground->texture.noise = detection->noise;
    }
    const spate_key_node purest = key_wedge_of(detection->purest, 2, 2);
    const float impurity = 1 - spate_key_wedge(&purest, ground->mean) /
                                   (key_brightness(ground->mean, detection->purest) + 1e-3f);
    return key_weigh(*weight * key_trust(impurity, 0.021f + 0.004f * key_prominence(index)),
                     ground->mean, 0);
}

SPATE_INLINE spate_rgb key_color_sum(const key_row *row, int weight, int column)
{
    return rgb_of(row->sums[weight + 1][column], row->sums[weight + 2][column],
                  row->sums[weight + 3][column]);
}

SPATE_INLINE key_plate key_fit_plate(const key_row *row, int column)
{
    const float n = 1 / (row->sums[0][column] + 1e-30f), ridge = 0.1f;
    const float x = row->sums[KEY_BY_X][column] * n, y = row->sums[KEY_BY_Y][column] * n;
    const float xx = row->sums[KEY_BY_XX][column] * n - x * x + ridge;
    const float yy = row->sums[KEY_BY_YY][column] * n - y * y + ridge;
    const float xy = row->sums[KEY_BY_XY][column] * n - x * y;
    const float per_determinant = 1 / (xx * yy - xy * xy);
    const spate_rgb mean = rgb_scale(key_color_sum(row, 0, column), n);
    const spate_rgb with_x = rgb_add(rgb_scale(key_color_sum(row, KEY_BY_X, column), n), -x, mean);
    const spate_rgb with_y = rgb_add(rgb_scale(key_color_sum(row, KEY_BY_Y, column), n), -y, mean);
    const spate_rgb step = rgb_add(rgb_scale(with_x, (y * xy - x * yy) * per_determinant),
                                   (x * xy - y * xx) * per_determinant, with_y);

    /* Limits the slope, so that the colour does not drift where the subject hides the screen. */
    const float allowed = 0.35f * chroma_length(chroma_of(mean));
    const key_plate plate = {
        rgb_add(mean, spate_saturate(allowed / (sqrtf(rgb_dot(step, step)) + 1e-9f)), step),
        row->sums[4][column] * n};
    return plate;
}

/* For the second fit. Smoke and fine hair leave a cell smooth, but less pure than the first fit. */
SPATE_INLINE key_terms key_terms_if_pure(const spate_key_plan *plan, const key_detection *detection,
                                         const key_ground *ground, int index, float weight,
                                         spate_rgb screen)
{
    const spate_key_node node = key_wedge_of(screen, 0.25f, 0.25f);
    const float t = spate_key_wedge(&node, ground->mean), miss = 1 - t;
    /* A shadow is as pure as the rest for its brightness, and belongs in the plate. */
    const float brightness = key_brightness(ground->mean, screen);
    const bool keeps_shadows = plan->shadows == SPATE_KEY_SHADOWS_KEEP;
    const float impurity =
        brightness < 1 && !keeps_shadows ? fabsf(brightness - t) + 0.05f * miss : miss;
    /* What a plane cannot follow, such as creases, counts as noise. This fit follows more of a
     * hotspot. */
    const float unevenness = plan->clean.format || keeps_shadows
                                 ? 0
                                 : (miss < 0 ? 3.0f : 18.0f) * spate_minf(miss * miss, 0.007f);
    const float noise = plan->fixed_noise > 0 ? plan->fixed_noise
                                              : spate_minf(ground->texture.noise, detection->noise);
    return key_weigh(
        weight * key_trust(spate_minf(impurity, miss), 0.002f + 0.007f * key_prominence(index)),
        ground->mean, noise * noise + unevenness);
}

#endif
