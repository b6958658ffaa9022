/* Finds patches of one band in another. Leaves are dark in red and bright in near infrared, so it
 * compares the directions of edges, and not which side is the brighter. */
#ifndef SPATE_GEO_CAMERAS_MATCH_H
#define SPATE_GEO_CAMERAS_MATCH_H

#include <glib.h>
#include <stdbool.h>

#include "geo/cameras/lens.h"

#define SPATE_PATCH 32
#define SPATE_MAX_REACH 6

/* With no padding. NaN is a pixel with no value. */
typedef struct spate_grid {
    int width, height;
    float *data;
} spate_grid;

static inline spate_grid spate_grid_new(int width, int height)
{
    return (spate_grid){width, height, g_new0(float, (size_t)width *(size_t)height)};
}

static inline float *spate_grid_row(const spate_grid *grid, int y)
{
    return grid->data + (ptrdiff_t)y * grid->width;
}

static inline void spate_grid_clear(spate_grid *grid)
{
    g_clear_pointer(&grid->data, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spate_grid, spate_grid_clear)

typedef struct spate_match {
    spate_xy at, shift; /* the patch's centre, and how far from there the other band has it */
    /* The curvature of the correlation's peak. A straight edge has none along itself. */
    double xx, xy, yy;
    double score, unshifted; /* the correlation at the peak, and with no shift */
} spate_match;

/* Returns two numbers for each pixel: a vector at twice the angle of its gradient. */
spate_grid spate_edge_directions(const spate_grid *picture);

/* These take the directions of two pictures of one size. The first returns the shift that best
 * matches them whole, of up to a sixth of their width. */
spate_xy spate_match_whole(const spate_grid *fixed, const spate_grid *moving);

/* Returns a spate_match for each patch that is found within `reach` pixels. */
GArray *spate_match_patches(const spate_grid *fixed, const spate_grid *moving, int stride,
                            int reach);

/* The length of a shift, leaving out the part that the match cannot tell. */
double spate_match_distance(const spate_match *match, spate_xy shift);

#endif
