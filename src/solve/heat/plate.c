/* Heat conduction in a plate, by Crank-Nicolson: an implicit half step, extrapolated to a whole
 * one. That lets sharp detail ring, so after any change the first steps are pairs of implicit half
 * steps instead (Rannacher's start). */
#include <glib.h>

#include "pixel/image.h"
#include "solve/heat/options.h"
#include "solve/picture/picture.h"
#include "solve/poisson/multigrid.h"

enum {
    DAMPED_STEPS = 2,
};

/* `negligible` keeps a plate that cools towards 0 out of the subnormal numbers. */
static const spate_limits limits = {
    .residual = 1e-8, .error = 1e-5, .acceptable = 1e-5, .negligible = 1e-250};

struct spate_plate {
    spate_solver solver;
    spate_plate_params params;
    int width, height;
    int steps_to_damp;
    spate_poisson *poisson;
    double *temperature, *halfway, *source;
    const double *edges[4]; /* NULL where insulated */
    spate_renderer renderer;
};

static spate_array array_of(const spate_plate *self, double *field)
{
    return spate_solver_array(&self->solver, SPATE_TYPE_FLOAT64, self->width, self->height, field);
}

static double shift_of(const spate_plate *self)
{
    return 2 / (self->params.diffusivity * self->params.time_step);
}

static double *upload_edge(spate_solver *solver, double temperature, int length)
{
    g_autofree double *values = g_new(double, length);
    for (int i = 0; i < length; i++)
        values[i] = temperature;
    return spate_solver_upload(solver, values, sizeof(double) * (size_t)length);
}

static spate_status set_up(spate_plate *self, int width, int height,
                           const spate_plate_params *params, spate_error *error)
{
    spate_solver *solver = &self->solver;
    SPATE_TRY(spate_schema_import(&spate_plate_schema, &self->params, params, error));
    SPATE_TRY(spate_check_size(width, height, "the plate", error));
    self->width = width;
    self->height = height;
    self->steps_to_damp = DAMPED_STEPS;

    spate_poisson_params problem = spate_poisson_defaults();
    problem.shift = shift_of(self);
    const double held[] = {self->params.t_left, self->params.t_right, self->params.t_top,
                           self->params.t_bottom};
    for (int side = 0; side < 4; side++)
        problem.sides[side] =
            held[side] == SPATE_AUTO ? SPATE_BOUNDARY_NEUMANN : SPATE_BOUNDARY_DIRICHLET;
    SPATE_TRY(spate_poisson_create(&self->poisson, solver->context, SPATE_TYPE_FLOAT64, width,
                                   height, &problem, error));
    SPATE_TRY(spate_solver_begin(solver, NULL, 0, error));
    double **const fields[] = {&self->temperature, &self->halfway, &self->source};
    for (size_t i = 0; i < SPATE_COUNT(fields); i++)
        *fields[i] = spate_solver_alloc(solver, sizeof(double) * (size_t)width * (size_t)height);
    for (int side = 0; side < 4; side++)
        if (held[side] != SPATE_AUTO)
            self->edges[side] =
                upload_edge(solver, held[side], side < SPATE_SIDE_TOP ? height : width);
    return spate_solver_finish(solver, SPATE_OK, error);
}

spate_status spate_plate_create(spate_plate **plate, spate_context *context, int width, int height,
                                const spate_plate_params *params, spate_error *error)
{
    SPATE_CREATE(plate, context, SPATE_TYPE_FLOAT64, error,
                 set_up(*plate, width, height, params, error));
}

void spate_plate_destroy(spate_plate *plate)
{
    if (plate)
        spate_poisson_destroy(plate->poisson);
    spate_solver_free(plate);
}

/* Between the caller's array and one of our fields. */
static spate_status transfer(spate_plate *self, const spate_array *array, double *field,
                             spate_access access, spate_error *error)
{
    spate_array theirs;
    SPATE_TRY(spate_solver_begin_array(&self->solver, array, "temperature", self->width,
                                       self->height, access, &theirs, error));
    const spate_array ours = array_of(self, field);
    SPATE_RUN_VECTOR(&self->solver, copy_array, access == SPATE_WRITE ? theirs : ours,
                     access == SPATE_WRITE ? ours : theirs);
    return spate_solver_finish(&self->solver, SPATE_OK, error);
}

