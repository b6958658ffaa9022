/* Which columns of a table are a point's coordinates. */
#ifndef SPATE_CLI_SOLVE_POINTS_H
#define SPATE_CLI_SOLVE_POINTS_H

#include "cli/solve/numbers.h"

typedef struct cloud {
    spate_table table; /* of the coordinates alone */
    /* What each stands for: "x", "y", "z", "lon", "lat", or its own plain name; NULL for none. */
    char *axes[SPATE_KNN_MAX_DIMENSIONS];
    int sources[SPATE_KNN_MAX_DIMENSIONS]; /* its column in the file */
    bool has_known_axes;
} cloud;

/* `columns` is the list that `columns_flag` gave, or NULL. `flag` is as for read_table(). */
gboolean cloud_read(cloud *self, const char *flag, const char *path, const char *columns_flag,
                    const char *columns, GError **error);
void cloud_clear(cloud *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cloud, cloud_clear)

/* Puts the queries' coordinates in the points' order. */
gboolean cloud_align(cloud *queries, const cloud *points, GError **error);

/* The index of the latitude if the coordinates are latitude and longitude, or else -1. */
int cloud_latitude(const cloud *self);
/* Converts latitude and longitude to unit vectors. Chord lengths sort in the same order as arcs. */
gboolean cloud_put_on_sphere(cloud *self, int latitude, GError **error);

#endif
