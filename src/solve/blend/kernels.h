/* From pictures to a blend's Poisson problem, and back. White is 1. */
#ifndef SPATE_SOLVE_BLEND_KERNELS_H
#define SPATE_SOLVE_BLEND_KERNELS_H

#include "pixel/samples.h"
#include "solve/blend/table.h"
#include "solve/loops.h"

/* Less than one 16-bit step, so that rounding does not decide between equal gradients. */
#define TIE 4e-6

SPATE_INLINE float channel_of(spate_rgb color, int channel, bool is_grey)
{
    if (is_grey)
        return rgb_dot(color, rgb_of(0.299f, 0.587f, 0.114f));
    return channel == 0 ? color.r : channel == 1 ? color.g : color.b;
}

static void read_source(spate_solver *solver, const spate_blend_plan *given,
                        const spate_color_view *source_view, const spate_color_view *mask_view,
                        double *cloned)
{
    const spate_blend_plan plan = *given;
    const spate_color_view source = *source_view, mask = *mask_view;
    SUM_EACH(solver, (ptrdiff_t)plan.window.width * plan.window.height, i, cloned, {
        const int x = plan.source_x + (int)(i % plan.window.width);
        const int y = plan.source_y + (int)(i / plan.window.width);
        spate_rgba pixel = {{NAN, NAN, NAN}, 0};
        if (x >= 0 && y >= 0 && x < source.width && y < source.height)
            pixel = spate_color_read(&source, x, y);
        bool is_cloned = pixel.alpha >= 0.5f;
        if (is_cloned && mask.format) {
            const spate_rgba marked = spate_color_read(&mask, x, y);
            is_cloned = marked.alpha >= 0.5f && rgb_max(marked.rgb) >= 0.5f;
        }
        /* The colour under a transparent pixel means nothing. */
        plan.source[i] = pixel.alpha > 0 ? pixel.rgb : rgb_of(NAN, NAN, NAN);
        plan.mask[i] = is_cloned;
        sum += is_cloned;
    });
}

/* f is the divergence of the gradients to be kept, and u starts as the target. */
static void read_target(spate_solver *solver, const spate_blend_plan *given,
                        const spate_color_view *view, int channel)
{
    const spate_blend_plan plan = *given;
    const spate_window window = plan.window;
    const spate_color_view target = *view;
    const bool is_grey = target.format <= SPATE_FORMAT_GRAY16;
    SUM_EACH(solver, (ptrdiff_t)window.width * window.height, i, &plan.totals[channel], {
        const int x = (int)(i % window.width), y = (int)(i / window.width);
        const double own = channel_of(plan.source[i], channel, is_grey);
        const double under =
            channel_of(spate_color_read(&target, window.x + x, window.y + y).rgb, channel, false);
        double divergence = 0;
        for (int side = 0; plan.mask[i] && side < 4; side++) {
            const int nx = x + (side == 1) - (side == 0), ny = y + (side == 3) - (side == 2);
            if (nx < 0 || ny < 0 || nx >= window.width || ny >= window.height)
                continue;
            const double near =
                channel_of(plan.source[(ptrdiff_t)ny * window.width + nx], channel, is_grey);
            const double ours = isnan(near) ? 0 : near - own;
            const spate_rgba beside = spate_color_read(&target, window.x + nx, window.y + ny);
            const double theirs = channel_of(beside.rgb, channel, false) - under;
            divergence += plan.is_mixed && fabs(theirs) > fabs(ours) + TIE ? theirs : ours;
        }
        plan.f[channel][i] = divergence;
        plan.u[channel][i] = under;
        sum += under;
    });
}

static void write_channel(spate_solver *solver, const spate_blend_plan *given,
                          const spate_color_view *view, int channel)
{
    const spate_blend_plan plan = *given;
    const spate_window window = plan.window;
    const spate_color_view dst = *view;
    const double share = plan.covers_all ? 1.0 / window.width / window.height : 0;
    FOR_GRID(solver, window.width, window.height, x, y, {
        const ptrdiff_t i = (ptrdiff_t)y * window.width + x;
        const float value = (float)(plan.u[channel][i] + share * plan.totals[channel]);
        const uint32_t sample =
            spate_color_level(spate_color_convert(&dst, rgb_of(value, value, value)).r, dst.top);
        if (plan.mask[i])
            store_sample(spate_channel_at(&dst.channels[channel], window.x + x, window.y + y), 0,
                         dst.sample_bytes, sample);
    });
}

const spate_blend_kernels SPATE_KERNELS(blend) = {read_source, read_target, write_channel};

#endif
