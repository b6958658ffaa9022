#include "ops/warp/geometry.h"

static spate_transform matrix_of(const spate_numbers *numbers)
{
    spate_transform result = transform_shift(0, 0);
    for (int i = 0; i < numbers->count; i++)
        result.at[i / 3][i % 3] = numbers->at[i];
    return result;
}

static spate_transform camera_of(const spate_numbers *camera)
{
    const float *k = camera->at;
    return camera->count == 4 ? transform_scaling(k[0], k[1], k[2], k[3]) : matrix_of(camera);
}

/* Its x and y. The count goes round. */
static const float *corner_at(const spate_numbers *corners, ptrdiff_t corner)
{
    return corners->at + corner % 4 * 2;
}

/* Twice the area of the triangle without this corner, signed by the way that it turns. */
static double area_without(const spate_numbers *corners, int corner)
{
    const float *a = corner_at(corners, corner + 1), *b = corner_at(corners, corner + 2);
    const float *c = corner_at(corners, corner + 3);
    return ((double)b[0] - a[0]) * ((double)c[1] - a[1]) -
           ((double)c[0] - a[0]) * ((double)b[1] - a[1]);
}

/* From the unit square. Each corner's w is the area of the triangle that the others make. */
static spate_transform quadrilateral_of(const spate_numbers *corners)
{
    double points[4][3];
    for (ptrdiff_t i = 0; i < 4; i++) {
        const double w = area_without(corners, (int)i) / area_without(corners, 0);
        points[i][0] = w * corners->at[2 * i], points[i][1] = w * corners->at[2 * i + 1];
        points[i][2] = w;
    }
    spate_transform result;
    for (int i = 0; i < 3; i++) {
        result.at[i][0] = points[1][i] - points[0][i];
        result.at[i][1] = points[3][i] - points[0][i];
        result.at[i][2] = points[0][i];
    }
    return result;
}

/* The pixels along the mean of the side that starts at this corner and the one opposite. */
static int side_from(const spate_numbers *corners, int corner)
{
    double sum = 0;
    for (ptrdiff_t i = corner; i < 4; i += 2) {
        const float *a = corner_at(corners, i), *b = corner_at(corners, i + 1);
        sum += hypot((double)b[0] - a[0], (double)b[1] - a[1]);
    }
    return (int)fmin(round(sum / 2), SPATE_MAX_SIDE) + 1;
}

spate_size spate_warp_natural_size(const spate_warp_params *params, spate_size src)
{
    const spate_numbers *corners = &params->corners;
    return corners->count ? (spate_size){side_from(corners, 0), side_from(corners, 1)} : src;
}

/* OpenCV's model of a sensor that is tilted about x and then y. */
static spate_transform tilt_of(double x, double y)
{
    const spate_transform turn = {{{cos(y), sin(y) * sin(x), -sin(y) * cos(x)},
                                   {0, cos(x), sin(x)},
                                   {sin(y), -cos(y) * sin(x), cos(y) * cos(x)}}};
    const double depth = turn.at[2][2];
    return transform_then(turn, transform_scaling(depth, depth, -turn.at[0][2], -turn.at[1][2]));
}

/* Undoes a clockwise turn and a zoom, as they are shown. Quarter turns are exact. */
static spate_transform unturn(double degrees, double zoom, double aspect)
{
    const double angle = degrees * M_PI / 180;
    const bool is_square = fmod(degrees, 90) == 0;
    const double c = (is_square ? round(cos(angle)) : cos(angle)) / zoom;
    const double s = (is_square ? round(sin(angle)) : sin(angle)) / zoom;
    return (spate_transform){{{c, s / aspect, 0}, {-s * aspect, c, 0}, {0, 0, 1}}};
}

