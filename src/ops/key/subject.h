/* For screen.h: the subject's colours and shadows about each node, and the node that follows. */
#ifndef SPATE_KEY_SUBJECT_H
#define SPATE_KEY_SUBJECT_H

#include "ops/key/sheer.h"

/* The terms that follow the six moments. Each is a weight; those that take more places are followed
 * by the weight times a value. */
enum {
    KEY_KNOWN = 6, /* something whose colour is known; its R, G and B */
    KEY_BARE = KEY_KNOWN + 4,
    KEY_CORE,                      /* well inside the subject; its spill */
    KEY_LOWER_SIDE = KEY_CORE + 2, /* that side of the wedge should move; to what angle */
    KEY_HIGHER_SIDE = KEY_LOWER_SIDE + 2,
    KEY_SHADOW = KEY_HIGHER_SIDE + 2, /* its depth */
    KEY_SHEER = KEY_SHADOW + 2,
    KEY_SKIN, /* skin and hair, less things that are olive themselves */
};

SPATE_INLINE void key_add_pair(key_terms *terms, int first, float weight, float value)
{
    terms->of[first] += weight;
    terms->of[first + 1] += weight * value;
}

/* A shadow is the screen with less light on it. Dark hair is nearly that, but finer. */
SPATE_INLINE void key_add_shadow(key_terms *terms, const spate_key_plan *plan, const key_cell *cell,
                                 spate_rgb screen, float t, float spread)
{
    /* With a clean plate, a shadow is known to be the subject's. */
    if (plan->shadows == SPATE_KEY_SHADOWS_KEEP || plan->clean.format)
        return;
    const float depth = 1 - t + 2.2f * spread;
    const float lightness =
        (rgb_max(rgb_add(cell->mean, -t, screen)) - 0.003f) / spate_maxf(1 - t, 0.03f);
    const float fineness =
        cell->texture.noise / (cell->texture.roughness + 0.1f * fabsf(1 - t) + 1e-4f);
    const float weight = spate_ramp(lightness, 0.06f, 0.03f) * spate_ramp(fineness, 0.7f, 0.33f) *
                         spate_ramp(depth, 0.03f, 0.086f) * spate_ramp(depth, 0.8f, 0.71f);
    key_add_pair(terms, KEY_SHADOW, weight, depth);
}

SPATE_INLINE void key_add_color(key_terms *terms, float weight, spate_rgb mean,
                                spate_moments covariance)
{
    const spate_moments m = moments_add(covariance, 1, mean);
    const float values[] = {m.rr, m.gg, m.bb, m.rg, m.rb, m.gb, 1, mean.r, mean.g, mean.b};
    for (int term = 0; term < KEY_BARE; term++)
        terms->of[term] += weight * values[term];
}

/* `off` is below 0 if the cell's hue is below the screen's. */
SPATE_INLINE void key_move_side(key_terms *terms, float off, float weight, float degrees)
{
    key_add_pair(terms, KEY_LOWER_SIDE, off < 0 ? weight : 0, degrees);
    key_add_pair(terms, KEY_HIGHER_SIDE, off < 0 ? 0 : weight, degrees);
}

/* Something sheer counts as a solid of its likeliest colour, and widens the wedge to that hue. */
SPATE_INLINE void key_add_sheer(key_terms *terms, float weight, spate_rgb color, float hue,
                                float off)
{
    const spate_moments none = {0};
    key_add_color(terms, weight, color, none);
    terms->of[KEY_SHEER] = weight;
    const spate_chroma chroma = chroma_of(color);
    const float degrees = hue_distance(chroma_hue(chroma), hue);
    const float has_side =
        spate_ramp(chroma_length(chroma), 0.08f, 0.18f) * spate_ramp(degrees, 140, 120);
    key_move_side(terms, off, weight * has_side, spate_minf(degrees - 3, 100));
}

/* What is too thin to fill a cell, such as a rim of grey hair, is known by its flat samples. */
SPATE_INLINE void key_add_rim(key_terms *terms, float weight, const spate_key_node *node,
                              const key_swatches *swatches)
{
    const spate_moments none = {0};
    KEY_UNROLL
    for (int i = 0; i < KEY_SWATCHES; i++) {
        const spate_rgb color = swatches->colors[i];
        const float contrast = sqrtf(key_squared_distance(color, node->screen)) + 1e-6f;
        const float flatness = spate_saturate(1 - 9 * swatches->changes[i] / contrast);
        const float opaque = spate_ramp(spate_key_wedge(node, color), 0.15f, 0.03f);
        key_add_color(terms, 0.17f * weight * flatness * opaque, color, none);
    }
}

