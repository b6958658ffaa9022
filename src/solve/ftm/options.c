#include "solve/ftm/options.h"

#include "ops/colormap/options.h"

enum {
    FEWEST_CELLS = 8,
    MOST_ASPECT = 4, /* of a cell */
    MOST_DENSITY_RATIO = 100000,
};

static const char *const solvers[] = {"auto", "multigrid", "sor", NULL};
static const char *const walls[] = {"no-slip", "free-slip", "periodic", NULL};

#define POSITIVE(field) SPATE_NUMBER(spate_ftm_params, field, 1e-15, 1e15)

static const spate_option options[] = {
    {"width", "Of the box", POSITIVE(width)},
    {"height", "Of the box", POSITIVE(height)},
    {"left", "The wall", SPATE_CHOICE(spate_ftm_params, walls[SPATE_SIDE_LEFT], walls)},
    {"right", "The wall", SPATE_CHOICE(spate_ftm_params, walls[SPATE_SIDE_RIGHT], walls)},
    {"top", "The wall", SPATE_CHOICE(spate_ftm_params, walls[SPATE_SIDE_TOP], walls)},
    {"bottom", "The wall", SPATE_CHOICE(spate_ftm_params, walls[SPATE_SIDE_BOTTOM], walls)},
    {"outer-density", "Of the fluid round the bubbles", POSITIVE(outer_density)},
    {"outer-viscosity", "Dynamic", POSITIVE(outer_viscosity)},
    {"inner-density", "Of the fluid in the bubbles", POSITIVE(inner_density)},
    {"inner-viscosity", "Dynamic", POSITIVE(inner_viscosity)},
    {"surface-tension", "A force per unit length",
     SPATE_NUMBER(spate_ftm_params, surface_tension, 0, 1e15)},
    {"gravity", "Downwards", SPATE_NUMBER(spate_ftm_params, gravity, -1e15, 1e15)},
    {"end-time", "The fluids start at rest, at time 0", POSITIVE(end_time)},
    {"interval", "Between rows of the time series; auto gives 300", POSITIVE(interval)},
    {"time-step", "The longest; auto is the longest that is stable", POSITIVE(time_step)},
    {"solver", "For the pressure", SPATE_CHOICE(spate_ftm_params, solver, solvers)},
    {0},
};

static spate_status check_grid(const spate_ftm_params *params, spate_error *error)
{
    SPATE_REQUIRE(params->columns || params->rows, error, "grid is not set");
    SPATE_REQUIRE(spate_min(params->columns, params->rows) >= FEWEST_CELLS, error,
                  "grid is %dx%d, and must have %d or more cells each way", params->columns,
                  params->rows, FEWEST_CELLS);
    if ((double)params->columns * params->rows > SPATE_FTM_MAX_CELLS ||
        spate_max(params->columns, params->rows) > SPATE_MAX_SIDE)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "grid is %dx%d, past the limit of %d cells, or %d in a line",
                          params->columns, params->rows, SPATE_FTM_MAX_CELLS, SPATE_MAX_SIDE);
    const double aspect = params->width / params->columns / (params->height / params->rows);
    SPATE_REQUIRE(
        fmax(aspect, 1 / aspect) <= MOST_ASPECT, error,
        "grid is %dx%d, but the box is %g by %g: a cell's sides may differ %d times at most",
        params->columns, params->rows, params->width, params->height, MOST_ASPECT);
    return SPATE_OK;
}

static spate_status check(const void *data, spate_error *error)
{
    const spate_ftm_params *params = data;
    for (const spate_option *option = options; option->name; option++)
        SPATE_REQUIRE(spate_option_get(option, params) != SPATE_AUTO ||
                          option->offset >= offsetof(spate_ftm_params, interval),
                      error, "%s is not set", option->name);
    SPATE_TRY(check_grid(params, error));
    for (int side = 0; side < 4; side += 2)
        SPATE_REQUIRE((params->walls[side] == SPATE_WALL_PERIODIC) ==
                          (params->walls[side + 1] == SPATE_WALL_PERIODIC),
                      error, "%s must both be periodic, or neither",
                      side ? "top and bottom" : "left and right");
    const double ratio = params->inner_density / params->outer_density;
    SPATE_REQUIRE(fmax(ratio, 1 / ratio) <= MOST_DENSITY_RATIO, error,
                  "inner-density is %g and outer-density %g: they may differ %d times at most",
                  params->inner_density, params->outer_density, MOST_DENSITY_RATIO);
    if (params->end_time / params->interval > SPATE_FTM_MAX_SAMPLES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "interval is %g, and end-time is past the limit of %d of those",
                          params->interval, SPATE_FTM_MAX_SAMPLES);
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(ftm, bubble_count, options, check);

static const char *const fields[] = {"speed",      "pressure",   "vorticity", "fraction",
                                     "velocity-x", "velocity-y", NULL};

static const spate_option view_options[] = {
    {"field", "What the front is drawn over", SPATE_CHOICE(spate_ftm_view_params, field, fields)},
    {"colors", "The colour ramp; auto takes one that suits the field",
     SPATE_CHOICE(spate_ftm_view_params, colors, spate_color_names)},
    {"min", "The value that gets the first colour",
     SPATE_NUMBER(spate_ftm_view_params, min, -1e30, 1e30)},
    {"max", "The value that gets the last colour",
     SPATE_NUMBER(spate_ftm_view_params, max, -1e30, 1e30)},
    {"line-width", "The width of the front's line, in pixels",
     SPATE_FLOAT(spate_ftm_view_params, line_width, 0, 32)},
    {0},
};

static spate_status check_view(const void *data, spate_error *error)
{
    const spate_ftm_view_params *params = data;
    return spate_check_ends(params->min, params->max, error);
}

SPATE_DEFINE_SCHEMA(ftm_view, max, view_options, check_view);

static spate_ftm_setup_params spate_ftm_setup_defaults(void)
{
    return (spate_ftm_setup_params){"rising-bubble-1", .end_time = SPATE_AUTO,
                                    .max_drift = SPATE_AUTO};
}

static const spate_option setup_options[] = {
    {"case", "A case file, or one of " SPATE_FTM_CASES, SPATE_TEXT(spate_ftm_setup_params, name),
     .unit = SPATE_FILE},
    {"grid", "The number of cells, in place of the case's",
     SPATE_TEXT(spate_ftm_setup_params, grid), .unit = "COLUMNSxROWS"},
    {"end-time", "In place of the case's",
     SPATE_NUMBER(spate_ftm_setup_params, end_time, 1e-15, 1e15)},
    {"solver", "For the pressure, in place of the case's",
     SPATE_CHOICE(spate_ftm_setup_params, solver, solvers)},
    {"set", "Other changes to the case, separated by semicolons",
     SPATE_TEXT(spate_ftm_setup_params, set), .unit = SPATE_ASSIGNMENTS},
    {"max-drift", "The fraction by which the bubbles' area may change; auto is 0.01",
     SPATE_NUMBER(spate_ftm_setup_params, max_drift, 0, 1e6)},
    {0},
};

SPATE_DEFINE_SCHEMA(ftm_setup, unused, setup_options);

static spate_ftm_video_params spate_ftm_video_defaults(void)
{
    return (spate_ftm_video_params){SPATE_FTM_USUAL_DURATION};
}

static const spate_option video_options[] = {
    {"duration", "Seconds of video, which show the whole run",
     SPATE_NUMBER(spate_ftm_video_params, duration, 1e-3, 1e6), .unit = "s"},
    {0},
};

SPATE_DEFINE_SCHEMA(ftm_video, duration, video_options);
