#include "pixel/image.h"
#include "solve/blend/table.h"
#include "solve/options.h"
#include "solve/poisson/multigrid.h"

#define RESIDUAL 1e-9
#define LARGEST_ERROR 1e-6 /* a fifteenth of a step of 16 bits */

struct spate_blend {
    spate_solver solver;
    const spate_blend_kernels *kernels;
    int width, height;
    spate_blend_plan plan;
    spate_poisson *poisson;
    spate_limits limits;
};

static spate_array window_array(const spate_blend *self, spate_type type, void *data)
{
    return spate_solver_array(&self->solver, type, self->plan.window.width,
                              self->plan.window.height, data);
}

static spate_status read_source(spate_blend *self, const spate_image *source,
                                const spate_image *mask, spate_error *error)
{
    spate_solver *solver = &self->solver;
    spate_blend_plan *plan = &self->plan;
    const size_t pixels = (size_t)plan->window.width * (size_t)plan->window.height;
    spate_image images[] = {*source, mask ? *mask : (spate_image){0}};
    SPATE_TRY(spate_image_begin(solver->context, images, 2, 0, error));
    plan->source = spate_solver_alloc(solver, sizeof(spate_rgb) * pixels);
    plan->mask = spate_solver_alloc(solver, pixels);
    plan->totals = spate_solver_alloc(solver, 3 * sizeof(double));
    for (int channel = 0; channel < 3; channel++) {
        plan->f[channel] = spate_solver_alloc(solver, sizeof(double) * pixels);
        plan->u[channel] = spate_solver_alloc(solver, sizeof(double) * pixels);
    }
    const spate_color_view views[] = {spate_color_reader(&images[0]),
                                      spate_color_reader(&images[1])};
    SPATE_RUN(self, read_source, plan, &views[0], &views[1], plan->totals);
    const double cloned = spate_solver_read(solver, plan->totals);
    plan->covers_all = cloned == (double)pixels;
    SPATE_TRY(spate_solver_finish(solver, SPATE_OK, error));
    const bool is_all_seen = plan->source_x <= 0 && plan->source_y <= 0 &&
                             plan->source_x + plan->window.width >= source->width &&
                             plan->source_y + plan->window.height >= source->height;
    SPATE_REQUIRE(cloned > 0 || !is_all_seen, error,
                  "the mask selects no pixel: it must be white, and it and the source opaque");
    return SPATE_OK;
}

static spate_status set_up(spate_blend *self, const spate_image *source, const spate_image *mask,
                           int width, int height, const spate_blend_params *given,
                           spate_error *error)
{
    spate_blend_params params;
    SPATE_TRY(SPATE_FIND_KERNELS(&self->solver, blend, &self->kernels, error));
    SPATE_TRY(spate_schema_import(&spate_blend_schema, &params, given, error));
    SPATE_TRY(spate_check_size(width, height, "the target", error));
    SPATE_TRY(spate_image_check(source, "source", error));
    if (mask) {
        SPATE_TRY(spate_image_check(mask, "mask", error));
        SPATE_REQUIRE(mask->width == source->width && mask->height == source->height, error,
                      "the mask is %dx%d, but the source is %dx%d", mask->width, mask->height,
                      source->width, source->height);
    }
    SPATE_REQUIRE(params.x < width && params.y < height && params.x + source->width > 0 &&
                      params.y + source->height > 0,
                  error, "at %d,%d the source of %dx%d misses the target of %dx%d", params.x,
                  params.y, source->width, source->height, width, height);

    /* A one-pixel border of the target round the source gives the boundary values. */
    const int left = spate_max(params.x - 1, 0), top = spate_max(params.y - 1, 0);
    const spate_window window = {left, top, spate_min(params.x + source->width + 1, width) - left,
                                 spate_min(params.y + source->height + 1, height) - top};
    self->width = width;
    self->height = height;
    self->limits =
        (spate_limits){0, RESIDUAL, LARGEST_ERROR, LARGEST_ERROR, .cancel = params.cancel};
    self->plan = (spate_blend_plan){window, left - params.x, top - params.y, params.mixed};
    SPATE_TRY(read_source(self, source, mask, error));

    spate_poisson_params problem = spate_poisson_defaults();
    for (int side = 0; side < 4; side++)
        problem.sides[side] = SPATE_BOUNDARY_NEUMANN;
    SPATE_TRY(spate_poisson_create(&self->poisson, self->solver.context, SPATE_TYPE_FLOAT64,
                                   window.width, window.height, &problem, error));
    const spate_array cloned = window_array(self, SPATE_TYPE_UINT8, self->plan.mask);
    return spate_poisson_set_medium(self->poisson, NULL, &cloned, error);
}

