/* A time step: the front moves for half a step, the flow takes a whole step with that front, and
 * the front moves for the other half. docs/ftm.md derives the parts. */
#include "solve/ftm/ftm.h"
#include "solve/poisson/multigrid.h"

#define COURANT_NUMBER 0.4
/* The stages hold the pressure constant, so it would lag with more of them. */
#define MOST_STAGES 15
/* The share of its volume that a cell may gain or lose in a step, as a root mean square. */
#define VOLUME_ERROR 1e-8
#define MOST_STEPS 1e9

/* Runge-Kutta-Legendre is stable while the step times the stiffness is below this. */
static double stable_span(int stages)
{
    return (stages * stages + stages - 2) / 2.0;
}

static double legendre_weight(int stage)
{
    return stage < 2 ? 1.0 / 3 : stable_span(stage) / (stage * (stage + 1.0));
}

/* Meyer, Balsara and Aslam's second-order scheme, for the change since the step's start. */
static spate_stage stage_of(int j, int stages, double step)
{
    const double unit = 2 * step / stable_span(stages), weight = legendre_weight(j);
    const double last = (2 * j - 1.0) / j * weight / legendre_weight(j - 1);
    return (spate_stage){
        .last = last,
        .before_last = j > 2 ? (1.0 - j) / j * weight / legendre_weight(j - 2) : 0,
        .viscous = last * unit,
        .acceleration = weight * (2 * j - 1.0) / j * unit,
    };
}

/* Gives the velocity's change, before the projection. One stage is Euler's. */
static spate_faces predict(spate_ftm *self, double step, int stages)
{
    const double lead = self->report.steps ? step / self->last_step / 2 : 0;
    const double first = stages > 1 ? legendre_weight(1) * 2 * step / stable_span(stages) : step;
    SPATE_RUN(self, accelerate, &self->flow, lead, first, self->changes[1]);
    for (int j = 2; j <= stages; j++)
        SPATE_RUN(self, diffuse, &self->flow, stage_of(j, stages, step), self->changes[(j - 1) % 2],
                  self->changes[j % 2]);
    return self->changes[stages % 2];
}

static void spread_front(spate_ftm *self)
{
    SPATE_RUN(self, spread, &self->flow, &self->front);
    SPATE_RUN(self, update_properties, &self->flow, self->scalars);
    self->stiffness = spate_solver_read(&self->solver, self->scalars);
}

static double volume_error_after(spate_ftm *self, spate_faces change, double step)
{
    SPATE_RUN(self, find_divergence, &self->flow, change, step, self->scalars);
    const double cells = (double)self->params.columns * self->params.rows;
    return step * step * sqrt(spate_solver_read(&self->solver, self->scalars) / cells);
}

static spate_array array_of(const spate_ftm *self, double *field)
{
    const spate_mesh *mesh = &self->flow.mesh;
    spate_array array =
        spate_solver_array(&self->solver, SPATE_TYPE_FLOAT64, mesh->x.cells, mesh->y.cells, field);
    array.stride = (ptrdiff_t)sizeof(double) * mesh->pitch;
    return array;
}

/* Starts from the last step's correction, which extrapolates the pressure. */
static spate_status find_correction(spate_ftm *self, double volume_error, double *result,
                                    spate_error *error)
{
    if (!isfinite(volume_error))
        return SPATE_FAIL(
            error, SPATE_ERROR_CONVERGENCE,
            "the flow became unstable: make the grid finer, or set a shorter time-step");
    const spate_array k = array_of(self, self->flow.cell_inverse_density);
    const spate_array f = array_of(self, self->flow.divergence), u = array_of(self, result);
    /* The residual is the flow's divergence, which is the error that matters here. */
    const spate_limits limits = {.residual = fmin(VOLUME_ERROR / volume_error, 0.1),
                                 .error = INFINITY};
    spate_convergence reached = {0};
    spate_error reason;
    SPATE_TRY(spate_poisson_set_positive_k(self->poisson, k, error));
    const spate_status status = spate_poisson_solve_within(
        self->poisson, &f, NULL, SPATE_MEMORY_HOST, &u, &limits, &reached, &reason);
    self->report.iterations += reached.iterations;
    if (status == SPATE_ERROR_CONVERGENCE && self->params.solver == SPATE_FTM_SOLVER_SOR)
        return SPATE_FAIL(error, status, "solver is sor, which gave %s; try multigrid",
                          reason.message);
    return status ? SPATE_FAIL(error, status, "the pressure: %s", reason.message) : SPATE_OK;
}

/* The longest stable step, and the setting that bounds it. */
static double stable_step(const spate_ftm *self, const char **cause)
{
    const spate_ftm_params *params = &self->params;
    const double cell = spate_ftm_cell(self),
                 inertia = params->outer_density + params->inner_density;
    const double buoyancy =
        fabs(params->gravity * (params->outer_density - params->inner_density)) / inertia;
    const struct {
        const char *cause;
        double step;
    } bounds[] = {
        {"the flow's speed", COURANT_NUMBER / self->crossing_rate},
        {"surface-tension",
         sqrt(inertia * cell * cell * cell / (4 * M_PI * params->surface_tension))},
        {"gravity", sqrt(cell / buoyancy) / 4},
        {"viscosity", stable_span(MOST_STAGES) / self->stiffness},
    };
    size_t least = 0;
    for (size_t i = 1; i < SPATE_COUNT(bounds); i++)
        least = bounds[i].step < bounds[least].step ? i : least;
    *cause = bounds[least].cause;
    return bounds[least].step;
}

