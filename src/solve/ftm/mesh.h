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

/* A field's pointer is to the cell at the origin. A face or a corner has the index of the cell
 * after it. */
typedef struct spate_mesh {
    spate_mesh_axis x, y;
    int pitch;
} spate_mesh;

/* The x parts are on the cells' left faces, and the y parts on their bottom ones. */
typedef struct spate_faces {
    double *x, *y;
} spate_faces;

/* A field around one cell, with the strides along an axis and across it. */
typedef struct spate_tile {
    const double *here;
    int along, across;
} spate_tile;

/* Where a field is stored along one axis, which decides how it reflects at a wall. */
typedef enum spate_staggering {
    SPATE_CENTERED,
    SPATE_NORMAL,     /* the velocity along this axis */
    SPATE_TANGENTIAL, /* the velocity along the other axis */
} spate_staggering;

typedef struct spate_folded {
    int index, sign;
} spate_folded;

SPATE_INLINE bool spate_is_periodic(const spate_mesh_axis *axis)
{
    return axis->walls[0] == SPATE_WALL_PERIODIC;
}

/* Maps an index in the margin to the index inside the box, and the sign, that give its value. */
SPATE_INLINE spate_folded spate_fold(const spate_mesh_axis *axis, int i,
                                     spate_staggering staggering)
{
    const int n = axis->cells;
    spate_folded folded = {i, 1};
    if (i > 0 && i < n)
        return folded;
    if (spate_is_periodic(axis)) {
        folded.index = (i % n + n) % n;
    } else if (staggering == SPATE_NORMAL) {
        folded.index = i <= 0 ? -i : 2 * n - i;
        folded.sign = i == 0 || i == n ? 0 : -1;
    } else if (i != 0) {
        folded.index = i < 0 ? -1 - i : 2 * n - 1 - i;
        folded.sign =
            staggering == SPATE_TANGENTIAL && axis->walls[i > 0] == SPATE_WALL_NO_SLIP ? -1 : 1;
    }
    return folded;
}

#endif
