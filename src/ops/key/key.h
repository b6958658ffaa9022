/* The keyer's stage and its kernel tables; docs/key.md derives it.
 *
 * A pixel is C = (1 - t) F + t S: foreground, and a share t of the screen. screen.h estimates
 * S, and how to measure t, at the nodes of a coarse grid. Each small block interpolates one node.
 */
#ifndef SPATE_OPS_KEY_H
#define SPATE_OPS_KEY_H

#include <spate/key.h>

#include "pixel/color.h"

enum {
    SPATE_KEY_COLUMNS = 32,
    SPATE_KEY_ROWS = 18,
    SPATE_KEY_CELLS = SPATE_KEY_COLUMNS * SPATE_KEY_ROWS,
    SPATE_KEY_FIELDS = 17,
    SPATE_KEY_BLOCK = 4, /* pixels, across and down */
};

#define SPATE_KEY_LEAST_COVERAGE 0.01f

/* Weights of R - B and G - B, so that every grey gives 0. */
typedef struct spate_key_axis {
    float r, g;
} spate_key_axis;

/* Dotted with the screen's colour, `middle` and `fitted` with its offset give t = 1, and `aside`
 * gives 0. */
typedef union __attribute__((aligned(16))) spate_key_node {
    struct {
        spate_rgb screen;
        spate_key_axis middle, aside; /* their sum and difference are the sides of a wedge */
        float per_floor;              /* alpha below the floor is the screen's noise */
        spate_rgb fitted;             /* as near 0 as can be for the subject's colours nearby */
        float offset;                 /* is added to that */
        float per_toe;                /* t below the toe is the subject's noise and spill */
        float per_width;              /* a hue farther off the screen's than any nearby is opaque */
        float subject_luma;           /* the mean nearby */
        float per_contrast; /* the change in t for one in luma, as far as that is trusted */
        float skin;         /* above 0 where olive is spill on skin or hair; certain from 1 */
    };
    float fields[SPATE_KEY_FIELDS];
} spate_key_node;

typedef struct spate_key_memory {
    float hue;
    int frames_left; /* counts down while no screen is seen */
} spate_key_memory;

/* What lasts from frame to frame. */
typedef struct spate_key_state {
    spate_key_node nodes[SPATE_KEY_CELLS];
    spate_key_memory memory;
} spate_key_state;

typedef struct spate_key_plan {
    spate_color_view src, dst, clean, background, garbage, holdout;
    spate_key_state *state;
    float per_column, per_row;    /* cells */
    int left, top, right, bottom; /* what is not garbage */

    /* For finding the screen. */
    bool has_past, disabled, hinted, is_fixed, is_pq;
    bool is_wide;      /* HDR or BT.2020, where skin has a yellower hue */
    float fixed_noise; /* or 0 */
    spate_key_shadows shadows;
    spate_rgb hint;
    float first_hue, hue_step; /* of the hues that cells vote for */
    spate_key_report *report;

    /* For keying. */
    float despill, clip_black, clip_gain;
    /* In place of the computed alpha, or NULL. It has the depth of dst, and aligned rows. */
    const uint8_t *matte;
    uint8_t *raw_matte; /* or NULL; like that, for a plain run to write its own alpha to */
    int matte_stride;
    spate_key_view view;
    bool inverts, shows_matte, flattens, premultiplies;
    /* For light wrap: the matte and the background, both blurred. A colour needs no `glow`. */
    spate_color_view halo, glow;
    float light_wrap;
    spate_rgb backdrop;
    bool is_trimmed; /* by clipping or by garbage */
    bool plain;      /* only despill and the alpha of src apply */
} spate_key_plan;

SPATE_INLINE int spate_key_hint(const spate_key_params *params)
{
    if (params->key_color != SPATE_NO_COLOR)
        return params->key_color;
    if (params->screen_color != SPATE_NO_COLOR)
        return params->screen_color;
    if (params->method == SPATE_KEY_METHOD_CUSTOM)
        return params->target_r << 16 | params->target_g << 8 | params->target_b;
    return params->method == SPATE_KEY_METHOD_GREEN  ? 0x00ff00
           : params->method == SPATE_KEY_METHOD_BLUE ? 0x0000ff
                                                     : SPATE_NO_COLOR;
}

/* Whether it needs no other picture, and none of the stages that few callers ask for. */
SPATE_INLINE bool spate_key_is_usual(const spate_key_plan *plan)
{
    return !plan->clean.format && !plan->background.format && !plan->garbage.format &&
           !plan->holdout.format && !plan->halo.format && !plan->inverts && !plan->premultiplies &&
           plan->view <= SPATE_KEY_VIEW_MATTE && plan->shadows != SPATE_KEY_SHADOWS_DROP;
}