/* Spill changes the hue across a cell, whereas olive or yellow cloth has one hue throughout. */
SPATE_INLINE float key_evenly_olive(const key_detection *detection, const key_cell *cell,
                                    spate_moments covariance)
{
    const spate_rgb weights = spate_key_olive_weights();
    const float olive =
        rgb_dot(weights, cell->mean) * spate_ramp(hue_distance(cell->hue, 70), 45, 35);
    const float grain = detection->noise * chroma_length(chroma_of(detection->color));
    const float change = spate_maxf(moments_spread(covariance, weights) - 0.7f * grain, 0);
    return spate_ramp(olive - 5 * change, 0.005f, 0.025f);
}

SPATE_INLINE key_terms key_terms_of_subject(const spate_key_plan *plan,
                                            const key_detection *detection, spate_rgb screen,
                                            const key_cell *cell, spate_moments covariance,
                                            const key_swatches *swatches, float evidence,
                                            const key_row *row, int column)
{
    const spate_rgb mean = cell->mean;
    const spate_key_node node = key_wedge_about(detection, screen);
    const spate_rgb higher = rgb_subtract(key_weights_of(node.middle), key_weights_of(node.aside));
    const spate_rgb lower = rgb_sum(key_weights_of(node.middle), key_weights_of(node.aside));
    const float t = spate_key_wedge(&node, mean), deviations = 2.3f;
    const float most =
        spate_minf(rgb_dot(higher, mean) + deviations * moments_spread(covariance, higher),
                   rgb_dot(lower, mean) + deviations * moments_spread(covariance, lower));
    const float spread = (most - t) / deviations;
    key_terms terms = {{0}};
    key_add_shadow(&terms, plan, cell, screen, t, spread);
    terms.of[KEY_BARE] = 1;
    const float off = spate_key_along(node.aside, mean);
    if (t > 0.92f && fabsf(off) < 0.15f)
        return terms;

    const key_ray ray = key_ray_through(detection, screen, mean);
    const float sheer = key_sheerness(row, column, &ray);
    const float hue = chroma_hue(chroma_of(screen));
    const float distance = hue_distance(cell->hue, hue);
    if (sheer > 0)
        key_add_sheer(
            &terms, 20 * sheer * key_plainness(&ray, mean, covariance) * spate_ramp(t, 0.92f, 0.6f),
            key_sheer_color(row, column, screen, &ray), hue, off);

    /* Smooth cloth of a neighbouring hue is solid too, and narrows the wedge. */
    const float cloth = (1 - sheer) * (1 - sheer) * cell->likelihood *
                        spate_ramp(cell->texture.roughness, 0.12f, 0.022f) *
                        spate_ramp(distance, 24, 30) * spate_ramp(distance, 70, 60) *
                        spate_ramp(evidence, 0.05f, 0.01f);
    key_move_side(&terms, off, cloth, distance - 4);
    const float opaque = spate_maxf(spate_ramp(most, 0.53f, 0), cloth) * (1 - sheer);
    const float filled = opaque * opaque * opaque;
    key_add_color(&terms, 0.3f * filled, mean, covariance);
    key_add_rim(&terms, (1 - sheer) * (1 - filled), &node, swatches);
    terms.of[KEY_BARE] = spate_maxf(spate_ramp(t + spread, 0.35f, 0.7f) * (1 - cloth), sheer);
    key_add_pair(&terms, KEY_CORE, spate_ramp(t + 2 * spread, 0.45f, 0.25f) * (1 - sheer),
                 spate_minf(spate_maxf(most, 0), 0.3f) * (1 - cloth));
    const float skin = spate_ramp(hue_distance(cell->hue, 25), 23, 16) *
                       spate_ramp(cell->saturation, 0.02f, 0.06f);
    terms.of[KEY_SKIN] = skin * spate_ramp(t + spread, 0.35f, 0.15f) * (1 - sheer) -
                         3 * key_evenly_olive(detection, cell, covariance) *
                             spate_maxf(cloth, spate_ramp(t, 0.3f, 0.15f));
    return terms;
}

