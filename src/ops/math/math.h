#ifndef SPATE_OPS_MATH_MATH_H
#define SPATE_OPS_MATH_MATH_H

#include "ops/expression/expression.h"
#include "pixel/color.h"

#define SPATE_MATH_INPUTS 3 /* src, and the options second and third */

struct spate_call;

/* The expression of a checked call, with its time, frame size and named values among the numbers.
 * It has one result, which is opaque grey, or four. A read is a channel of spate_color_read(), and
 * both reads and results go through spate_saturate(). */
SPATE_EXTERN spate_status spate_math_expression(const struct spate_call *call,
                                                spate_expression *expression, spate_error *error);

typedef struct spate_math_plan {
    spate_color_view src[SPATE_MATH_INPUTS];
    /* The frame's column and row of the views' first pixel, and its rows from one of theirs to the
     * next. */
    int left, top, row_step;
    spate_expression expression;
} spate_math_plan;

/* The GPU's interpreter. math_tmpl.c gives the same bits for a run of pixels. */
SPATE_INLINE spate_rgba spate_math_pixel(const spate_math_plan *plan, int x, int y)
{
    const spate_expression *expression = &plan->expression;
    float values[SPATE_EXPR_MAX_INSTRUCTIONS];
    spate_read last = {SPATE_MATH_INPUTS};
    spate_rgba pixel = {{0}};
    for (int i = 0; i < expression->count; i++) {
        const spate_instruction each = expression->instructions[i];
        if (each.opcode == SPATE_EXPR_X) {
            values[i] = (float)(plan->left + x);
        } else if (each.opcode == SPATE_EXPR_Y) {
            values[i] = (float)(plan->top + y * plan->row_step);
        } else if (each.opcode == SPATE_EXPR_READ) {
            const spate_color_view *view = &plan->src[each.read.input];
            if (each.read.input != last.input || each.read.dx != last.dx || each.read.dy != last.dy)
                pixel = spate_color_read(view, spate_clamp(x + each.read.dx, 0, view->width - 1),
                                         spate_clamp(y + each.read.dy, 0, view->height - 1));
            last = each.read;
            values[i] = spate_saturate(last.channel == 0   ? pixel.rgb.r
                                       : last.channel == 1 ? pixel.rgb.g
                                       : last.channel == 2 ? pixel.rgb.b
                                                           : pixel.alpha);
        } else {
            values[i] = spate_expression_step(expression, i, values);
        }
    }
    const uint8_t *at = expression->results;
    const bool is_grey = expression->result_count == 1;
    const spate_rgba result = {rgb_saturate(rgb_of(values[at[0]], values[at[is_grey ? 0 : 1]],
                                                   values[at[is_grey ? 0 : 2]])),
                               is_grey ? 1 : spate_saturate(values[at[3]])};
    return result;
}

/* It reads through the plan, and takes only the output from its spate_color_io. */
SPATE_DECLARE_KERNELS(math, spate_point_kernels);

#endif
