#include "geo/cameras/lens.h"

#include <glib.h>
#include <math.h>

enum {
    MAX_ITERATIONS = 100,
};

void spate_lens_set_rotation(spate_lens *lens, const double *degrees)
{
    for (int row = 0; row < 3; row++) {
        double *to = lens->to_rig[row];
        for (int column = 0; column < 3; column++)
            to[column] = row == column;
        for (int axis = 0; axis < 3; axis++) {
            const double angle = degrees[axis] * G_PI / 180;
            const double a = to[(axis + 1) % 3], b = to[(axis + 2) % 3];
            to[(axis + 1) % 3] = a * cos(angle) + b * sin(angle);
            to[(axis + 2) % 3] = b * cos(angle) - a * sin(angle);
        }
    }
}

void spate_lens_set_homography(spate_lens *lens, const double *rows)
{
    for (int row = 0; row < 3; row++, rows += 3) {
        lens->to_rig[row][0] = rows[0] * lens->focal.x;
        lens->to_rig[row][1] = rows[1] * lens->focal.y;
        lens->to_rig[row][2] = rows[0] * lens->center.x + rows[1] * lens->center.y + rows[2];
    }
}

/* A ray is where it meets the plane z = 1. The result is in focal lengths from the centre. */
static spate_xy distort(const spate_lens *lens, spate_xy ray)
{
    const double square = ray.x * ray.x + ray.y * ray.y;
    if (lens->model == SPATE_LENS_FISHEYE) {
        const double *p = lens->fisheye, angle = atan(sqrt(square)) / G_PI_2;
        const double radius = G_PI_2 * (p[0] + angle * (p[1] + angle * (p[2] + angle * p[3])));
        const double scale = square > 0 ? radius / sqrt(square) : 1;
        return (spate_xy){scale * ray.x, scale * ray.y};
    }
    const double *k = lens->radial, *p = lens->tangential;
    const double scale =
        1 + square * (k[0] + square * (k[1] + square * k[2])) + 2 * (p[0] * ray.y + p[1] * ray.x);
    return (spate_xy){scale * ray.x + p[1] * square, scale * ray.y + p[0] * square};
}

static spate_xy undistort(const spate_lens *lens, spate_xy seen)
{
    spate_xy ray = seen;
    for (int i = 0; i < MAX_ITERATIONS; i++) {
        const spate_xy at = distort(lens, ray);
        if (fabs(seen.x - at.x) + fabs(seen.y - at.y) < 1e-7)
            return ray;
        ray = (spate_xy){ray.x + seen.x - at.x, ray.y + seen.y - at.y};
    }
    return (spate_xy){NAN, NAN};
}

static spate_xy change_lens(const spate_lens *from, const spate_lens *to, spate_xy ray)
{
    const double(*m)[3] = to->to_rig;
    double own[3] = {0};
    for (int row = 0; row < 3; row++) {
        const double *of = from->to_rig[row], *next = m[(row + 1) % 3], *last = m[(row + 2) % 3];
        const double shared = of[0] * ray.x + of[1] * ray.y + of[2];
        /* The cofactors are the inverse, but for a scale, which a ray does not have. */
        for (int i = 0; i < 3; i++)
            own[i] += shared * (next[(i + 1) % 3] * last[(i + 2) % 3] -
                                next[(i + 2) % 3] * last[(i + 1) % 3]);
    }
    return (spate_xy){own[0] / own[2], own[1] / own[2]};
}

spate_xy spate_lens_transfer(const spate_lens *from, const spate_lens *to, spate_xy pixel)
{
    if (from->model != to->model || from->model == SPATE_LENS_UNKNOWN)
        return pixel;
    spate_xy offset = {pixel.x - from->center.x, pixel.y - from->center.y};
    if (from->model != SPATE_LENS_SHIFTED) {
        const spate_xy ray =
            undistort(from, (spate_xy){offset.x / from->focal.x, offset.y / from->focal.y});
        const spate_xy seen = distort(to, change_lens(from, to, ray));
        offset = (spate_xy){seen.x * to->focal.x, seen.y * to->focal.y};
    }
    return (spate_xy){to->center.x + offset.x, to->center.y + offset.y};
}