/* Divides the time until the next sample into equal steps, so that none is tiny. */
static spate_status choose_step(const spate_ftm *self, int64_t sample, double *step, double *end,
                                spate_error *error)
{
    const spate_ftm_params *params = &self->params;
    const char *cause = NULL;
    double longest = stable_step(self, &cause);
    if (params->time_step != SPATE_AUTO) {
        SPATE_REQUIRE(params->time_step <= longest, error,
                      "time-step is %g, but %s makes any above %.3g unstable on this grid",
                      params->time_step, cause, longest);
        longest = params->time_step;
        cause = "time-step";
    }
    if (!((params->end_time - self->report.time) / longest <= MOST_STEPS))
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "%s allows steps of only %.3g, so end-time is past the limit of %g steps",
                          cause, longest, MOST_STEPS);
    const double next = spate_ftm_sample_time(self, sample), left = next - self->report.time;
    const double steps = ceil(left / longest * (1 - 1e-9));
    *step = left / steps;
    *end = steps > 1 ? self->report.time + *step : next;
    return SPATE_OK;
}

/* A periodic box has no floor, so balance the mean density, or everything would fall. */
static void set_reference_density(spate_ftm *self)
{
    const spate_ftm_params *params = &self->params;
    double area = 0;
    for (size_t i = 0; i < params->bubble_count; i++)
        area += M_PI * params->bubbles[i].radius * params->bubbles[i].radius;
    if (spate_is_periodic(&self->flow.mesh.y))
        self->flow.fluids.reference_density += (params->inner_density - params->outer_density) *
                                               area / (params->width * params->height);
}

spate_status spate_ftm_start(spate_ftm *self, spate_error *error)
{
    spate_solver *solver = &self->solver;
    double step = 0, end = 0;
    set_reference_density(self);
    SPATE_TRY(spate_solver_begin(solver, NULL, 0, error));
    spread_front(self);
    const spate_status status = choose_step(self, 1, &step, &end, error);
    const double volume_error = status ? 0 : volume_error_after(self, predict(self, step, 1), step);
    SPATE_TRY(spate_solver_end(solver, status, error));
    SPATE_TRY(find_correction(self, volume_error, self->flow.pressure, error));
    SPATE_TRY(spate_solver_begin(solver, NULL, 0, error));
    SPATE_RUN(self, fill_margins, &self->flow);
    return spate_solver_end(solver, spate_ftm_observe(self, error), error);
}

static spate_status remesh(spate_ftm *self, spate_error *error)
{
    spate_solver *solver = &self->solver;
    SPATE_RUN(self, remesh, &self->flow.mesh, &self->front, &self->spare_front, self->places);
    const spate_front before = self->front;
    self->front = self->spare_front;
    self->spare_front = before;
    spate_solver_copy(solver, &self->front.count, self->front.starts + before.bubbles, sizeof(int));
    return spate_ftm_reserve_markers(self, self->front.count, error);
}

static spate_status take_step(spate_ftm *self, spate_error *error)
{
    spate_solver *solver = &self->solver;
    double step = 0, end = 0;
    SPATE_TRY(choose_step(self, self->report.samples, &step, &end, error));

    SPATE_TRY(spate_solver_begin(solver, NULL, 0, error));
    SPATE_RUN(self, advect_front, &self->flow, &self->front, step / 2);
    const spate_status status = remesh(self, error);
    spread_front(self);
    int stages = 2;
    while (stable_span(stages) < step * self->stiffness)
        stages++;
    const spate_faces change = predict(self, step, stages);
    const double volume_error = volume_error_after(self, change, step);
    SPATE_TRY(spate_solver_end(solver, status, error));

    SPATE_TRY(find_correction(self, volume_error, self->flow.correction, error));

    SPATE_TRY(spate_solver_begin(solver, NULL, 0, error));
    SPATE_RUN(self, project, &self->flow, change, step, self->scalars);
    SPATE_RUN(self, advect_front, &self->flow, &self->front, step / 2);
    self->crossing_rate = spate_solver_read(solver, self->scalars);
    self->last_step = step;
    self->report.time = end;
    self->report.steps++;
    return spate_solver_end(solver, spate_ftm_observe(self, error), error);
}

spate_status spate_ftm_step(spate_ftm *ftm, spate_error *error)
{
    SPATE_REQUIRE_USABLE(ftm, error);
    const double time = ftm->report.time;
    spate_error reason;
    if (time >= ftm->params.end_time || take_step(ftm, &reason) == SPATE_OK)
        return SPATE_OK;
    ftm->has_failed = true;
    return SPATE_FAIL(error, reason.status, "at time %g: %s", time, reason.message);
}
