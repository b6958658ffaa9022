#include "geo/cameras/match.h"

#include <math.h>

enum {
    PATCH_ROW = 2 * SPATE_PATCH,
    SPAN = 2 * SPATE_MAX_REACH + 1,
};

/* Between patches of noise, the correlation has a deviation of about 0.045. */
#define LEAST_SCORE 0.2

/* Of shifts that match equally well, as along a straight edge, the shortest wins. */
#define COST_OF_A_PIXEL 0.01

spate_grid spate_edge_directions(const spate_grid *picture)
{
    const spate_grid edges = spate_grid_new(2 * picture->width, picture->height);
    double total = 0;
    for (int y = 1; y < picture->height - 1; y++) {
        const float *above = spate_grid_row(picture, y - 1), *row = spate_grid_row(picture, y),
                    *below = spate_grid_row(picture, y + 1);
        float *to = spate_grid_row(&edges, y) + 2;
        for (int x = 1; x < picture->width - 1; x++, to += 2) {
            const float falling = below[x + 1] - above[x - 1], rising = above[x + 1] - below[x - 1];
            const float dx = falling + rising + 2 * (row[x + 1] - row[x - 1]),
                        dy = falling - rising + 2 * (below[x] - above[x]);
            if (isfinite(dx + dy)) {
                to[0] = dx;
                to[1] = dy;
                total += sqrtf(dx * dx + dy * dy);
            }
        }
    }

    /* Edges above the mean strength count alike, and weaker ones, which are mostly noise, less. */
    const double mean = total / picture->width / picture->height;
    const float weak = (float)(mean * mean) + FLT_MIN;
    for (float *at = edges.data; at < spate_grid_row(&edges, edges.height); at += 2) {
        const float dx = at[0], dy = at[1], scale = 1 / (dx * dx + dy * dy + weak);
        at[0] = (dx * dx - dy * dy) * scale;
        at[1] = 2 * dx * dy * scale;
    }
    return edges;
}

static float correlate(const float *a, ptrdiff_t a_stride, const float *b, ptrdiff_t b_stride,
                       int length, int rows)
{
    float sum = 0;
    for (int y = 0; y < rows; y++, a += a_stride, b += b_stride) {
#pragma omp simd reduction(+ : sum)
        for (int i = 0; i < length; i++)
            sum += a[i] * b[i];
    }
    return sum;
}

/* Copies a rectangle of directions less their mean, and returns the copy's norm. */
static double copy_centered(float *to, const float *from, ptrdiff_t stride, int length, int rows)
{
    float sums[2] = {0};
    for (ptrdiff_t y = 0; y < rows; y++) {
        for (int i = 0; i < length; i += 2) {
            sums[0] += from[y * stride + i];
            sums[1] += from[y * stride + i + 1];
        }
    }
    const float share = 2 / ((float)length * (float)rows);
    for (ptrdiff_t y = 0; y < rows; y++) {
        for (int i = 0; i < length; i += 2) {
            to[y * length + i] = from[y * stride + i] - share * sums[0];
            to[y * length + i + 1] = from[y * stride + i + 1] - share * sums[1];
        }
    }
    return sqrtf(correlate(to, length, to, length, length, rows));
}

static const float *direction_at(const spate_grid *edges, int x, int y)
{
    return spate_grid_row(edges, y) + 2 * (ptrdiff_t)x;
}

spate_xy spate_match_whole(const spate_grid *fixed, const spate_grid *moving)
{
    const int width = fixed->width / 2, height = fixed->height, reach = MIN(width / 6, height / 2);
    g_auto(spate_grid) centered = spate_grid_new(fixed->width, height);
    copy_centered(centered.data, fixed->data, fixed->width, fixed->width, height);
    spate_xy shift = {0};
    float best = 0;
    for (int dy = -reach; dy <= reach; dy++) {
        for (int dx = -reach; dx <= reach; dx++) {
            /* A sum, and not a mean, so that among crop rows the shortest shift wins. */
            const float score =
                correlate(direction_at(&centered, MAX(-dx, 0), MAX(-dy, 0)), fixed->width,
                          direction_at(moving, MAX(dx, 0), MAX(dy, 0)), fixed->width,
                          2 * (width - abs(dx)), height - abs(dy));
            if (score > best) {
                best = score;
                shift = (spate_xy){dx, dy};
            }
        }
    }
    return shift;
}

