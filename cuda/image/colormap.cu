#include "launch.cuh"

static __global__ void colormap_kernel(Items pixels, spate_colormap_plan plan)
{
    begin_kernel();
    int x, y;
    if (pixels.mine(x, y))
        spate_colormap_pixel(&plan, x, y);
}

static spate_status colormap_cuda(spate_context *context, const spate_colormap_plan *plan,
                                  spate_error *error)
{
    const Items pixels = {plan->width, plan->dst.rows};
    return launch(context, colormap_kernel, pixels.blocks(), Items::block, error, pixels, *plan);
}

void spate_colormap_init_cuda(spate_image_ops *ops)
{
    ops->colormap = colormap_cuda;
}
