#include "solve/newmark/modal.h"
#include "solve/newmark/stepping.h"
#include "solve/options.h"

/* These apply when the caller sets beta or gamma. */
#define STEPS_IN_PERIOD 200
#define MOST_SUBSTEPS 1000
/* The ratio to the lowest frequency of the second one with the requested damping. It is about that
 * of a frame building's second mode. */
#define UPPER_FREQUENCY 3

struct spate_newmark {
    spate_solver solver;
    spate_newmark_params params; /* with Rayleigh's factors and the substeps resolved */
    spate_newmark_report report;
    int rows;
    spate_modal *modal; /* or NULL, to step */
    spate_stepping stepping;
};

/* What the caller gave. */
typedef struct problem {
    const spate_csr *mass, *stiffness;
    const double *influence;
    double interval, ground;
} problem;

static bool damps_by_ratio(const spate_newmark_params *params)
{
    return params->rayleigh_mass == SPATE_AUTO && params->rayleigh_stiffness == SPATE_AUTO &&
           params->damping > 0;
}

static void resolve_damping(spate_newmark_params *params, double period)
{
    if (damps_by_ratio(params)) {
        const double low = 2 * M_PI / period, high = UPPER_FREQUENCY * low;
        params->rayleigh_stiffness = 2 * params->damping / (low + high);
        params->rayleigh_mass = params->rayleigh_stiffness * low * high;
    }
    if (params->rayleigh_mass == SPATE_AUTO)
        params->rayleigh_mass = 0;
    if (params->rayleigh_stiffness == SPATE_AUTO)
        params->rayleigh_stiffness = 0;
}

/* Finds the period, and the modes too unless the caller has chosen a way to step. */
static spate_status analyze(spate_newmark *self, const problem *given, spate_structure *structure,
                            spate_error *error)
{
    spate_newmark_params *params = &self->params;
    spate_error reason;
    if (spate_cg_create(&structure->stiffness, self->solver.context, given->stiffness,
                        SPATE_TYPE_FLOAT64, &reason) ||
        spate_find_longest_period(structure, &self->report.period, &reason))
        return SPATE_FAIL(error, reason.status, "%s%s",
                          reason.status == SPATE_ERROR_CANCELLED
                              ? ""
                              : "cannot find the longest period from the stiffness, so give "
                                "substeps and Rayleigh's factors: ",
                          reason.message);
    resolve_damping(params, self->report.period);
    if (params->substeps)
        return SPATE_OK;

    const spate_newmark_params usual = spate_newmark_defaults();
    if (params->beta == usual.beta && params->gamma == usual.gamma) {
        params->substeps = 1;
        return spate_modal_create(&self->modal, structure, given->influence, params,
                                  given->interval, given->ground, error);
    }
    params->substeps = (int)fmin(
        ceil(given->interval * STEPS_IN_PERIOD / self->report.period * (1 - 1e-5)), MOST_SUBSTEPS);
    return SPATE_OK;
}

static spate_status prepare(spate_newmark *self, const problem *given, spate_error *error)
{
    spate_newmark_params *params = &self->params;
    if (params->substeps == 0 || damps_by_ratio(params)) {
        spate_structure structure = {given->mass, NULL, params->cancel, &self->report,
                                     spate_skyline_new(given->stiffness)};
        const spate_status status = analyze(self, given, &structure, error);
        spate_cg_destroy(structure.stiffness);
        spate_skyline_free(structure.factor);
        SPATE_TRY(status);
    } else {
        resolve_damping(params, 0);
    }
    self->report.substeps = params->substeps;
    if (self->modal)
        return SPATE_OK;

    self->report.iterations = 0;
    self->report.residual = 0;
    self->stepping = (spate_stepping){&self->solver, params, &self->report,
                                      given->interval / params->substeps, given->ground};
    SPATE_TRY(spate_solver_begin(&self->solver, NULL, 0, error));
    return spate_solver_finish(&self->solver,
                               spate_stepping_init(&self->stepping, given->mass, given->stiffness,
                                                   given->influence, error),
                               error);
}

