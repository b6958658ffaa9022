/* A polygon in a scene's pixels, filled window by window. A pixel is inside if a ray from its
 * centre crosses the rings an odd number of times. */
#ifndef SPATE_GEO_ZONES_POLYGON_H
#define SPATE_GEO_ZONES_POLYGON_H

#include <glib.h>
#include <spate/array.h>

#include "core/common.h"

typedef struct spate_point {
    double x, y;
} spate_point;

typedef struct spate_polygon spate_polygon;

/* On a scene of this size. */
spate_polygon *spate_polygon_new(int width, int height);
void spate_polygon_free(gpointer polygon);

/* The last point joins the first. */
void spate_polygon_add_ring(spate_polygon *self, const spate_point *points, size_t count);

/* The pixels that it could hold, which may be none. */
spate_window spate_polygon_bounds(const spate_polygon *self);

/* For each pixel of `area` that the polygon holds, sets its byte in `inside`. The area's top may
 * not move up from one call to the next. */
void spate_polygon_fill(spate_polygon *self, spate_window area, uint8_t *inside);

static inline spate_window spate_window_intersect(spate_window a, spate_window b)
{
    const int x = MAX(a.x, b.x), y = MAX(a.y, b.y);
    return (spate_window){x, y, MAX(MIN(a.x + a.width, b.x + b.width) - x, 0),
                          MAX(MIN(a.y + a.height, b.y + b.height) - y, 0)};
}

static inline spate_window spate_window_union(spate_window a, spate_window b)
{
    const int x = MIN(a.x, b.x), y = MIN(a.y, b.y);
    return (spate_window){x, y, MAX(a.x + a.width, b.x + b.width) - x,
                          MAX(a.y + a.height, b.y + b.height) - y};
}

#endif
