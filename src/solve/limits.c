#include "solve/limits.h"

#include "solve/options.h"

static bool is_double(const spate_solver *solver)
{
    return solver->real_size == sizeof(double);
}

static double usual_acceptable(const spate_solver *solver)
{
    return is_double(solver) ? 1e-6 : 1e-4;
}

spate_status spate_limits_import(spate_limits *limits, const spate_convergence_params *given,
                                 const spate_solver *solver, spate_error *error)
{
    spate_convergence_params params;
    SPATE_TRY(spate_schema_import(&spate_convergence_schema, &params, given, error));
    const bool is_auto = params.tolerance == SPATE_AUTO;
    const double tolerance = !is_auto ? params.tolerance : is_double(solver) ? 1e-8 : 1e-4;
    *limits =
        (spate_limits){params.max_iterations, tolerance, tolerance,
                       is_auto ? usual_acceptable(solver) : tolerance, .cancel = params.cancel};
    return SPATE_OK;
}

spate_status spate_limits_check(const spate_limits *limits, const spate_progress *progress,
                                const spate_solver *solver, spate_error *error)
{
    if (!isfinite(progress->residual))
        return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE,
                          "no convergence: the input has a NaN, or the solution overflows");
    const bool fits = progress->residual <= limits->residual;
    if (isinf(limits->error)
            ? fits
            : progress->error <= fmax(limits->acceptable, fits ? usual_acceptable(solver) : 0))
        return SPATE_OK;

    const bool has_stalled = progress->iterations < limits->max_iterations;
    const char *stall = has_stalled ? ", and has stopped falling" : "";
    if (!fits &&
        !(has_stalled && isfinite(progress->error) && progress->error > usual_acceptable(solver)))
        return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE,
                          "no convergence: the residual is %.3g after %d iterations, above the "
                          "tolerance of %.3g%s",
                          progress->residual, progress->iterations, limits->residual, stall);
    return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE,
                      "no convergence: with a residual of %.3g after %d iterations, the error may "
                      "still be %.3g of the solution, above the tolerance of %.3g%s",
                      progress->residual, progress->iterations, fmin(progress->error, 1),
                      limits->error,
                      !has_stalled        ? ""
                      : is_double(solver) ? "; the system is too ill-conditioned for double"
                                          : "; the system is too ill-conditioned for float");
}
