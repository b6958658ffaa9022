/* A picture from an expression of its pixels. docs/math.md describes the language. */
#ifndef SPATE_MATH_H
#define SPATE_MATH_H

#include <spate/image.h>

#define SPATE_MATH_VALUES_SIZE 400

typedef struct spate_math_params {
    uint32_t struct_size;
    /* One expression for grey, three for colour, or four with alpha. Default: "r, g, b". */
    const char *expr;
    /* Further inputs of src's size, in any format. Default: NULL. */
    const spate_image *second, *third;
    /* Numbers for names in expr, as text such as "gain=1.5;floor=0.1". Default: "". */
    char values[SPATE_MATH_VALUES_SIZE];
} spate_math_params;

static inline spate_math_params spate_math_defaults(void)
{
    const spate_math_params params = {sizeof(params), "r, g, b", NULL, NULL, ""};
    return params;
}

/* The images have one size and any formats, and dst has memory of its own. `time` is the
 * expression's t, in seconds. params may be NULL for the defaults. */
SPATE_API spate_status spate_math(spate_context *context, const spate_image *src,
                                  const spate_image *dst, double time,
                                  const spate_math_params *params, spate_error *error);

#endif
