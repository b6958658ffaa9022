#include "solve/ftm/frontend.h"

#include <glib.h>

#define USUAL_LENGTH 1024 /* pixels */
/* A front that the grid resolves keeps its area a hundred times better. */
#define USUAL_DRIFT 0.01

spate_status spate_ftm_load_case(spate_ftm_params **params, const spate_ftm_setup_params *setup,
                                 spate_error *error)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_auto(GStrv) others = g_strsplit(setup->set ? setup->set : "", ";", 0);
    g_strv_builder_addv(lines, (const char **)others);
    if (setup->grid) {
        g_autofree char *line = g_strconcat("grid = ", setup->grid, NULL);
        g_strv_builder_add(lines, line);
    }
    if (setup->end_time != SPATE_AUTO) {
        char line[64] = "end-time = ";
        g_ascii_dtostr(line + strlen(line), G_ASCII_DTOSTR_BUF_SIZE, setup->end_time);
        g_strv_builder_add(lines, line);
    }
    if (setup->solver != SPATE_FTM_SOLVER_AUTO)
        g_strv_builder_add(lines, setup->solver == SPATE_FTM_SOLVER_SOR ? "solver = sor"
                                                                        : "solver = multigrid");
    g_auto(GStrv) changes = g_strv_builder_end(lines);
    return spate_ftm_case_read(params, setup->name, (const char *const *)changes, error);
}

void spate_ftm_usual_size(const spate_ftm_params *params, int *width, int *height)
{
    const double scale = USUAL_LENGTH / fmax(params->width, params->height);
    *width = 2 * (int)fmax(round(params->width * scale / 2), 8);
    *height = 2 * (int)fmax(round(params->height * scale / 2), 8);
}

spate_ftm_figures spate_ftm_figures_of(const spate_ftm *ftm)
{
    const spate_ftm_report made = ftm ? *spate_ftm_describe(ftm) : (spate_ftm_report){0};
    const spate_ftm_sample last =
        ftm ? *spate_ftm_sample_at(ftm, made.samples - 1) : (spate_ftm_sample){0};
    return (spate_ftm_figures){{
        {"min-circularity", made.min_circularity},
        {"max-rise-velocity", made.max_rise_velocity},
        {"final-centroid", last.centroid_y},
        {"area-drift", made.area_drift},
        {"final-pressure-jump", last.pressure_jump},
        {"final-max-speed", last.max_speed},
        {"time", made.time},
        {"steps", (double)made.steps, true},
        {"iterations", (double)made.iterations, true},
        {"markers", (double)made.markers, true},
    }};
}

spate_status spate_ftm_check_drift(const spate_ftm *ftm, double most, spate_error *error)
{
    const spate_ftm_report *made = spate_ftm_describe(ftm);
    if (fabs(made->area_drift) <= (most == SPATE_AUTO ? USUAL_DRIFT : most))
        return SPATE_OK;
    return SPATE_FAIL(
        error, SPATE_ERROR_CONVERGENCE,
        "the area has changed by %+.3g%% at time %.4g, so a film or a neck is thinner "
        "than the grid can hold: make the grid finer, end sooner, or raise max-drift",
        100 * made->area_drift, made->time);
}
