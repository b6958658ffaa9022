#include <stdlib.h>

#include "solve/options.h"
#include "solve/sparse.h"

#define STEPS_IN_PERIOD 25
#define MOST_SUBSTEPS 1000
/* The second frequency that has the asked damping: about a frame building's second mode. */
#define UPPER_FREQUENCY 3
#define MODE_ROUNDS 200
#define ENOUGH_FOR_A_MODE 1e-3
#define ENOUGH_FOR_A_STEP 1e-5

struct spate_newmark {
    spate_engine engine;
    spate_newmark_params params; /* with Rayleigh's factors settled */
    spate_newmark_report report;
    int n;
    double step, ground;
    spate_sparse mass, stiffness;
    spate_system effective;
    void *influence, *u, *v, *a, *change, *load, *spare;
    double *sum;
};

static void combine(spate_newmark *self, void *result, spate_terms terms)
{
    SPATE_RUN(&self->engine, combine, self->n, result, terms);
}

static double dot(spate_newmark *self, const void *a, const void *b)
{
    SPATE_RUN(&self->engine, dot, self->n, a, b, self->sum);
    return spate_engine_read(&self->engine, self->sum);
}

/* Rounding keeps a slender structure from the tolerance, so any residual below `enough` passes. */
static spate_status solve(spate_newmark *self, const spate_system *system, double enough, void *x,
                          spate_convergence *reached, spate_error *error)
{
    spate_convergence_params limits;
    SPATE_TRY(
        spate_limits_import(&limits, NULL, &self->engine, spate_system_iterations(system), error));
    spate_error reason;
    const spate_status status =
        spate_krylov_solve(&system->krylov, self->load, x, &limits, reached, &reason);
    return status == SPATE_OK || reached->residual < enough
               ? SPATE_OK
               : SPATE_FAIL(error, status, "%s", reason.message);
}

/* Inverse iteration, whose Rayleigh quotient errs by the square of the vector's error. */
static spate_status find_period(spate_newmark *self, const spate_system *stiffness,
                                spate_error *error)
{
    double square = 0, before = INFINITY;
    for (int round = 0; round < MODE_ROUNDS && !(fabs(square - before) < 1e-7 * square); round++) {
        SPATE_RUN(&self->engine, multiply, &self->mass, self->change, self->load);
        spate_error reason;
        if (solve(self, stiffness, ENOUGH_FOR_A_MODE, self->change, &(spate_convergence){0},
                  &reason))
            return SPATE_FAIL(
                error, reason.status,
                "cannot find the longest period, so give substeps and Rayleigh's factors: %s",
                reason.message);
        SPATE_RUN(&self->engine, multiply, &self->mass, self->change, self->load);
        SPATE_RUN(&self->engine, multiply, &stiffness->matrix, self->change, self->spare);
        const double inertia = dot(self, self->change, self->load);
        SPATE_REQUIRE(inertia > 0, error, "the mass matrix is zero or indefinite");
        before = square;
        square = dot(self, self->change, self->spare) / inertia;
        combine(self, self->change, (spate_terms){{self->change}, {1 / sqrt(inertia)}});
    }
    self->report.period = 2 * M_PI / sqrt(square);
    return SPATE_OK;
}

