/* Expressions without a compiler. */
#include "ops/math/math.h"
#include "pixel/point.h"

static_assert(sizeof(spate_color_io) + sizeof(spate_math_plan) <= 4096,
              "a kernel's arguments may have 4 KB");

/* One copy, and not one for each pixel of a patch. */
static __device__ __noinline__ spate_rgba interpret(const spate_math_plan *plan, const spate_rgba *,
                                                    int x, int y)
{
    return spate_math_pixel(plan, x, y);
}

SPATE_POINT_KERNELS(math, spate_math_plan, 0, interpret);
