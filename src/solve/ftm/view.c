/* A run's fields, fronts and pictures. */
#include "solve/ftm/ftm.h"

spate_status spate_ftm_read(spate_ftm *ftm, spate_ftm_field field, const spate_array *dst,
                            spate_error *error)
{
    SPATE_REQUIRE_USABLE(ftm, error);
    SPATE_TRY(spate_option_check(spate_schema_find(&spate_ftm_view_schema, "field"), field, error));
    spate_grid grid;
    SPATE_TRY(spate_solver_begin_array(&ftm->solver, dst, "dst", ftm->params.columns,
                                       ftm->params.rows, true, &grid, error));
    SPATE_RUN(&ftm->solver, ftm.extract_field, &ftm->flow, field, grid, ftm->scalars);
    return spate_solver_finish(&ftm->solver, SPATE_OK, error);
}

spate_status spate_ftm_read_front(spate_ftm *ftm, double *points, int *starts, spate_error *error)
{
    SPATE_REQUIRE_USABLE(ftm, error);
    SPATE_REQUIRE(points && starts, error, "points or starts is NULL");
    const spate_front *front = &ftm->front;
    SPATE_TRY(spate_solver_begin(&ftm->solver, NULL, 0, error));
    SPATE_RUN(&ftm->solver, copy, points, front->markers,
              sizeof(spate_point) * (size_t)front->count, true);
    SPATE_RUN(&ftm->solver, copy, starts, front->starts, sizeof(int) * (size_t)(front->bubbles + 1),
              true);
    return spate_solver_finish(&ftm->solver, SPATE_OK, error);
}

static bool has_sign(spate_ftm_field field)
{
    return field == SPATE_FTM_FIELD_VORTICITY || field == SPATE_FTM_FIELD_VELOCITY_X ||
           field == SPATE_FTM_FIELD_VELOCITY_Y;
}

static void choose_ends(spate_ftm *self, const spate_ftm_view_params *view,
                        spate_render_plan *scene)
{
    double ends[2] = {0};
    SPATE_RUN(&self->solver, copy, ends, self->scalars, sizeof(ends), true);
    if (has_sign(view->field))
        ends[0] = ends[1] = fmax(ends[0], ends[1]);
    scene->low = view->min != SPATE_AUTO                ? view->min
                 : view->field == SPATE_FTM_FIELD_SPEED ? 0
                                                        : -ends[0];
    scene->high = view->max != SPATE_AUTO ? view->max : ends[1];
    if (scene->low < scene->high)
        return;
    /* A field that is flat, or lies wholly past the one end that was given. */
    const double span = fmax(fabs(scene->low) + fabs(scene->high), 1);
    if (view->max == SPATE_AUTO)
        scene->high = scene->low + span;
    if (view->min == SPATE_AUTO && (has_sign(view->field) || view->max != SPATE_AUTO))
        scene->low = scene->high - 2 * span;
}

spate_status spate_ftm_draw(spate_ftm *ftm, const spate_image *dst,
                            const spate_ftm_view_params *params, spate_error *error)
{
    SPATE_REQUIRE_USABLE(ftm, error);
    spate_solver *solver = &ftm->solver;
    spate_ftm_view_params view;
    SPATE_TRY(spate_schema_import(&spate_ftm_view_schema, &view, params, error));
    if (view.colors == SPATE_COLORS_AUTO)
        view.colors = has_sign(view.field) ? SPATE_COLORS_DIVERGING : SPATE_COLORS_VIRIDIS;
    const bool is_pale = view.colors == SPATE_COLORS_DIVERGING ||
                         view.colors == SPATE_COLORS_WATER ||
                         view.colors == SPATE_COLORS_VEGETATION;
    /* The divergence is unused between steps, so its memory holds the field. */
    spate_render_plan scene = {.values =
                                   spate_tight_grid(ftm->flow.divergence, ftm->params.columns),
                               .columns = ftm->params.columns,
                               .rows = ftm->params.rows,
                               .ink_level = !is_pale};
    SPATE_TRY(spate_renderer_begin(&ftm->renderer, solver, &scene, dst,
                                   ftm->params.width / ftm->params.height, view.colors, error));
    SPATE_RUN(solver, ftm.extract_field, &ftm->flow, view.field, scene.values, ftm->scalars);
    choose_ends(ftm, &view, &scene);
    const size_t ink_size = sizeof(int) * (size_t)scene.box.width * (size_t)scene.box.height;
    if (view.line_width > 0 &&
        !spate_buffer_reserve(solver->context, &ftm->ink, ink_size, &solver->failure)) {
        scene.ink = ftm->ink.data;
        SPATE_RUN(solver, ftm.draw_front, &ftm->flow.mesh, &ftm->front, &scene, view.line_width);
    }
    SPATE_RUN(solver, render, &scene);
    return spate_solver_end(solver, SPATE_OK, error);
}
