#include <stdlib.h>

#include "solve/sparse.h"

enum {
    GPU_INTERVAL = 16,
};

struct spate_cg {
    spate_engine engine;
    spate_system system;
};

static void apply(void *owner, void *x, void *result)
{
    const spate_system *self = owner;
    SPATE_RUN(self->krylov.engine, multiply, &self->matrix, x, result);
}

static void precondition(void *owner, const spate_krylov *krylov)
{
    const spate_system *self = owner;
    SPATE_RUN(krylov->engine, scale_and_dot, krylov->equations.n, krylov->z, self->inverse_diagonal,
              krylov->r, &krylov->state->rz);
}

spate_status spate_system_init(spate_system *self, spate_engine *engine, const spate_csr *matrix,
                               const char *role, spate_error *error)
{
    for (int row = 0; row < matrix->rows; row++)
        SPATE_REQUIRE(spate_csr_at(matrix, row, row) > 0, error,
                      "%s is indefinite or singular, and must be positive definite: its diagonal "
                      "has %g in row %d, counted from 1",
                      role, spate_csr_at(matrix, row, row), row + 1);
    double *inverses = malloc(sizeof(double) * (size_t)matrix->rows);
    if (!inverses)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a diagonal");
    for (int row = 0; row < matrix->rows; row++)
        inverses[row] = 1 / spate_csr_at(matrix, row, row);
    self->inverse_diagonal = spate_engine_upload_reals(engine, inverses, (size_t)matrix->rows);
    free(inverses);

    spate_sparse_init(&self->matrix, engine, matrix);
    const int interval = engine->context->kernel_memory == SPATE_MEMORY_HOST ? 1 : GPU_INTERVAL;
    spate_krylov_init(&self->krylov, engine,
                      (spate_equations){matrix->rows, self, apply, precondition, interval});
    return spate_engine_check(engine, error);
}

static spate_status set_up(spate_cg *self, const spate_csr *matrix, spate_error *error)
{
    SPATE_TRY(spate_csr_check_symmetric(matrix, "the matrix", error));
    SPATE_TRY(spate_engine_begin(&self->engine, NULL, 0, error));
    return spate_engine_finish(
        &self->engine, spate_system_init(&self->system, &self->engine, matrix, "the matrix", error),
        error);
}

spate_status spate_cg_create(spate_cg **cg, spate_context *context, const spate_csr *matrix,
                             spate_type type, spate_error *error)
{
    SPATE_CREATE(cg, context, type, error, set_up(*cg, matrix, error));
}

void spate_cg_destroy(spate_cg *cg)
{
    spate_engine_free(cg);
}

spate_status spate_cg_solve(spate_cg *cg, const void *b, void *x, spate_memory memory,
                            const spate_convergence_params *params, spate_convergence *reached,
                            spate_error *error)
{
    SPATE_REQUIRE(cg && b && x, error, "cg, b or x is NULL");
    spate_engine *engine = &cg->engine;
    spate_convergence_params limits;
    SPATE_TRY(
        spate_limits_import(&limits, params, engine, spate_system_iterations(&cg->system), error));
    const size_t size = engine->real_size * (size_t)cg->system.matrix.rows;
    spate_plane planes[] = {
        spate_bytes_read(b, size, memory),
        spate_bytes_read(x, size, memory),
        spate_bytes_written(x, size, memory),
    };
    SPATE_REQUIRE(!spate_planes_overlap(planes[0], planes[1]), error, "b and x overlap");
    SPATE_TRY(spate_engine_begin(engine, planes, 3, error));
    if (planes[2].data != planes[1].data)
        SPATE_RUN(engine, copy, planes[2].data, planes[1].data, size, false);
    spate_convergence unwanted;
    return spate_engine_finish(engine,
                               spate_krylov_solve(&cg->system.krylov, planes[0].data,
                                                  planes[2].data, &limits,
                                                  reached ? reached : &unwanted, error),
                               error);
}
