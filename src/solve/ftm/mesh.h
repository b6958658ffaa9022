/* A grid whose fields have a margin, so that a stencil needs no cases at the walls. */
#ifndef SPATE_SOLVE_FTM_MESH_H
#define SPATE_SOLVE_FTM_MESH_H

#include <spate/ftm.h>

#include "core/common.h"

enum {
    SPATE_MESH_MARGIN = 2,
};

typedef struct spate_mesh_axis {
    int cells;
    double spacing;
    spate_wall walls[2]; /* at its start and its end */
} spate_mesh_axis;

/* A field points at the cell of the origin. A value on a face or a corner has the index of the cell
 * that lies after it. */
typedef struct spate_mesh {
    spate_mesh_axis x, y;
    int pitch;
} spate_mesh;

/* The x parts are on the cells' left faces, and the y parts on their bottom ones. */
typedef struct spate_faces {
    double *x, *y;
} spate_faces;

/* A field about one place, and the way to its neighbours along an axis and across it. */
typedef struct spate_tile {
    const double *here;
    int along, across;
} spate_tile;

/* How a field lies along one axis. */
typedef enum spate_lie {
    SPATE_LIE_SCALAR,
    SPATE_LIE_THROUGH, /* a flow through the faces */
    SPATE_LIE_BESIDE,  /* a flow along the other axis */
} spate_lie;

typedef struct spate_folded {
    int index, sign;
} spate_folded;

SPATE_INLINE bool spate_is_periodic(const spate_mesh_axis *axis)
{
    return axis->walls[0] == SPATE_WALL_PERIODIC;
}

/* The place within the box whose value, times the sign, stands at `i`. */
SPATE_INLINE spate_folded spate_fold(const spate_mesh_axis *axis, int i, spate_lie lie)
{
    const int n = axis->cells;
    spate_folded folded = {i, 1};
    if (i > 0 && i < n)
        return folded;
    if (spate_is_periodic(axis)) {
        folded.index = (i % n + n) % n;
    } else if (lie == SPATE_LIE_THROUGH) {
        folded.index = i <= 0 ? -i : 2 * n - i;
        folded.sign = i == 0 || i == n ? 0 : -1;
    } else if (i != 0) {
        folded.index = i < 0 ? -1 - i : 2 * n - 1 - i;
        folded.sign = lie == SPATE_LIE_BESIDE && axis->walls[i > 0] == SPATE_WALL_NO_SLIP ? -1 : 1;
    }
    return folded;
}

#endif