spate_status spate_plate_set(spate_plate *plate, const spate_array *temperature,
                             const spate_array *conductivity, spate_error *error)
{
    SPATE_REQUIRE(plate, error, "plate is NULL");
    spate_solver *solver = &plate->solver;
    if (temperature) {
        SPATE_TRY(transfer(plate, temperature, plate->halfway, SPATE_READ, error));
        SPATE_TRY(spate_solver_begin(solver, NULL, 0, error));
        SPATE_RUN_VECTOR(solver, count_out_of_range, (ptrdiff_t)plate->width * plate->height,
                         plate->halfway, false, plate->source);
        const double out_of_range = spate_solver_read(solver, plate->source);
        SPATE_TRY(spate_solver_finish(solver, SPATE_OK, error));
        SPATE_REQUIRE(out_of_range == 0, error, "temperature is not a finite number in %.0f cells",
                      out_of_range);
    }
    if (conductivity)
        SPATE_TRY(spate_poisson_set_medium(plate->poisson, conductivity, NULL, error));
    if (temperature) {
        double *const before = plate->temperature;
        plate->temperature = plate->halfway;
        plate->halfway = before;
    }
    plate->steps_to_damp = DAMPED_STEPS;
    return SPATE_OK;
}

static spate_status check_picture(const spate_plate *self, const spate_image *picture,
                                  const char *role, spate_error *error)
{
    if (!picture)
        return SPATE_OK;
    SPATE_TRY(spate_image_check(picture, role, error));
    SPATE_REQUIRE(picture->width == self->width && picture->height == self->height, error,
                  "%s is %dx%d, but the plate is %dx%d", role, picture->width, picture->height,
                  self->width, self->height);
    return SPATE_OK;
}

spate_status spate_plate_set_pictures(spate_plate *plate, const spate_image *temperature,
                                      const spate_image *conductivity, spate_error *error)
{
    SPATE_REQUIRE(plate, error, "plate is NULL");
    SPATE_TRY(check_picture(plate, temperature, "temperature", error));
    SPATE_TRY(check_picture(plate, conductivity, "conductivity", error));
    if (temperature)
        SPATE_TRY(spate_read_luma(&plate->solver, *temperature, plate->temperature, error));
    if (conductivity)
        SPATE_TRY(spate_read_luma(&plate->solver, *conductivity, plate->source, error));
    const spate_array k = array_of(plate, plate->source);
    return spate_plate_set(plate, NULL, conductivity ? &k : NULL, error);
}

static spate_status combine(spate_plate *self, double *result, spate_terms terms,
                            spate_error *error)
{
    SPATE_TRY(spate_solver_begin(&self->solver, NULL, 0, error));
    SPATE_RUN_VECTOR(&self->solver, combine, (ptrdiff_t)self->width * self->height, result, terms);
    return spate_solver_end(&self->solver, SPATE_OK, error);
}

static spate_status half_step(spate_plate *self, spate_error *error)
{
    const spate_array source = array_of(self, self->source),
                      halfway = array_of(self, self->halfway);
    SPATE_TRY(
        combine(self, self->source, (spate_terms){{self->halfway}, {-shift_of(self)}}, error));
    return spate_poisson_solve_within(self->poisson, &source, self->edges,
                                      self->solver.context->kernel_memory, &halfway, &limits, NULL,
                                      error);
}

spate_status spate_plate_step(spate_plate *plate, spate_error *error)
{
    SPATE_REQUIRE(plate, error, "plate is NULL");
    const bool is_damped = plate->steps_to_damp > 0;
    SPATE_TRY(combine(plate, plate->halfway, (spate_terms){{plate->temperature}, {1}}, error));
    for (int half = 0; half <= is_damped; half++)
        SPATE_TRY(half_step(plate, error));
    plate->steps_to_damp -= is_damped;
    return combine(plate, plate->temperature,
                   is_damped ? (spate_terms){{plate->halfway}, {1}}
                             : (spate_terms){{plate->halfway, plate->temperature}, {2, -1}},
                   error);
}

spate_status spate_plate_read(spate_plate *plate, const spate_array *temperature,
                              spate_error *error)
{
    SPATE_REQUIRE(plate, error, "plate is NULL");
    return transfer(plate, temperature, plate->temperature, SPATE_WRITE, error);
}

spate_status spate_plate_draw(spate_plate *plate, const spate_image *dst, spate_error *error)
{
    SPATE_REQUIRE(plate, error, "plate is NULL");
    SPATE_TRY(spate_image_check(dst, "dst", error));
    const spate_render_plan plan = {plate->temperature, plate->width, plate->height,
                                    spate_fit_box(dst, (double)plate->width / plate->height)};
    const spate_colors ramp = plate->params.colors ? plate->params.colors : SPATE_COLORS_MAGMA;
    return spate_render(&plate->renderer, &plate->solver, plan, ramp, *dst, error);
}