/* The first of the two nodes for a pixel along one axis, and the second's share, which is outside 0
 * to 1 in the outer half cells. */
SPATE_INLINE int spate_key_locate(int position, float per_pixel, int nodes, float *share)
{
    const int centre = (position & -SPATE_KEY_BLOCK) + SPATE_KEY_BLOCK / 2;
    const float place = spate_fma((float)centre, per_pixel, -0.5f);
    const int node = spate_min((int)place, nodes - 2);
    *share = spate_minf(place - (float)node, 1.5f);
    return node;
}

/* Only the light goes on changing past the last node. A threshold might cross 0 there. */
SPATE_INLINE float spate_key_field_share(int field, float share)
{
    return field < (int)(offsetof(spate_key_node, per_floor) / sizeof(float))
               ? share
               : spate_saturate(share);
}

SPATE_INLINE spate_key_node spate_key_between(const spate_key_node *first,
                                              const spate_key_node *second, float share)
{
    spate_key_node node = *first;
    for (int i = 0; i < SPATE_KEY_FIELDS; i++)
        node.fields[i] = spate_fma(spate_key_field_share(i, share),
                                   second->fields[i] - node.fields[i], node.fields[i]);
    return node;
}

SPATE_INLINE float spate_ramp(float value, float zero, float one)
{
    return spate_saturate(spate_mul(value - zero, 1 / (one - zero)));
}

SPATE_INLINE float spate_key_along(spate_key_axis axis, spate_rgb color)
{
    return spate_fma(axis.g, color.g - color.b, spate_mul(axis.r, color.r - color.b));
}

SPATE_INLINE spate_rgb spate_key_luma_weights(void)
{
    return rgb_of(0.2126f, 0.7152f, 0.0722f);
}

SPATE_INLINE float spate_key_luma(spate_rgb color)
{
    return rgb_dot(color, spate_key_luma_weights());
}

/* The lesser of the two sides, each of which gives 0 for grey. */
SPATE_INLINE float spate_key_wedge(const spate_key_node *node, spate_rgb color)
{
    return spate_key_along(node->middle, color) - fabsf(spate_key_along(node->aside, color));
}

/* What follows from a node, and so is found once for a block. */
typedef struct spate_key_tint {
    spate_rgb color;    /* the screen less its luma, times despill */
    float contrast;     /* the subject's luma less the screen's */
    float per_headroom; /* a highlight too bright to hold any screen is opaque */
} spate_key_tint;

SPATE_INLINE spate_key_tint spate_key_tint_of(const spate_key_node *node, float despill)
{
    const float luma = spate_key_luma(node->screen), grey = spate_mul(-despill, luma);
    const spate_key_tint tint = {rgb_add(rgb_of(grey, grey, grey), despill, node->screen),
                                 node->subject_luma - luma,
                                 spate_reciprocal(spate_maxf(1 - rgb_max(node->screen), 0.05f))};
    return tint;
}

/* t, before the toe. If `is_clamped`, it is from 0 to 1: `most` is never above that. */
SPATE_INLINE float spate_key_share(const spate_key_node *node, spate_rgb color, float per_headroom,
                                   bool is_clamped)
{
    const float wedge = spate_key_wedge(node, color),
                fitted = rgb_dot_onto(node->offset, node->fitted, color);
    const float most =
        spate_minf(spate_fma(-node->per_width, fabsf(spate_key_along(node->aside, color)), 1),
                   spate_fma(-per_headroom, rgb_max(color), per_headroom));
    return spate_maxf(is_clamped ? spate_saturate(wedge) : wedge, spate_minf(fitted, most));
}

/* A soft threshold: 0 up to it, and the unchanged value from twice that. */
SPATE_INLINE float spate_key_gate(float value, float per_threshold)
{
    return spate_mul(value, spate_saturate(spate_fma(value, per_threshold, -1)));
}

/* How much t is to change at an edge, where halved chroma has blurred it but luma is sharp. */
SPATE_INLINE float spate_key_sharpen(const spate_key_node *node, spate_rgb color, float contrast,
                                     float t)
{
    const float miss =
        spate_fma(t, contrast, rgb_dot_onto(-node->subject_luma, spate_key_luma_weights(), color));
    /* Blur cannot explain a miss of most of the contrast: that is something of another colour. */
    const float trust = spate_saturate(spate_fma(-10, fabsf(miss), spate_mul(7, fabsf(contrast))));
    return spate_mul(spate_mul(spate_fma(-t, t, t), node->per_contrast), spate_mul(trust, miss));
}

/* How much of a pixel is the screen, and how much more of it is the screen's tint. */
typedef struct spate_key_shares {
    float t, spill;
} spate_key_shares;

