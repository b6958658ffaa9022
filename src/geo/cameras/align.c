/* The tags give a first map between the lenses. It misses the parallax of the ground, the motion
 * between the exposures and, for some cameras, the angle between the lenses. A quadratic that is
 * fitted to matched patches, from coarse to fine, adds those. */
#include "geo/cameras/align.h"

#include <math.h>

enum {
    CELL = 16, /* pixels between the map's nodes */
    MAX_LEVELS = 8,
    COARSEST_SIDE = 200,
    FIT_REACH = 3,
    FIT_ROUNDS = 12,
    TERMS = 6,
    UNKNOWNS = 2 * TERMS,
    LEAST_MATCHES = 4,
};

#define NEGLIGIBLE_SHIFT 0.5 /* in the frame's pixels */
#define STRAY_SHIFT 0.75     /* in a level's pixels */
#define MOST_STRAYS 0.15     /* of a level's matches */

/* At each node of the fixed frame, how far from there the moving frame has the same point. */
typedef struct shift_map {
    int width, height; /* of the frames */
    spate_grid x, y;
} shift_map;

static void shift_map_clear(shift_map *map)
{
    spate_grid_clear(&map->x);
    spate_grid_clear(&map->y);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(shift_map, shift_map_clear)

/* If the tags make no sense, the map has no shifts, and the pictures alone decide. */
static shift_map map_by_tags(const spate_grid *frame, const spate_lens *from, const spate_lens *to)
{
    const int columns = (frame->width - 1) / CELL + 2, rows = (frame->height - 1) / CELL + 2;
    const shift_map map = {frame->width, frame->height, spate_grid_new(columns, rows),
                           spate_grid_new(columns, rows)};
    bool makes_sense = true;
    for (int row = 0, node = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++, node++) {
            const spate_xy at = {column * CELL, row * CELL},
                           seen = spate_lens_transfer(from, to, at);
            makes_sense &= hypot(seen.x - at.x, seen.y - at.y) < frame->width / 2.0;
            map.x.data[node] = makes_sense ? (float)(seen.x - at.x) : 0;
            map.y.data[node] = makes_sense ? (float)(seen.y - at.y) : 0;
        }
    }
    for (int node = 0; !makes_sense && node < columns * rows; node++)
        map.x.data[node] = map.y.data[node] = 0;
    return map;
}

static inline float lerp(float a, float b, float share)
{
    return a + share * (b - a);
}

/* Bilinear. A neighbour with no weight is not read, so its NaN does not spread. */
static inline float sample(const spate_grid *grid, float x, float y)
{
    if (!(x >= -0.5f && y >= -0.5f && x <= (float)grid->width - 0.5f &&
          y <= (float)grid->height - 0.5f))
        return NAN;
    x = CLAMP(x, 0, (float)(grid->width - 1));
    y = CLAMP(y, 0, (float)(grid->height - 1));
    const int left = (int)x, top = (int)y;
    const float across = x - (float)left, down = y - (float)top;
    const float *above = spate_grid_row(grid, top) + left,
                *below = spate_grid_row(grid, top + (down > 0)) + left;
    return lerp(lerp(above[0], above[across > 0], across),
                lerp(below[0], below[across > 0], across), down);
}

/* A pixel of a pyramid's level covers `scale` of the frame's each way. */
static double in_frame(double position, int scale)
{
    return (position + 0.5) * scale - 0.5;
}

static spate_grid warp(const spate_grid *moving, const shift_map *map, int scale)
{
    const spate_grid warped = spate_grid_new(moving->width, moving->height);
    g_autofree float *shifts_x = g_new0(float, map->x.width),
                     *shifts_y = g_new0(float, map->x.width);
    for (int y = 0; y < warped.height; y++) {
        const float node_y = (float)in_frame(y, scale) / CELL;
        for (int node = 0; node < map->x.width; node++) {
            shifts_x[node] = sample(&map->x, (float)node, node_y) / (float)scale;
            shifts_y[node] = sample(&map->y, (float)node, node_y) / (float)scale;
        }
        float *row = spate_grid_row(&warped, y);
        for (int x = 0; x < warped.width; x++) {
            const float node_x = (float)in_frame(x, scale) / CELL;
            const int node = (int)node_x;
            const float share = node_x - (float)node;
            row[x] = sample(moving, (float)x + lerp(shifts_x[node], shifts_x[node + 1], share),
                            (float)y + lerp(shifts_y[node], shifts_y[node + 1], share));
        }
    }
    return warped;
}