/* Fits a quadratic to the scores around a peak, whose rows are SPAN apart. */
static bool locate_peak(spate_match *match, const double *peak)
{
    const double slope_x = (peak[1] - peak[-1]) / 2, slope_y = (peak[SPAN] - peak[-SPAN]) / 2;
    const double xx = 2 * *peak - peak[1] - peak[-1], yy = 2 * *peak - peak[SPAN] - peak[-SPAN];
    if (xx + yy < 0.05 * *peak)
        return false;
    match->xx = fmax(xx, 0);
    match->yy = fmax(yy, 0);
    const double most = sqrt(match->xx * match->yy);
    const double xy = (peak[SPAN - 1] + peak[1 - SPAN] - peak[SPAN + 1] - peak[-SPAN - 1]) / 4;
    match->xy = CLAMP(xy, -most, most);

    const double damping = 0.02 * (xx + yy), a = match->xx + damping, c = match->yy + damping;
    const double determinant = a * c - match->xy * match->xy;
    match->shift.x += (c * slope_x - match->xy * slope_y) / determinant;
    match->shift.y += (a * slope_y - match->xy * slope_x) / determinant;
    return true;
}

static bool match_patch(spate_match *match, const spate_grid *fixed, const spate_grid *moving,
                        int left, int top, int reach)
{
    float patch[SPATE_PATCH * PATCH_ROW];
    const ptrdiff_t stride = fixed->width;
    double norms =
        copy_centered(patch, direction_at(moving, left, top), stride, PATCH_ROW, SPATE_PATCH);
    norms *= copy_centered(patch, direction_at(fixed, left, top), stride, PATCH_ROW, SPATE_PATCH);
    if (norms < 1)
        return false;

    double scores[SPAN][SPAN] = {0}, best = LEAST_SCORE;
    int best_x = reach, best_y = reach;
    for (int dy = -reach; dy <= reach; dy++) {
        for (int dx = -reach; dx <= reach; dx++) {
            const float *other = direction_at(moving, left + dx, top + dy);
            const double score =
                correlate(patch, PATCH_ROW, other, stride, PATCH_ROW, SPATE_PATCH) / norms;
            scores[dy + reach][dx + reach] = score;
            const double merit = score * (1 - COST_OF_A_PIXEL * (abs(dx) + abs(dy)));
            if (merit > best) {
                best = merit;
                best_x = dx;
                best_y = dy;
            }
        }
    }
    const double *peak =
        (const double *)scores + (ptrdiff_t)(best_y + reach) * SPAN + best_x + reach;
    *match = (spate_match){
        .at = {left + (SPATE_PATCH - 1) / 2.0, top + (SPATE_PATCH - 1) / 2.0},
        .shift = {best_x, best_y},
        .score = *peak,
        .unshifted = scores[reach][reach],
    };
    return abs(best_x) < reach && abs(best_y) < reach && locate_peak(match, peak);
}

GArray *spate_match_patches(const spate_grid *fixed, const spate_grid *moving, int stride,
                            int reach)
{
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(spate_match));
    for (int top = reach; top + SPATE_PATCH + reach <= fixed->height; top += stride) {
        for (int left = reach; left + SPATE_PATCH + reach <= fixed->width / 2; left += stride) {
            spate_match match;
            if (match_patch(&match, fixed, moving, left, top, reach))
                g_array_append_val(matches, match);
        }
    }
    return matches;
}

double spate_match_distance(const spate_match *match, spate_xy shift)
{
    const double steepest =
        (match->xx + match->yy) / 2 + hypot((match->xx - match->yy) / 2, match->xy);
    const double rise = match->xx * shift.x * shift.x + 2 * match->xy * shift.x * shift.y +
                        match->yy * shift.y * shift.y;
    return sqrt(fmax(rise, 0) / steepest);
}