/* The mean of a pair of terms. */
SPATE_INLINE float key_pair_mean(const float *pair)
{
    return pair[1] / (pair[0] + 1e-12f);
}

SPATE_INLINE float key_side_slope(float to_skin, const float *side, float known)
{
    const float usual = spate_minf(to_skin, KEY_USUAL_DEGREES);
    const float wanted = spate_minf(key_pair_mean(side), to_skin);
    /* A wider wedge might take in what is solid nearby. */
    const float doubt = wanted > usual ? 0.02f + 0.05f * known : 0.15f;
    return key_wedge_slope(usual + (wanted - usual) * side[0] / (side[0] + doubt));
}

/* Sets the weights w and the offset c with w.S + c = 1 that make the mean of (w.F + c)^2 least,
 * where F is the subject, a little of black, of every grey and of every colour. Eliminating c
 * leaves the same problem without one, about a point near the subject's mean. */
SPATE_INLINE void key_fit_weights(spate_key_node *node, spate_moments subject, spate_rgb mean,
                                  float known, float sheer, float scale)
{
    const float centring = (0.98f - 0.3f * sheer) * known / (known + 0.002f);
    const float colors = 1.5e-4f;
    const float greys =
        (1 - 0.8f * sheer) * (0.002f * (subject.rr + subject.gg + subject.bb) + 0.001f);
    spate_moments feared =
        moments_add(moments_add(subject, -centring, mean), greys, rgb_of(1, 1, 1));
    feared.rr += colors, feared.gg += colors, feared.bb += colors;
    const spate_rgb screen = rgb_add(node->screen, -centring, mean);
    const spate_rgb best = moments_times(moments_adjugate(feared), screen);
    node->fitted = rgb_scale(best, scale / (rgb_dot(best, screen) + 1e-20f));
    node->offset = -centring * rgb_dot(node->fitted, mean);
}

/* The RMS of the t that those give the subject. */
SPATE_INLINE float key_misfit(const spate_key_node *node, spate_moments subject, spate_rgb mean)
{
    const float squares = rgb_dot(node->fitted, moments_times(subject, node->fitted));
    return sqrtf(
        spate_maxf(squares + node->offset * (node->offset + 2 * rgb_dot(node->fitted, mean)), 0));
}

/* Luma tells t if the subject's is even, and far from the screen's. */
SPATE_INLINE float key_per_contrast(const spate_key_node *node, spate_moments subject)
{
    const float contrast = spate_key_luma(node->screen) - node->subject_luma;
    const float rms = moments_spread(subject, spate_key_luma_weights());
    const float variance = spate_maxf(rms * rms - node->subject_luma * node->subject_luma, 0);
    return 3.5f * contrast / (contrast * contrast + 26 * variance + 0.005f);
}

/* How much grey there is in a colour, beside the screen's purest tint. It is linear. */
SPATE_INLINE float key_greyness(const key_detection *detection, spate_rgb color)
{
    const spate_key_node purest = key_wedge_of(detection->purest, 0.1f, 0.1f);
    return key_brightness(color, detection->purest) - spate_key_wedge(&purest, color);
}

/* Dark smoke thins out too gradually for the fits, which take its rim for the screen. The grey that
 * this leaves in the plate tells how much smoke to take out. For light smoke it would not: there
 * the grey is as likely to be stray light. */
SPATE_INLINE spate_rgb key_without_smoke(const key_detection *detection, spate_rgb screen,
                                         spate_rgb smoke, float presence)
{
    const float grey = key_greyness(detection, smoke);
    const float share = 2 * key_greyness(detection, screen) * grey / (grey * grey + 0.01f);
    const float taken = spate_minf(spate_maxf(share, 0), 0.1f) * spate_ramp(grey, 1, 0.5f);
    return rgb_add(screen, taken * presence, rgb_subtract(screen, smoke));
}