typedef struct pyramid {
    int count;
    spate_grid levels[MAX_LEVELS];
} pyramid;

static void pyramid_clear(pyramid *self)
{
    for (int i = 0; i < self->count; i++)
        spate_grid_clear(&self->levels[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pyramid, pyramid_clear)

static spate_grid halve(const spate_grid *from)
{
    const spate_grid half = spate_grid_new(from->width / 2, from->height / 2);
    for (int y = 0; y < half.height; y++) {
        const float *above = spate_grid_row(from, 2 * y), *below = above + from->width;
        for (int x = 0; x < half.width; x++, above += 2, below += 2)
            spate_grid_row(&half, y)[x] = (above[0] + above[1] + below[0] + below[1]) / 4;
    }
    return half;
}

/* Of square roots, in which shot noise is even and edges in the shade still count. */
static pyramid pyramid_of(const spate_grid *frame)
{
    const spate_grid roots = spate_grid_new(frame->width, frame->height);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)frame->width * frame->height; i++)
        roots.data[i] = frame->data[i] < 0 ? 0 : sqrtf(frame->data[i]);
    pyramid made = {1, {roots}};
    for (const spate_grid *last = made.levels; made.count < MAX_LEVELS; last++) {
        if (made.count >= 3 && MAX(last->width, last->height) <= COARSEST_SIDE)
            break;
        made.levels[made.count++] = halve(last);
    }
    return made;
}

/* The root mean square of the Laplacian, over the mean of the picture. */
static double roughness(const spate_grid *picture)
{
    double squares = 0, sum = 0, count = 0;
    for (int y = 1; y < picture->height - 1; y++) {
        const float *at = spate_grid_row(picture, y) + 1;
        for (int x = 1; x < picture->width - 1; x++, at++) {
            const float bend = at[-1] + at[1] + at[-picture->width] + at[picture->width] - 4 * *at;
            if (isfinite(bend)) {
                squares += bend * bend;
                sum += *at;
                count++;
            }
        }
    }
    return sum > 0 ? sqrt(squares * count) / sum : 0;
}

/* Whether there is more than shading and noise. Two halvings leave a quarter of the noise. */
static bool has_detail(const pyramid *picture)
{
    const spate_grid *frame = &picture->levels[0];
    return MIN(frame->width, frame->height) >= 4 * SPATE_PATCH &&
           roughness(&picture->levels[2]) > fmax(0.3 * roughness(frame), 0.005);
}

/* Shifts, in the frame's pixels: the factors of x's terms, and then those of y's. */
typedef struct quadratic {
    double factors[UNKNOWNS];
} quadratic;

static void terms_at(double *terms, const shift_map *map, spate_xy at)
{
    const double radius = MAX(map->width, map->height) / 2.0;
    const double x = (at.x - map->width / 2.0) / radius, y = (at.y - map->height / 2.0) / radius;
    memcpy(terms, (double[TERMS]){1, x, y, x * x, x * y, y * y}, TERMS * sizeof(double));
}

static spate_xy evaluate(const quadratic *shifts, const double *terms)
{
    spate_xy shift = {0};
    for (int i = 0; i < TERMS; i++) {
        shift.x += shifts->factors[i] * terms[i];
        shift.y += shifts->factors[TERMS + i] * terms[i];
    }
    return shift;
}