SPATE_INLINE spate_key_shares spate_key_settle(const spate_key_node *node, spate_rgb color, float t,
                                               float wedge, float wedge_of_screen, float contrast)
{
    const float sharp = spate_saturate(t + spate_key_sharpen(node, color, contrast, t));
    spate_key_shares shares = {spate_key_gate(sharp, node->per_toe)};
    /* The chroma that bled across the edge is as much the screen's tint as spill is. So is about
     * half of what the toe took. */
    shares.spill = spate_maxf(spate_fma(-shares.t, wedge_of_screen, wedge),
                              spate_fma(-0.5f, sharp + shares.t, t));
    return shares;
}

/* Takes both away, the second at constant luma. */
SPATE_INLINE spate_rgba spate_key_unmix(const spate_key_node *node, spate_rgb color,
                                        spate_rgb screen, spate_key_shares shares,
                                        spate_key_tint tint)
{
    const float t = shares.t, spill = shares.spill;
    const float alpha = spate_key_gate(1 - t, node->per_floor);
    const float gain = alpha > 0 ? spate_reciprocal(1 - t) : 0;
    const spate_rgba subject = {
        rgb_scale(rgb_add(rgb_add(color, -t, screen), -spill, tint.color), gain), alpha};
    return subject;
}

SPATE_INLINE spate_rgba spate_key_pixel(const spate_key_node *node, spate_rgb color,
                                        spate_key_tint tint)
{
    const spate_key_shares shares =
        spate_key_settle(node, color, spate_key_share(node, color, tint.per_headroom, true),
                         spate_saturate(spate_key_wedge(node, color)), 1, tint.contrast);
    return spate_key_unmix(node, color, node->screen, shares, tint);
}

/* Where the clean plate is not screen, such as on a stand, what matches it is keyed. */
SPATE_INLINE spate_rgba spate_key_pixel_against(const spate_key_node *node, spate_rgb color,
                                                spate_rgb clean, spate_key_tint tint)
{
    const float purity = spate_key_share(node, clean, tint.per_headroom, false);
    const spate_rgb change = rgb_subtract(color, clean);
    const float matching = spate_ramp(rgb_dot(change, change), 0.015f, 0.004f);
    const float ratio = spate_mul(spate_key_share(node, color, tint.per_headroom, false),
                                  spate_reciprocal(spate_maxf(purity, 0.1f)));
    const float t = spate_fma(spate_ramp(purity, 0.2f, 0.4f), ratio - matching, matching);
    const spate_key_shares shares =
        spate_key_settle(node, color, spate_saturate(t), spate_key_wedge(node, color),
                         spate_key_wedge(node, clean), node->subject_luma - spate_key_luma(clean));
    return spate_key_unmix(node, color, clean, shares, tint);
}

/* These give 0 for greys, and for skin and hair at their yellowest, which is 36 degrees. */
SPATE_INLINE spate_rgb spate_key_olive_weights(void)
{
    return rgb_of(-0.6f, 1, -0.4f);
}

/* Green spill turns brown to olive, which lies outside the wedge. This turns it back, but leaves
 * what is bright enough to be cream or yellow. Blocks with no `skin` may skip it. */
SPATE_INLINE float spate_key_green_of_skin(spate_rgb color, float skin, float despill)
{
    const spate_rgb weights = spate_key_olive_weights();
    const float olive =
        spate_fma(weights.b, color.b, spate_fma(weights.r, color.r, spate_minf(color.r, color.g)));
    const float excess = spate_maxf(spate_minf(olive, spate_fma(-0.4f, color.r, 0.36f)), 0);
    return spate_fma(-spate_mul(despill, spate_saturate(skin)), excess, color.g);
}

SPATE_INLINE bool spate_key_is_inside(const spate_key_plan *plan, int x, int y)
{
    return (x >= plan->left) & (x < plan->right) & (y >= plan->top) & (y < plan->bottom);
}

/* The alpha of what is left without shadows, which unmix to transparent black. */
SPATE_INLINE float spate_key_drop_shadow(spate_rgba subject)
{
    return spate_mul(subject.alpha, spate_maxf(spate_ramp(rgb_max(subject.rgb), 0.1f, 0.25f),
                                               spate_ramp(subject.alpha, 0.7f, 0.9f)));
}

/* Of a pixel of a matte that is given as a picture. */
SPATE_INLINE float spate_key_cover(spate_rgba pixel)
{
    /* So that white is exactly 1, however its luma rounds. */
    return spate_ramp(spate_mul(spate_key_luma(pixel.rgb), pixel.alpha), 0.002f, 0.998f);
}

/* Lays the input over the subject, as far as a hold-out matte covers it. */
SPATE_INLINE spate_rgba spate_key_hold(spate_rgba subject, spate_rgb source, float cover)
{
    const float alpha = spate_fma(cover, 1 - subject.alpha, subject.alpha);
    const spate_rgba held = {
        rgb_mix(rgb_saturate(subject.rgb), source, cover / spate_maxf(alpha, 1e-6f)), alpha};
    return held;
}

