#include "pixel/remap.h"

/* From a grid's indices to the frame's coordinates. */
static spate_transform grid_transform(const spate_grid grids[2])
{
    return transform_scaling(grids[0].pitch, grids[1].pitch, grids[0].site - 0.5,
                             grids[1].site - 0.5);
}

/* A projective transform has no scale of its own, so it is given one that suits floats. */
static void round_transform(float result[3][3], spate_transform exact)
{
    const double *w = exact.at[2];
    const double scale = copysign(fmax(fabs(w[2]), fmax(fabs(w[0]), fabs(w[1]))), w[2]);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            result[i][j] = (float)(exact.at[i][j] / scale);
}

spate_locator spate_locator_of(const spate_warping *warping, const spate_grid from[2],
                               const spate_grid to[2])
{
    const spate_transform first = transform_then(grid_transform(to), warping->first);
    const spate_transform last =
        transform_then(warping->last, transform_inverse(grid_transform(from)));
    spate_locator self = {.taps = 1 << warping->filter, .border = warping->border};
    round_transform(self.first,
                    warping->has_lens || warping->map ? first : transform_then(first, last));
    round_transform(self.last, last);
    bool is_whole = true;
    for (int i = 0; i < 6; i++)
        is_whole &= self.first[i / 3][i % 3] == floorf(self.first[i / 3][i % 3]);

    if (warping->map) {
        self.kind = SPATE_LOCATE_MAP;
        self.map = *warping->map;
        self.is_between = !is_whole;
    } else if (warping->has_lens) {
        self.kind = SPATE_LOCATE_LENS;
        memcpy(self.lens, warping->lens, sizeof(self.lens));
    } else if (self.first[2][0] != 0 || self.first[2][1] != 0) {
        self.kind = SPATE_LOCATE_PERSPECTIVE;
    } else if (is_whole) {
        self.taps = 1;
    }
    return self;
}

spate_status spate_remap(spate_context *context, const spate_image *src, const spate_image *dst,
                         const spate_warping *warping, bool is_interlaced, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(remap, "cuda");
    const spate_remap_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    for (int field = is_interlaced; field <= 2 * is_interlaced; field++) {
        spate_raw_pair pairs[SPATE_MAX_COMPONENTS];
        const int count = spate_raw_pairs(src, dst, field, warping->color, pairs);
        for (const spate_raw_pair *pair = pairs; pair < pairs + count; pair++) {
            const spate_remap_plan plan = {
                *pair, spate_locator_of(warping, (spate_grid[]){pair->src.across, pair->src.down},
                                        (spate_grid[]){pair->dst.across, pair->dst.down})};
            SPATE_TRY(kernels->run(context, &plan, error));
        }
    }
    return SPATE_OK;
}