static void add_to_map(shift_map *map, const quadratic *shifts)
{
    for (int row = 0, node = 0; row < map->x.height; row++) {
        for (int column = 0; column < map->x.width; column++, node++) {
            double terms[TERMS];
            terms_at(terms, map, (spate_xy){column * CELL, row * CELL});
            const spate_xy shift = evaluate(shifts, terms);
            map->x.data[node] += (float)shift.x;
            map->y.data[node] += (float)shift.y;
        }
    }
}

/* Each row ends with its right-hand side. The matrix is positive definite, so needs no pivots. */
static quadratic solve(double (*rows)[UNKNOWNS + 1])
{
    for (int pivot = 0; pivot < UNKNOWNS; pivot++) {
        for (int row = 0; row < UNKNOWNS; row++) {
            const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
            for (int i = pivot; i <= UNKNOWNS; i++)
                rows[row][i] -= factor * rows[pivot][i];
        }
    }
    quadratic solution;
    for (int i = 0; i < UNKNOWNS; i++)
        solution.factors[i] = rows[i][UNKNOWNS] / rows[i][i];
    return solution;
}

/* Least squares, with less weight in each round for the matches that the last round missed. */
static quadratic fit(const GArray *matches, const shift_map *map, int scale)
{
    /* These hold at 0 the terms that the matches leave open. */
    static const double stiffness[TERMS] = {0.001, 0.01, 0.01, 0.1, 0.1, 0.1};
    quadratic shifts = {0};
    for (int round = 0; round < FIT_ROUNDS; round++) {
        const double tolerance = scale * fmax(2 - 0.25 * round, 0.5);
        double rows[UNKNOWNS][UNKNOWNS + 1] = {0};
        for (int i = 0; i < UNKNOWNS; i++)
            rows[i][i] = stiffness[i % TERMS];
        for (guint m = 0; m < matches->len; m++) {
            const spate_match *match = &g_array_index(matches, spate_match, m);
            double terms[TERMS];
            terms_at(terms, map, match->at);
            const spate_xy shift = match->shift, fitted = evaluate(&shifts, terms);
            const double miss =
                spate_match_distance(match, (spate_xy){shift.x - fitted.x, shift.y - fitted.y}) /
                tolerance;
            const double weight = 1 / ((1 + miss * miss) * (1 + miss * miss));
            const double curvature[2][2] = {{match->xx, match->xy}, {match->xy, match->yy}};
            for (int i = 0; i < UNKNOWNS; i++) {
                const double *along = curvature[i / TERMS], term = weight * terms[i % TERMS];
                for (int j = 0; j < UNKNOWNS; j++)
                    rows[i][j] += term * along[j / TERMS] * terms[j % TERMS];
                rows[i][UNKNOWNS] += term * (along[0] * shift.x + along[1] * shift.y);
            }
        }
        shifts = solve(rows);
    }
    return shifts;
}

static spate_grid warped_edges(const pyramid *moving, const shift_map *map, int level)
{
    g_auto(spate_grid) warped = warp(&moving->levels[level], map, 1 << level);
    return spate_edge_directions(&warped);
}

/* Returns the shifts that the map leaves, in the frame's pixels. */
static GArray *match_level(const pyramid *fixed, const pyramid *moving, const shift_map *map,
                           int level, int stride, int reach)
{
    g_auto(spate_grid) edges = spate_edge_directions(&fixed->levels[level]);
    g_auto(spate_grid) others = warped_edges(moving, map, level);
    GArray *matches = spate_match_patches(&edges, &others, stride, reach);
    const int scale = 1 << level;
    for (guint i = 0; i < matches->len; i++) {
        spate_match *match = &g_array_index(matches, spate_match, i);
        match->at = (spate_xy){in_frame(match->at.x, scale), in_frame(match->at.y, scale)};
        match->shift = (spate_xy){match->shift.x * scale, match->shift.y * scale};
    }
    return matches;
}