/* Screens the glow onto a colour. The halo is a half on a straight edge, and 1 far inside. */
SPATE_INLINE spate_rgb spate_key_wrap(const spate_key_plan *plan, spate_rgb color, spate_rgb glow,
                                      float halo)
{
    const spate_rgb light = rgb_scale(
        rgb_saturate(glow), spate_mul(plan->light_wrap, spate_saturate(spate_fma(-2, halo, 2))));
    return rgb_of(spate_fma(light.r, 1 - color.r, color.r),
                  spate_fma(light.g, 1 - color.g, color.g),
                  spate_fma(light.b, 1 - color.b, color.b));
}

SPATE_INLINE float spate_key_clip(const spate_key_plan *plan, float alpha)
{
    return spate_saturate(spate_mul(alpha - plan->clip_black, plan->clip_gain));
}

/* With a shaped matte. Where that is clear there is no colour, so a kernel need not key there. */
SPATE_INLINE spate_rgba spate_key_shaped(spate_rgb color, float alpha)
{
    const spate_rgba subject = {rgb_scale(color, alpha > 0 ? 1 : 0), alpha};
    return subject;
}

/* The subject, its inverse, or the matte of either. */
SPATE_INLINE spate_rgba spate_key_choose(const spate_key_plan *plan, spate_rgba subject,
                                         spate_rgb source)
{
    const spate_rgb color = rgb_mix(subject.rgb, source, plan->inverts ? 1 : 0);
    const spate_rgba chosen = {
        rgb_mix(rgb_saturate(color), rgb_of(1, 1, 1), plan->shows_matte ? 1 : 0),
        plan->inverts ? 1 - subject.alpha : subject.alpha};
    return chosen;
}

/* Takes the garbage away, and lays the rest over any backdrop. The subject is within 0 to 1. */
SPATE_INLINE spate_rgba spate_key_present(const spate_key_plan *plan, spate_rgba subject,
                                          float source_alpha, spate_rgb backdrop, int x, int y)
{
    const float alpha =
        spate_mul(subject.alpha, spate_key_is_inside(plan, x, y) ? source_alpha : 0);
    const spate_rgba shown = {rgb_mix(subject.rgb, backdrop, plan->flattens ? 1 - alpha : 0),
                              plan->flattens ? 1 : alpha};
    return shown;
}

/* After spate_key_present(). */
SPATE_INLINE spate_rgb spate_key_finish(const spate_key_plan *plan, spate_rgba shown,
                                        spate_rgb screen)
{
    const float status = shown.rgb.g < 0.5f / 255     ? 0
                         : shown.rgb.g > 254.5f / 255 ? 1
                                                      : 128.0f / 255;
    return plan->view == SPATE_KEY_VIEW_STATUS   ? rgb_of(status, status, status)
           : plan->view == SPATE_KEY_VIEW_SCREEN ? rgb_saturate(screen)
                                                 : rgb_scale(shown.rgb, shown.alpha);
}

SPATE_INLINE bool spate_key_needs_finish(const spate_key_plan *plan)
{
    return plan->premultiplies || plan->view > SPATE_KEY_VIEW_MATTE;
}

/* Gives a pixel of 8-bit RGBA the alpha of the shaped matte, if that is not what it was keyed with.
 */
SPATE_INLINE void spate_key_amend(const spate_key_plan *plan, int x, int y)
{
    const ptrdiff_t index = (ptrdiff_t)y * plan->matte_stride + x;
    const int shaped = plan->matte[index];
    if (shaped == plan->raw_matte[index])
        return;
    const float given = plan->src.has_alpha ? spate_mul(spate_color_sample(&plan->src, 3, x, y),
                                                        plan->src.per_alpha)
                                            : 1;
    uint8_t *pixel = spate_color_pixel_at(&plan->dst, x, y);
    pixel[plan->dst.positions[3]] = (uint8_t)spate_round16(spate_mul((float)shaped, given));
    for (int i = 0; i < 3; i++)
        if (shaped == 0)
            pixel[plan->dst.positions[i]] = (uint8_t)plan->dst.offset.r;
}

typedef struct spate_key_kernels {
    spate_status (*run)(spate_context *context, const spate_key_plan *plan, spate_error *error);
    spate_status (*amend)(spate_context *context, const spate_key_plan *plan, spate_error *error);
} spate_key_kernels;

/* The first fits the nodes, and only runs. The second keys with them. */
SPATE_DECLARE_KERNELS(key_screen, spate_key_kernels);
SPATE_DECLARE_KERNELS(key, spate_key_kernels);

#endif
