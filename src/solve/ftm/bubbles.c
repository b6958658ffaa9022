#include "solve/ftm/bubbles.h"

#include <stdlib.h>

/* In cells. */
#define LEAST_RADIUS 1.5
#define LEAST_WAVELENGTH 4

#define MOST_AMPLITUDE 0.5

static double mean_radius(const spate_ftm_bubble *bubble)
{
    return bubble->radius / sqrt(1 + bubble->amplitude * bubble->amplitude / 2);
}

static double reach_of(const spate_ftm_bubble *bubble)
{
    return mean_radius(bubble) * (1 + fabs(bubble->amplitude));
}

int spate_bubble_outline(const spate_ftm_bubble *bubble, double cell, spate_point *markers)
{
    const double stretch = hypot(1 + fabs(bubble->amplitude), bubble->amplitude * bubble->mode);
    const double quarter = M_PI / 2 * bubble->radius * stretch / (SPATE_USUAL_LINK * cell);
    const int count = 4 * (int)ceil(quarter);
    for (int i = 0; markers && i < count; i++) {
        const double angle = 2 * M_PI * (i + 0.5) / count;
        const double radius =
            mean_radius(bubble) * (1 + bubble->amplitude * cos(bubble->mode * angle));
        markers[i] =
            (spate_point){bubble->x + radius * cos(angle), bubble->y + radius * sin(angle)};
    }
    return count;
}

static spate_status check_place(size_t number, double place, double reach, double length,
                                spate_wall wall, const char *const sides[2], spate_error *error)
{
    const double clearance = wall == SPATE_WALL_PERIODIC ? 0 : reach;
    SPATE_REQUIRE(place >= clearance && place <= length - clearance, error,
                  "bubble %zu lies past the %s wall", number, sides[place >= clearance]);
    SPATE_REQUIRE(2 * reach < length, error, "bubble %zu reaches from the %s wall to the %s",
                  number, sides[0], sides[1]);
    return SPATE_OK;
}

static spate_status check_bubble(const spate_ftm_params *params, size_t index, spate_error *error)
{
    const spate_ftm_bubble *bubble = &params->bubbles[index];
    const double cell = fmax(params->width / params->columns, params->height / params->rows);
    const size_t number = index + 1;
    for (size_t i = 0; i < SPATE_COUNT(bubble->reserved); i++)
        SPATE_REQUIRE(!bubble->reserved[i], error,
                      "bubble %zu has a reserved field that is not zero", number);
    SPATE_REQUIRE(bubble->radius > 0, error, "bubble %zu has a radius of %g, which must be above 0",
                  number, bubble->radius);
    SPATE_REQUIRE(bubble->radius >= LEAST_RADIUS * cell, error,
                  "bubble %zu has a radius of %.3g cells, and needs %g: make the grid finer",
                  number, bubble->radius / cell, LEAST_RADIUS);
    SPATE_REQUIRE(fabs(bubble->amplitude) <= MOST_AMPLITUDE, error,
                  "bubble %zu has an amplitude of %g, and may have %g at most", number,
                  bubble->amplitude, MOST_AMPLITUDE);
    const double most_mode = floor(2 * M_PI * bubble->radius / (LEAST_WAVELENGTH * cell));
    SPATE_REQUIRE(bubble->amplitude == 0 || (bubble->mode >= 2 && bubble->mode <= most_mode), error,
                  "bubble %zu has a mode of %d, which on this grid must be from 2 to %.0f", number,
                  bubble->mode, most_mode);
    SPATE_TRY(check_place(number, bubble->x, reach_of(bubble), params->width,
                          params->walls[SPATE_SIDE_LEFT], (const char *[]){"left", "right"},
                          error));
    return check_place(number, bubble->y, reach_of(bubble), params->height,
                       params->walls[SPATE_SIDE_TOP], (const char *[]){"bottom", "top"}, error);
}

/* A bubble's circle along the box's longer side. */
typedef struct extent {
    double start, end;
    size_t index;
} extent;

static int compare_starts(const void *a, const void *b)
{
    const double first = ((const extent *)a)->start, second = ((const extent *)b)->start;
    return (first > second) - (first < second);
}

static double gap_between(double a, double b, double length, spate_wall wall)
{
    return wall == SPATE_WALL_PERIODIC ? remainder(a - b, length) : a - b;
}

static spate_status check_pair(const spate_ftm_params *params, size_t i, size_t j,
                               spate_error *error)
{
    const spate_ftm_bubble *a = &params->bubbles[i], *b = &params->bubbles[j];
    const double x = gap_between(a->x, b->x, params->width, params->walls[SPATE_SIDE_LEFT]);
    const double y = gap_between(a->y, b->y, params->height, params->walls[SPATE_SIDE_TOP]);
    const double apart = reach_of(a) + reach_of(b);
    SPATE_REQUIRE(x * x + y * y >= apart * apart * (1 - 1e-12), error,
                  "bubbles %zu and %zu overlap", (i < j ? i : j) + 1, (i < j ? j : i) + 1);
    return SPATE_OK;
}

static spate_status check_overlaps(const spate_ftm_params *params, extent *extents,
                                   spate_error *error)
{
    const bool is_tall = params->height > params->width;
    const double length = is_tall ? params->height : params->width;
    const size_t count = params->bubble_count;
    for (size_t i = 0; i < count; i++) {
        const spate_ftm_bubble *bubble = &params->bubbles[i];
        const double start = (is_tall ? bubble->y : bubble->x) - reach_of(bubble);
        const double wrapped = start < 0 ? start + length : start;
        extents[i] = (extent){wrapped, wrapped + 2 * reach_of(bubble), i};
    }
    qsort(extents, count, sizeof(*extents), compare_starts);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1;
             j < i + count && extents[j % count].start + (j < count ? 0 : length) < extents[i].end;
             j++)
            SPATE_TRY(check_pair(params, extents[i].index, extents[j % count].index, error));
    return SPATE_OK;
}

spate_status spate_ftm_import(spate_ftm_params *params, const spate_ftm_params *given,
                              spate_error *error)
{
    SPATE_REQUIRE(given, error, "params is NULL");
    SPATE_TRY(spate_schema_import(&spate_ftm_schema, params, given, error));
    SPATE_REQUIRE(params->bubbles && params->bubble_count, error, "there is no bubble");
    if (params->bubble_count > SPATE_FTM_MAX_BUBBLES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%zu bubbles are past the limit of %d",
                          params->bubble_count, SPATE_FTM_MAX_BUBBLES);
    for (size_t i = 0; i < params->bubble_count; i++)
        SPATE_TRY(check_bubble(params, i, error));
    extent *extents = malloc(sizeof(*extents) * params->bubble_count);
    if (!extents)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for the bubbles");
    const spate_status status = check_overlaps(params, extents, error);
    free(extents);
    return status;
}