static spate_status settle_defaults(spate_newmark *self, const spate_csr *stiffness,
                                    double interval, spate_error *error)
{
    spate_newmark_params *params = &self->params;
    const bool by_ratio =
        params->rayleigh_mass == SPATE_AUTO && params->rayleigh_stiffness == SPATE_AUTO;
    if (params->substeps == 0 || (by_ratio && params->damping > 0)) {
        spate_system system;
        SPATE_TRY(spate_system_init(&system, &self->engine, stiffness, "the stiffness", error));
        SPATE_TRY(find_period(self, &system, error));
        self->stiffness = system.matrix;
    } else {
        spate_sparse_init(&self->stiffness, &self->engine, stiffness);
    }

    if (by_ratio && params->damping > 0) {
        const double low = 2 * M_PI / self->report.period, high = UPPER_FREQUENCY * low;
        params->rayleigh_stiffness = 2 * params->damping / (low + high);
        params->rayleigh_mass = params->rayleigh_stiffness * low * high;
    }
    if (params->rayleigh_mass == SPATE_AUTO)
        params->rayleigh_mass = 0;
    if (params->rayleigh_stiffness == SPATE_AUTO)
        params->rayleigh_stiffness = 0;
    self->report.substeps =
        params->substeps
            ? params->substeps
            : (int)fmin(ceil(interval * STEPS_IN_PERIOD / self->report.period * (1 - 1e-5)),
                        MOST_SUBSTEPS);
    self->step = interval / self->report.substeps;
    return SPATE_OK;
}

static spate_status upload_vectors(spate_newmark *self, const double *influence, spate_error *error)
{
    spate_engine *engine = &self->engine;
    double *values = malloc(sizeof(double) * (size_t)self->n);
    if (!values)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a vector");
    for (int i = 0; i < self->n; i++)
        values[i] = influence ? influence[i] : 1;
    self->influence = spate_engine_upload_reals(engine, values, (size_t)self->n);
    /* No mode is likely to be at right angles to this. */
    for (int i = 0; i < self->n; i++)
        values[i] = 0.5 + fmod(i * 0.6180339887, 1);
    self->change = spate_engine_upload_reals(engine, values, (size_t)self->n);
    free(values);
    void **const vectors[] = {&self->u, &self->v, &self->a, &self->load, &self->spare};
    for (size_t i = 0; i < SPATE_COUNT(vectors); i++)
        *vectors[i] = spate_engine_alloc(engine, engine->real_size * (size_t)self->n);
    self->sum = spate_engine_alloc(engine, sizeof(double));
    return spate_engine_check(engine, error);
}

static spate_status prepare(spate_newmark *self, const spate_csr *mass, const spate_csr *stiffness,
                            const double *influence, double interval, spate_error *error)
{
    SPATE_TRY(upload_vectors(self, influence, error));
    spate_sparse_init(&self->mass, &self->engine, mass);
    SPATE_TRY(settle_defaults(self, stiffness, interval, error));
    /* At rest the structure stays behind as the ground sets off, whatever its mass. */
    combine(self, self->a, (spate_terms){{self->influence}, {-self->ground}});

    const spate_newmark_params *params = &self->params;
    const double by_damping = params->gamma * self->step;
    spate_csr sum;
    SPATE_TRY(spate_csr_sum(&sum, 1 + by_damping * params->rayleigh_mass, mass,
                            params->beta * self->step * self->step +
                                by_damping * params->rayleigh_stiffness,
                            stiffness, error));
    const spate_status status = spate_system_init(&self->effective, &self->engine, &sum,
                                                  "the sum of mass and stiffness", error);
    spate_csr_clear(&sum);
    return status;
}

static spate_status set_up(spate_newmark *self, const spate_csr *mass, const spate_csr *stiffness,
                           const double *influence, double interval, double ground,
                           const spate_newmark_params *params, spate_error *error)
{
    SPATE_TRY(spate_schema_import(&spate_newmark_schema, &self->params, params, error));
    SPATE_TRY(spate_csr_check_symmetric(mass, "the mass", error));
    SPATE_TRY(spate_csr_check_symmetric(stiffness, "the stiffness", error));
    SPATE_REQUIRE(mass->rows == stiffness->rows, error,
                  "the mass is %dx%d, but the stiffness is %dx%d", mass->rows, mass->rows,
                  stiffness->rows, stiffness->rows);
    for (int row = 0; row < mass->rows; row++)
        SPATE_REQUIRE(spate_csr_at(mass, row, row) >= 0, error,
                      "the mass is negative in row %d, counted from 1", row + 1);
    SPATE_REQUIRE(interval > 0 && isfinite(interval + ground), error,
                  "the interval must be above 0, and it and the ground finite");
    self->n = mass->rows;
    self->ground = ground;
    SPATE_TRY(spate_engine_begin(&self->engine, NULL, 0, error));
    return spate_engine_finish(&self->engine,
                               prepare(self, mass, stiffness, influence, interval, error), error);
}

