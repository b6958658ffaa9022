/* A run's fields, fronts and pictures. */
#include "solve/ftm/ftm.h"

spate_status spate_ftm_read(spate_ftm *ftm, spate_ftm_field field, const spate_array *dst,
                            spate_error *error)
{
    SPATE_REQUIRE_SOUND(ftm, error);
    SPATE_TRY(spate_option_check(spate_schema_find(&spate_ftm_view_schema, "field"), field, error));
    spate_grid grid;
    SPATE_TRY(spate_engine_begin_array(&ftm->engine, dst, "dst", ftm->params.columns,
                                       ftm->params.rows, true, &grid, error));
    SPATE_RUN(&ftm->engine, ftm.derive, &ftm->flow, field, grid, ftm->figures);
    return spate_engine_finish(&ftm->engine, SPATE_OK, error);
}

spate_status spate_ftm_read_front(spate_ftm *ftm, double *points, int *starts, spate_error *error)
{
    SPATE_REQUIRE_SOUND(ftm, error);
    SPATE_REQUIRE(points && starts, error, "points or starts is NULL");
    const spate_front *front = &ftm->front;
    SPATE_TRY(spate_engine_begin(&ftm->engine, NULL, 0, error));
    SPATE_RUN(&ftm->engine, copy, points, front->markers,
              sizeof(spate_point) * (size_t)front->count, true);
    SPATE_RUN(&ftm->engine, copy, starts, front->starts, sizeof(int) * (size_t)(front->bubbles + 1),
              true);
    return spate_engine_finish(&ftm->engine, SPATE_OK, error);
}

static bool has_sign(spate_ftm_field field)
{
    return field == SPATE_FTM_FIELD_VORTICITY || field == SPATE_FTM_FIELD_VELOCITY_X ||
           field == SPATE_FTM_FIELD_VELOCITY_Y;
}

static void choose_ends(spate_ftm *self, const spate_ftm_view_params *view, spate_scene *scene)
{
    double ends[2] = {0};
    SPATE_RUN(&self->engine, copy, ends, self->figures, sizeof(ends), true);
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
    SPATE_REQUIRE_SOUND(ftm, error);
    spate_engine *engine = &ftm->engine;
    spate_ftm_view_params view;
    SPATE_TRY(spate_schema_import(&spate_ftm_view_schema, &view, params, error));
    if (view.colors == SPATE_COLORS_AUTO)
        view.colors = has_sign(view.field) ? SPATE_COLORS_DIVERGING : SPATE_COLORS_VIRIDIS;
    const bool is_pale = view.colors == SPATE_COLORS_DIVERGING ||
                         view.colors == SPATE_COLORS_WATER ||
                         view.colors == SPATE_COLORS_VEGETATION;
    /* The divergence is of no use between steps. */
    spate_scene scene = {.values = spate_tight_grid(ftm->flow.divergence, ftm->params.columns),
                         .columns = ftm->params.columns,
                         .rows = ftm->params.rows,
                         .ink_level = !is_pale};
    SPATE_TRY(spate_painter_begin(&ftm->painter, engine, &scene, dst,
                                  ftm->params.width / ftm->params.height, view.colors, error));
    SPATE_RUN(engine, ftm.derive, &ftm->flow, view.field, scene.values, ftm->figures);
    choose_ends(ftm, &view, &scene);
    const size_t ink_size = sizeof(int) * (size_t)scene.box.width * (size_t)scene.box.height;
    if (view.line_width > 0 &&
        !spate_buffer_reserve(engine->context, &ftm->ink, ink_size, &engine->failure)) {
        scene.ink = ftm->ink.data;
        SPATE_RUN(engine, ftm.trace, &ftm->flow.mesh, &ftm->front, &scene, view.line_width);
    }
    SPATE_RUN(engine, paint, &scene);
    return spate_engine_end(engine, SPATE_OK, error);
}
