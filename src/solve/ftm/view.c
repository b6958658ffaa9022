/* A run's fields, fronts and pictures. */
#include "pixel/image.h"
#include "solve/ftm/ftm.h"

spate_status spate_ftm_read(spate_ftm *ftm, spate_ftm_field field, const spate_array *dst,
                            spate_error *error)
{
    SPATE_REQUIRE_USABLE(ftm, error);
    SPATE_TRY(spate_option_check(spate_schema_find(&spate_ftm_view_schema, "field"), field, error));
    spate_array grid;
    SPATE_TRY(spate_solver_begin_array(&ftm->solver, dst, "dst", ftm->params.columns,
                                       ftm->params.rows, SPATE_WRITE, &grid, error));
    SPATE_RUN(ftm, extract_field, &ftm->flow, field, grid, ftm->scalars);
    return spate_solver_finish(&ftm->solver, SPATE_OK, error);
}

spate_status spate_ftm_read_front(spate_ftm *ftm, double *points, int *starts, spate_error *error)
{
    SPATE_REQUIRE_USABLE(ftm, error);
    SPATE_REQUIRE(points && starts, error, "points or starts is NULL");
    const spate_front *front = &ftm->front;
    SPATE_TRY(spate_solver_begin(&ftm->solver, NULL, 0, error));
    spate_solver_copy(&ftm->solver, points, front->markers,
                      sizeof(spate_point) * (size_t)front->count);
    spate_solver_copy(&ftm->solver, starts, front->starts,
                      sizeof(int) * (size_t)(front->bubbles + 1));
    return spate_solver_finish(&ftm->solver, SPATE_OK, error);
}

spate_status spate_ftm_draw(spate_ftm *ftm, const spate_image *dst,
                            const spate_ftm_view_params *params, spate_error *error)
{
    SPATE_REQUIRE_USABLE(ftm, error);
    spate_solver *solver = &ftm->solver;
    spate_ftm_view_params view;
    SPATE_TRY(spate_schema_import(&spate_ftm_view_schema, &view, params, error));
    SPATE_TRY(spate_image_check(dst, "dst", error));
    if (view.colors == SPATE_COLORS_AUTO)
        view.colors =
            spate_ftm_field_has_sign(view.field) ? SPATE_COLORS_DIVERGING : SPATE_COLORS_VIRIDIS;
    const bool is_pale = view.colors == SPATE_COLORS_DIVERGING ||
                         view.colors == SPATE_COLORS_WATER ||
                         view.colors == SPATE_COLORS_VEGETATION;
    /* The divergence is unused between steps, so its memory holds the field. */
    const spate_array field = spate_solver_array(solver, SPATE_TYPE_FLOAT64, ftm->params.columns,
                                                 ftm->params.rows, ftm->flow.divergence);
    const spate_window box = spate_fit_box(dst, ftm->params.width / ftm->params.height);
    spate_render_plan plan = {field.data, field.width, field.height, box, .line_grey = !is_pale};

    SPATE_TRY(spate_solver_begin(solver, NULL, 0, error));
    SPATE_RUN(ftm, extract_field, &ftm->flow, view.field, field, ftm->scalars);
    SPATE_RUN(ftm, normalize, field.data, (ptrdiff_t)field.width * field.height, ftm->scalars,
              view);
    const size_t line_size = sizeof(float) * (size_t)box.width * (size_t)box.height;
    if (view.line_width > 0 && !solver->failure.status &&
        !spate_buffer_reserve(solver->context, &ftm->line, line_size, &solver->failure)) {
        plan.line = ftm->line.data;
        SPATE_RUN(ftm, draw_front, &ftm->flow.mesh, &ftm->front, box, view.line_width,
                  ftm->line.data);
    }
    SPATE_TRY(spate_solver_end(solver, SPATE_OK, error));
    return spate_render(&ftm->renderer, solver, plan, view.colors, *dst, error);
}