static void refine(shift_map *map, const pyramid *fixed, const pyramid *moving)
{
    const int top = fixed->count - 1;
    g_auto(spate_grid) edges = spate_edge_directions(&fixed->levels[top]);
    g_auto(spate_grid) others = warped_edges(moving, map, top);
    const spate_xy whole = spate_match_whole(&edges, &others);
    add_to_map(map, &(quadratic){{[0] = ldexp(whole.x, top), [TERMS] = ldexp(whole.y, top)}});

    for (int level = top; level >= 0; level--) {
        const int stride = level == top ? SPATE_PATCH / 4 : level ? SPATE_PATCH / 2 : SPATE_PATCH;
        g_autoptr(GArray) matches = match_level(fixed, moving, map, level, stride, FIT_REACH);
        const quadratic shifts = fit(matches, map, 1 << level);
        add_to_map(map, &shifts);
    }
}

/* Whether a patch clearly lies elsewhere than the map says. */
static bool is_stray(const spate_match *match, int level)
{
    return spate_match_distance(match, match->shift) > ldexp(STRAY_SHIFT, level) &&
           match->score > 1.25 * match->unshifted + 0.1;
}

/* Hides the strays among one level's patches, and returns their count. */
static guint hide_strays(const spate_grid *aligned, const GArray *matches, int level)
{
    const int side = SPATE_PATCH << level;
    guint count = 0;
    for (guint i = 0; i < matches->len; i++) {
        const spate_match *match = &g_array_index(matches, spate_match, i);
        if (!is_stray(match, level))
            continue;
        const int left = (int)match->at.x + 1 - side / 2, top = (int)match->at.y + 1 - side / 2;
        for (int y = top; y < top + side; y++)
            for (int x = left; x < left + side; x++)
                spate_grid_row(aligned, y)[x] = NAN;
        count++;
    }
    return count;
}

/* The furthest that one map puts a matched patch from where the other does. */
static double disagreement(const shift_map *a, const shift_map *b, const GArray *matches)
{
    double most = 0;
    for (guint i = 0; i < matches->len; i++) {
        const spate_match *match = &g_array_index(matches, spate_match, i);
        const float x = (float)match->at.x / CELL, y = (float)match->at.y / CELL;
        const spate_xy apart = {sample(&a->x, x, y) - sample(&b->x, x, y),
                                sample(&a->y, x, y) - sample(&b->y, x, y)};
        most = fmax(most, spate_match_distance(match, apart));
    }
    return most;
}

static void replace_by_warp(spate_grid *moving, const shift_map *map)
{
    g_auto(spate_grid) stored = *moving;
    *moving = warp(&stored, map, 1);
}

spate_alignment spate_align_frame(const spate_grid *fixed, const spate_lens *fixed_lens,
                                  spate_grid *moving, const spate_lens *moving_lens)
{
    g_auto(shift_map) tagged = map_by_tags(fixed, fixed_lens, moving_lens);
    g_auto(pyramid) fixed_levels = pyramid_of(fixed), moving_levels = pyramid_of(moving);
    if (!has_detail(&fixed_levels) || !has_detail(&moving_levels)) {
        replace_by_warp(moving, &tagged);
        return SPATE_ALIGNED_BY_TAGS;
    }

    g_auto(shift_map) refined = map_by_tags(fixed, fixed_lens, moving_lens);
    refine(&refined, &fixed_levels, &moving_levels);
    /* The finest level has the most noise, so the checks start with the next. */
    spate_alignment outcome = SPATE_UNMATCHED;
    for (int level = 1; level < fixed_levels.count; level++) {
        g_autoptr(GArray) matches = match_level(&fixed_levels, &moving_levels, &refined, level,
                                                SPATE_PATCH / 2, SPATE_MAX_REACH);
        if (level == 1) {
            if (matches->len < LEAST_MATCHES)
                break;
            const bool tags_suffice = disagreement(&tagged, &refined, matches) < NEGLIGIBLE_SHIFT;
            outcome = tags_suffice ? SPATE_ALIGNED_BY_TAGS : SPATE_ALIGNED_BY_PICTURES;
            replace_by_warp(moving, tags_suffice ? &tagged : &refined);
        }
        if (hide_strays(moving, matches, level) > MOST_STRAYS * matches->len)
            return SPATE_PARALLAX;
    }
    return outcome;
}