spate_status spate_newmark_create(spate_newmark **newmark, spate_context *context,
                                  const spate_csr *mass, const spate_csr *stiffness,
                                  const double *influence, spate_type type, double interval,
                                  double ground, const spate_newmark_params *params,
                                  spate_error *error)
{
    SPATE_CREATE(newmark, context, type, error,
                 set_up(*newmark, mass, stiffness, influence, interval, ground, params, error));
}

void spate_newmark_destroy(spate_newmark *newmark)
{
    spate_engine_free(newmark);
}

/* Predicts u and v from the old acceleration, and solves the equation of motion for the new. */
static spate_status take_step(spate_newmark *self, double ground, spate_error *error)
{
    const spate_newmark_params *params = &self->params;
    const double h = self->step, beta = params->beta, gamma = params->gamma;
    combine(self, self->u,
            (spate_terms){{self->u, self->v, self->a}, {1, h, (0.5 - beta) * h * h}});
    combine(self, self->v, (spate_terms){{self->v, self->a}, {1, (1 - gamma) * h}});

    combine(self, self->spare,
            (spate_terms){{self->influence, self->v}, {ground, params->rayleigh_mass}});
    SPATE_RUN(&self->engine, multiply, &self->mass, self->spare, self->load);
    combine(self, self->spare, (spate_terms){{self->u, self->v}, {1, params->rayleigh_stiffness}});
    SPATE_RUN(&self->engine, multiply, &self->stiffness, self->spare, self->change);
    combine(self, self->load, (spate_terms){{self->load, self->change}, {-1, -1}});
    spate_convergence reached = {0};
    SPATE_TRY(solve(self, &self->effective, ENOUGH_FOR_A_STEP, self->a, &reached, error));
    self->report.iterations += reached.iterations;
    self->report.residual = fmax(self->report.residual, reached.residual);

    combine(self, self->u, (spate_terms){{self->u, self->a}, {1, beta * h * h}});
    combine(self, self->v, (spate_terms){{self->v, self->a}, {1, gamma * h}});
    return SPATE_OK;
}

spate_status spate_newmark_advance(spate_newmark *newmark, double ground, spate_error *error)
{
    SPATE_REQUIRE(newmark && isfinite(ground), error, "newmark is NULL, or the ground not finite");
    SPATE_TRY(spate_engine_begin(&newmark->engine, NULL, 0, error));
    const int steps = newmark->report.substeps;
    spate_status status = SPATE_OK;
    for (int i = 1; i <= steps && status == SPATE_OK; i++)
        status =
            take_step(newmark, newmark->ground + (ground - newmark->ground) * i / steps, error);
    newmark->ground = ground;
    return spate_engine_end(&newmark->engine, status, error);
}

spate_status spate_newmark_read(spate_newmark *newmark, void *displacement, void *velocity,
                                void *acceleration, spate_error *error)
{
    SPATE_REQUIRE(newmark, error, "newmark is NULL");
    spate_engine *engine = &newmark->engine;
    SPATE_TRY(spate_engine_begin(engine, NULL, 0, error));
    void *const wanted[] = {displacement, velocity, acceleration};
    const void *const held[] = {newmark->u, newmark->v, newmark->a};
    for (size_t i = 0; i < SPATE_COUNT(held); i++)
        if (wanted[i])
            SPATE_RUN(engine, copy, wanted[i], held[i], engine->real_size * (size_t)newmark->n,
                      true);
    return spate_engine_end(engine, SPATE_OK, error);
}

const spate_newmark_report *spate_newmark_describe(const spate_newmark *newmark)
{
    return &newmark->report;
}
