/* Defines the table, after a backend's own functions. */
#include "solve/poisson/kernels.h"
#include "solve/vector/kernels.h"
#if SPATE_DOUBLE
#include "solve/ftm/kernels.h"
#include "solve/picture/kernels.h"
#endif

const spate_solve_ops SPATE_KERNELS(solve) = {
    .copy = copy,
    .zero = zero,
    .combine = combine,
    .dot = dot,
    .largest = largest,
    .fill_randomly = fill_randomly,
    .scale_and_dot = scale_and_dot,
    .cg_turn = cg_turn,
    .cg_step = cg_step,
    .multiply = multiply,
    .subtract_product = subtract_product,
    .read_medium = read_medium,
    .link_cells = link_cells,
    .survey_medium = survey_medium,
    .coarsen = coarsen,
    .read_problem = read_problem,
    .write_solution = write_solution,
    .remove_mean = remove_mean,
    .wrap = wrap,
    .relax = relax,
#ifdef __CUDACC__
    .sweep = sweep,
#endif
    .apply = apply,
    .residual = residual,
    .descend = descend,
    .ascend = ascend,
    .chain = {.start = start_chains, .run = run_chains, .weigh = weigh_chains},
#if SPATE_DOUBLE
    .read_source = read_source,
    .read_target = read_target,
    .write_channel = write_channel,
    .count_wild = count_wild,
    .build_tree = build_tree,
    .search_tree = search_tree,
    .copy_grid = copy_grid,
    .read_luma = read_luma,
    .paint = paint,
    .ftm =
        {
            .drift = drift,
            .remesh = remesh,
            .measure = measure,
            .spread = spread,
            .mix = mix,
            .accelerate = accelerate,
            .diffuse = diffuse,
            .diverge = diverge,
            .project = project,
            .fill_margins = fill_margins,
            .survey = survey,
            .derive = derive,
            .trace = trace,
        },
#endif
};