SPATE_INLINE spate_key_node key_learn_subject(const spate_key_plan *plan,
                                              const key_detection *detection, key_plate plate,
                                              const key_row *row, int column)
{
    float sum[KEY_TERMS];
    for (int term = 0; term < KEY_TERMS; term++)
        sum[term] = row->sums[term][column];
    const float known = sum[KEY_KNOWN], n = 1 / (known + 1e-6f);
    /* A faint veil makes the screen seem uneven, and would then be dropped as its noise. */
    const float uneven = sqrtf(plate.variance);
    const float noise =
        uneven - spate_saturate(6 * sum[KEY_SHEER]) * spate_maxf(uneven - detection->noise, 0);
    const float sheer = spate_saturate(sum[KEY_SHEER] * n);
    const spate_moments subject = {sum[0] * n, sum[1] * n, sum[2] * n,
                                   sum[3] * n, sum[4] * n, sum[5] * n};
    const spate_rgb mean = rgb_scale(key_color_sum(row, KEY_KNOWN, column), n);
    const float lower = key_side_slope(detection->lower_degrees, sum + KEY_LOWER_SIDE, known);
    const float higher = key_side_slope(detection->higher_degrees, sum + KEY_HIGHER_SIDE, known);
    /* Two sides make a wedge only if they span less than a half turn. */
    const float excess = spate_maxf(0.1f - lower - higher, 0) / 2;
    const spate_rgb screen = key_without_smoke(detection, plate.screen, mean,
                                               sheer * spate_saturate(3 * sum[KEY_SHEER]));
    spate_key_node node = key_wedge_of(screen, lower + excess, higher + excess);

    /* These weights matter only at the edge of the subject. Inside it, more spill is allowed. */
    const float meeting = spate_saturate(0.45f * sum[KEY_BARE]) * spate_ramp(known, 1e-5f, 7e-5f);
    key_fit_weights(&node, subject, mean, known, sheer, meeting);
    const float spill = sum[KEY_CORE + 1] / (sum[KEY_CORE] + sum[KEY_BARE] + 0.3f);
    node.per_toe = 1 / spate_minf(0.014f + 0.7f * noise + 1.8f * spill +
                                      0.39f * key_misfit(&node, subject, mean),
                                  0.4f);
    node.per_width = 1 / (3.8f * moments_spread(subject, key_weights_of(node.aside)) +
                          0.17f * (higher + lower + 2 * excess));

    /* Beside something dark, what looks like shadow is more likely its blur or its hair. */
    node.subject_luma = spate_key_luma(mean);
    const float dark = known * spate_ramp(node.subject_luma, 0.2f, 0.086f);
    const float shaded = spate_saturate(5 * sum[KEY_SHADOW] - 0.39f - 1.1f * dark);
    const float shadow = 1.3f * shaded * key_pair_mean(sum + KEY_SHADOW);
    /* Near the subject, a faint pixel is less likely to be noise. */
    const float lowered = (0.023f + 3 * noise) / (1 + 1.2f * spate_saturate(15 * known));
    node.per_floor = 1 / spate_maxf(spate_minf(lowered, 0.4f), spate_minf(shadow, 0.5f));

    /* A shadow's luma says nothing of the subject, and nor does a veil's. */
    if (plan->shadows == SPATE_KEY_SHADOWS_AUTO)
        node.per_contrast = meeting * spate_saturate(1 - 10 * sheer - 2 * shaded) *
                            key_per_contrast(&node, subject);

    const float green = plan->is_wide ? 0 : spate_ramp(hue_distance(detection->hue, 110), 55, 40);
    /* It runs past 0 and 1, so that the mean over time reaches them. */
    node.skin = 1.4f * green * spate_ramp(sum[KEY_SKIN], -0.01f, 0.21f) - 0.2f;
    return node;
}

/* Noise is averaged away over some ten frames, but a real change of light, or of the subject's
 * place, is followed at once. `last` may be anything if the frame before had no screen. */
SPATE_INLINE spate_key_node key_steady(const key_detection *detection, spate_key_node node,
                                       const spate_key_node *last)
{
    const spate_key_node nothing = {{{0}, {0}, {0}, 100}};
    if (!detection->found)
        return nothing;
    if (detection->before.frames_left < KEY_HOLD_FRAMES)
        return node;
    const float change = (1 - spate_key_wedge(last, node.screen)) / 0.012f;
    const float plate_kept = spate_saturate(0.9f - change * change);
    const float motion = fabsf(rgb_dot_onto(node.offset - last->offset,
                                            rgb_subtract(node.fitted, last->fitted), node.screen));
    const float subject_kept = spate_saturate(0.7f - change * change / 50 - 4 * motion);
    const int plate_fields = offsetof(spate_key_node, middle) / sizeof(float);
    for (int i = 0; i < SPATE_KEY_FIELDS; i++)
        node.fields[i] +=
            (i < plate_fields ? plate_kept : subject_kept) * (last->fields[i] - node.fields[i]);
    return node;
}

#endif
