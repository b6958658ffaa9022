#include "solve/newmark/stepping.h"

static void combine(const spate_stepping *self, void *result, spate_terms terms)
{
    SPATE_RUN_VECTOR(self->solver, combine, self->mass.rows, result, terms);
}

spate_status spate_stepping_init(spate_stepping *self, const spate_csr *mass,
                                 const spate_csr *stiffness, const double *influence,
                                 spate_error *error)
{
    spate_solver *solver = self->solver;
    SPATE_TRY(spate_sparse_init(&self->mass, solver, mass, "the mass", error));
    SPATE_TRY(spate_sparse_init(&self->stiffness, solver, stiffness, "the stiffness", error));
    self->influence = spate_solver_upload_reals(solver, influence, (size_t)mass->rows);
    void **const vectors[] = {&self->u,     &self->v,    &self->a,
                              &self->force, &self->load, &self->spare};
    for (size_t i = 0; i < SPATE_COUNT(vectors); i++)
        *vectors[i] = spate_solver_alloc(solver, solver->real_size * (size_t)mass->rows);
    /* The structure starts at rest, so its relative acceleration is minus that of the ground. */
    combine(self, self->a, (spate_terms){{self->influence}, {-self->ground}});

    const spate_newmark_params *params = self->params;
    const double by_damping = params->gamma * self->step;
    spate_csr sum;
    SPATE_TRY(spate_csr_sum(&sum, 1 + by_damping * params->rayleigh_mass, mass,
                            params->beta * self->step * self->step +
                                by_damping * params->rayleigh_stiffness,
                            stiffness, error));
    const spate_status status =
        spate_system_init(&self->effective, solver, &sum, "the sum of mass and stiffness", error);
    spate_csr_clear(&sum);
    return status;
}

static spate_status find_acceleration(spate_stepping *self, spate_error *error)
{
    spate_limits limits;
    SPATE_TRY(spate_limits_import(&limits, NULL, self->solver, error));
    limits.error = limits.acceptable;
    limits.cancel = self->params->cancel;
    /* A damped structure comes to rest, and must not end among the subnormal numbers. */
    limits.negligible = self->solver->real_size == sizeof(double) ? 1e-250 : 1e-30;
    spate_progress reached;
    SPATE_TRY(spate_system_solve(&self->effective, self->load, self->a, limits, &reached, error));
    self->report->iterations += reached.iterations;
    self->report->residual = fmax(self->report->residual, reached.residual);
    return SPATE_OK;
}

/* Predicts u and v from the old acceleration, and solves the equation of motion for the new. */
static spate_status take_step(spate_stepping *self, double ground, spate_error *error)
{
    const spate_newmark_params *params = self->params;
    const double h = self->step, beta = params->beta, gamma = params->gamma;
    combine(self, self->u,
            (spate_terms){{self->u, self->v, self->a}, {1, h, (0.5 - beta) * h * h}});
    combine(self, self->v, (spate_terms){{self->v, self->a}, {1, (1 - gamma) * h}});

    combine(self, self->spare,
            (spate_terms){{self->influence, self->v}, {ground, params->rayleigh_mass}});
    SPATE_RUN_FROM(self->solver, self->mass.kernels, multiply, &self->mass, self->spare,
                   self->load);
    combine(self, self->spare, (spate_terms){{self->u, self->v}, {1, params->rayleigh_stiffness}});
    SPATE_RUN_FROM(self->solver, self->stiffness.kernels, multiply, &self->stiffness, self->spare,
                   self->force);
    combine(self, self->load, (spate_terms){{self->load, self->force}, {-1, -1}});
    SPATE_TRY(find_acceleration(self, error));

    combine(self, self->u, (spate_terms){{self->u, self->a}, {1, beta * h * h}});
    combine(self, self->v, (spate_terms){{self->v, self->a}, {1, gamma * h}});
    self->steps++;
    const double most = spate_solver_largest(self->solver, self->mass.rows, self->u, NULL);
    if (most > self->report->peak) {
        self->report->peak = most;
        self->report->peak_time = (double)self->steps * h;
    }
    return SPATE_OK;
}

spate_status spate_stepping_advance(spate_stepping *self, double ground, spate_error *error)
{
    const int steps = self->params->substeps;
    for (int i = 1; i <= steps; i++)
        SPATE_TRY(take_step(self, self->ground + (ground - self->ground) * i / steps, error));
    self->ground = ground;
    return SPATE_OK;
}