spate_status spate_blend_create(spate_blend **blend, spate_context *context,
                                const spate_image *source, const spate_image *mask, int width,
                                int height, const spate_blend_params *params, spate_error *error)
{
    SPATE_CREATE(blend, context, SPATE_TYPE_FLOAT64, error,
                 set_up(*blend, source, mask, width, height, params, error));
}

void spate_blend_destroy(spate_blend *blend)
{
    if (blend)
        spate_poisson_destroy(blend->poisson);
    spate_solver_free(blend);
}

/* A grey target has one channel, and takes the source's luma. */
static int channels_of(const spate_image *image)
{
    return image->format <= SPATE_FORMAT_GRAY16 ? 1 : 3;
}

static spate_status read_target(spate_blend *self, spate_image target, spate_error *error)
{
    SPATE_TRY(spate_image_begin(self->solver.context, &target, 1, 0, error));
    const spate_color_view view = spate_color_reader(&target);
    for (int channel = 0; channel < channels_of(&target); channel++)
        SPATE_RUN(self, read_target, &self->plan, &view, channel);
    return spate_solver_end(&self->solver, SPATE_OK, error);
}

static spate_status write_result(spate_blend *self, const spate_image *target,
                                 const spate_image *dst, spate_error *error)
{
    spate_context *context = self->solver.context;
    spate_image images[] = {*target, *dst};
    SPATE_TRY(spate_image_begin(context, images, 1, 1, error));
    const spate_status status = spate_image_copy_planes(context, &images[0], &images[1], 0, error);
    const spate_color_view view = spate_color_writer(&images[1]);
    for (int channel = 0; status == SPATE_OK && channel < channels_of(dst); channel++)
        SPATE_RUN(self, write_channel, &self->plan, &view, channel);
    return spate_solver_end(&self->solver, status, error);
}

spate_status spate_blend_apply(spate_blend *blend, const spate_image *target,
                               const spate_image *dst, spate_convergence *reached,
                               spate_error *error)
{
    SPATE_REQUIRE(blend, error, "blend is NULL");
    SPATE_TRY(spate_image_check_pair(blend->solver.context, target, dst, error));
    SPATE_TRY(spate_image_check_same_format(target, dst, error));
    SPATE_REQUIRE(target->format <= SPATE_FORMAT_RGBA64, error, "the target must be grey or RGB");
    SPATE_REQUIRE(target->width == blend->width && target->height == blend->height, error,
                  "the target is %dx%d, but the blend was made for %dx%d", target->width,
                  target->height, blend->width, blend->height);
    SPATE_TRY(read_target(blend, *target, error));

    spate_convergence slowest = {0}, each;
    for (int channel = 0; channel < channels_of(target); channel++) {
        const spate_array f = window_array(blend, SPATE_TYPE_FLOAT64, blend->plan.f[channel]);
        const spate_array u = window_array(blend, SPATE_TYPE_FLOAT64, blend->plan.u[channel]);
        SPATE_TRY(spate_poisson_solve_within(blend->poisson, &f, NULL, SPATE_MEMORY_HOST, &u,
                                             &blend->limits, &each, error));
        slowest = each.iterations >= slowest.iterations ? each : slowest;
    }
    if (reached)
        *reached = slowest;
    return write_result(blend, target, dst, error);
}