spate_warping spate_warp_geometry(const spate_warp_params *params, spate_size src, spate_size dst,
                                  double aspect)
{
    spate_warping self = {
        .first = transform_shift(0, 0),
        .map = params->map,
        .last = transform_shift(0, 0),
        .filter = params->filter,
        .border = params->border,
    };
    if (params->map)
        return self;

    const spate_size middle = params->matrix.count || params->corners.count ? dst : src;
    self.first = transform_then(
        transform_then(transform_shift((1 - dst.width) / 2.0, (1 - dst.height) / 2.0),
                       unturn(params->rotate, params->zoom, aspect)),
        transform_shift((middle.width - 1) / 2.0, (middle.height - 1) / 2.0));
    if (params->corners.count) {
        const spate_transform to_square = transform_scaling(
            1.0 / spate_max(dst.width - 1, 1), 1.0 / spate_max(dst.height - 1, 1), 0, 0);
        self.first = transform_then(transform_then(self.first, to_square),
                                    quadrilateral_of(&params->corners));
    }
    const spate_transform matrix = matrix_of(&params->matrix);
    self.first = transform_then(self.first, params->inverse ? matrix : transform_inverse(matrix));

    if (params->distortion.count) {
        float terms[SPATE_LENS_TERMS + 2] = {0};
        memcpy(terms, params->distortion.at, sizeof(float) * params->distortion.count);
        memcpy(self.lens, terms, sizeof(self.lens));
        self.has_lens = true;
        self.first = transform_then(self.first, transform_inverse(camera_of(&params->camera)));
        self.last = transform_then(tilt_of(terms[SPATE_LENS_TERMS], terms[SPATE_LENS_TERMS + 1]),
                                   camera_of(&params->camera));
    }
    return self;
}

/* Whether its determinant stands out from the rounding of its terms. */
static bool has_inverse(spate_transform m)
{
    double size = 0;
    for (int i = 0; i < 3; i++)
        for (int turn = 1; turn <= 2; turn++)
            size += fabs(m.at[0][i] * m.at[1][(i + turn) % 3] * m.at[2][(i + 2 * turn) % 3]);
    return fabs(transform_determinant(&m)) > 1e-7 * size;
}

static spate_status check_lens(const spate_warp_params *params, spate_error *error)
{
    const int terms = params->distortion.count, camera = params->camera.count;
    SPATE_REQUIRE(!terms == !camera, error, "%s is given without %s, and a lens needs both",
                  terms ? "distortion" : "camera", terms ? "camera" : "distortion");
    SPATE_REQUIRE(terms == 0 || terms == 4 || terms == 5 || terms == 8 || terms == 12 ||
                      terms == 14,
                  error, "distortion has %d numbers, and takes 4, 5, 8, 12 or 14", terms);
    SPATE_REQUIRE(camera == 0 || camera == 4 || camera == 9, error,
                  "camera has %d numbers, and takes fx,fy,cx,cy or a matrix of 9", camera);
    SPATE_REQUIRE(has_inverse(camera_of(&params->camera)), error, "camera has a focal length of 0");
    return SPATE_OK;
}

spate_status spate_warp_check_options(const void *given, spate_error *error)
{
    const spate_warp_params *params = given;
    const int matrix = params->matrix.count, corners = params->corners.count;
    SPATE_TRY(check_lens(params, error));
    SPATE_REQUIRE(matrix == 0 || matrix == 6 || matrix == 9, error,
                  "matrix has %d numbers, and takes 6 or 9", matrix);
    SPATE_REQUIRE(has_inverse(matrix_of(&params->matrix)), error,
                  "matrix has no inverse: it takes the picture to a line or a point");
    SPATE_REQUIRE(matrix || !params->inverse, error, "inverse is given without a matrix");
    SPATE_REQUIRE(corners == 0 || corners == 8, error,
                  "corners has %d numbers, and takes an x and a y for each of 4", corners);
    for (int i = 1; corners && i < 4; i++)
        SPATE_REQUIRE(area_without(&params->corners, 0) * area_without(&params->corners, i) > 0,
                      error,
                      "corners cross or cave in: give the top left, top right, bottom right and "
                      "bottom left, in that order");
    SPATE_REQUIRE(!matrix || !corners, error, "matrix and corners contradict each other");
    const char *other = matrix                     ? "matrix"
                        : corners                  ? "corners"
                        : params->distortion.count ? "distortion"
                        : params->rotate != 0      ? "rotate"
                        : params->zoom != 1        ? "zoom"
                                                   : NULL;
    SPATE_REQUIRE(!params->map || !other, error, "map and %s contradict each other", other);
    return SPATE_OK;
}