static spate_status set_up(spate_newmark *self, problem given, const spate_newmark_params *params,
                           spate_error *error)
{
    const spate_csr *mass = given.mass, *stiffness = given.stiffness;
    SPATE_TRY(spate_schema_import(&spate_newmark_schema, &self->params, params, error));
    SPATE_TRY(spate_csr_check_symmetric(mass, "the mass", error));
    SPATE_TRY(spate_csr_check_symmetric(stiffness, "the stiffness", error));
    SPATE_REQUIRE(mass->rows == stiffness->rows, error,
                  "the mass is %dx%d, but the stiffness is %dx%d", mass->rows, mass->rows,
                  stiffness->rows, stiffness->rows);
    SPATE_REQUIRE(given.interval > 0 && isfinite(given.interval + given.ground), error,
                  "the interval must be above 0, and it and the ground finite");
    self->rows = mass->rows;
    g_autofree double *influence = g_try_new(double, mass->rows);
    if (!influence)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a vector");
    for (int row = 0; row < mass->rows; row++) {
        influence[row] = given.influence ? given.influence[row] : 1;
        SPATE_REQUIRE(spate_csr_at(mass, row, row) >= 0, error,
                      "the mass is negative in row %d, counted from 1", row + 1);
        SPATE_REQUIRE(isfinite(influence[row]), error,
                      "the influence is not finite in row %d, counted from 1", row + 1);
    }
    given.influence = influence;
    return prepare(self, &given, error);
}

spate_status spate_newmark_create(spate_newmark **newmark, spate_context *context,
                                  const spate_csr *mass, const spate_csr *stiffness,
                                  const double *influence, spate_type type, double interval,
                                  double ground, const spate_newmark_params *params,
                                  spate_error *error)
{
    const problem given = {mass, stiffness, influence, interval, ground};
    SPATE_CREATE(newmark, context, type, error, set_up(*newmark, given, params, error));
}

void spate_newmark_destroy(spate_newmark *newmark)
{
    if (newmark)
        spate_modal_destroy(newmark->modal);
    spate_solver_free(newmark);
}

spate_status spate_newmark_advance(spate_newmark *newmark, double ground, spate_error *error)
{
    SPATE_REQUIRE(newmark && isfinite(ground), error, "newmark is NULL, or the ground not finite");
    if (newmark->modal) {
        spate_modal_advance(newmark->modal, ground);
        return SPATE_OK;
    }
    SPATE_TRY(spate_solver_begin(&newmark->solver, NULL, 0, error));
    return spate_solver_end(&newmark->solver,
                            spate_stepping_advance(&newmark->stepping, ground, error), error);
}

static spate_status read_derivative(spate_newmark *self, int derivative, void *to,
                                    spate_error *error)
{
    spate_solver *solver = &self->solver;
    const size_t rows = (size_t)self->rows;
    if (!self->modal) {
        const void *const held[] = {self->stepping.u, self->stepping.v, self->stepping.a};
        spate_solver_copy(solver, to, held[derivative], solver->real_size * rows);
        return SPATE_OK;
    }
    const double *values = spate_modal_read(self->modal, derivative);
    for (size_t row = 0; row < rows; row++)
        if (!spate_solver_can_represent(solver, values[row]))
            return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "the response overflows");
    spate_solver_write_reals(solver, to, values, rows);
    return SPATE_OK;
}

spate_status spate_newmark_read(spate_newmark *newmark, void *displacement, void *velocity,
                                void *acceleration, spate_error *error)
{
    SPATE_REQUIRE(newmark, error, "newmark is NULL");
    SPATE_TRY(spate_solver_begin(&newmark->solver, NULL, 0, error));
    void *const wanted[] = {displacement, velocity, acceleration};
    spate_status status = SPATE_OK;
    for (int i = 0; i < 3 && status == SPATE_OK; i++)
        if (wanted[i])
            status = read_derivative(newmark, i, wanted[i], error);
    return spate_solver_end(&newmark->solver, status, error);
}

const spate_newmark_report *spate_newmark_describe(const spate_newmark *newmark)
{
    return &newmark->report;
}
