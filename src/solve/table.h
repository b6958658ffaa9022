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
    .cg_direction = cg_direction,
    .cg_step = cg_step,
    .multiply = multiply,
    .subtract_product = subtract_product,
    .read_medium = read_medium,
    .link_cells = link_cells,
    .measure_medium = measure_medium,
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
    .restrict_residual = restrict_residual,
    .prolong = prolong,
    .chain = {.start = start_chains, .run = run_chains, .total_energy = total_energy},
#if SPATE_DOUBLE
    .read_source = read_source,
    .read_target = read_target,
    .write_channel = write_channel,
    .count_out_of_range = count_out_of_range,
    .build_tree = build_tree,
    .search_tree = search_tree,
    .copy_grid = copy_grid,
    .read_luma = read_luma,
    .render = render,
    .ftm =
        {
            .advect_front = advect_front,
            .remesh = remesh,
            .front_moments = front_moments,
            .spread = spread,
            .update_properties = update_properties,
            .accelerate = accelerate,
            .diffuse = diffuse,
            .find_divergence = find_divergence,
            .project = project,
            .fill_margins = fill_margins,
            .flow_statistics = flow_statistics,
            .extract_field = extract_field,
            .draw_front = draw_front,
        },
#endif
};
