#include "geo/scene/sample.h"

enum {
    WANTED = 4096,    /* values */
    BUDGET = 1 << 20, /* pixels to decode in a pass */
    MIN_PATCHES = 6,
    MAX_PATCHES = 64,
    PATCH_PIXELS = 1 << 16,
    /* Each pass has four times the patches of the last, since a scene may be almost empty. */
    PASSES = 4,
    LOWEST_REAL_VALUE = -2000, /* below it are fills such as -9999 */
};

typedef struct sampler {
    GDALRasterBandH band;
    float nodata;
    int width, height; /* of a patch */
    float *patch;
    GArray *values;
} sampler;

/* Takes up to `count` values. A damaged block is skipped; the reader will report it. */
static bool take_patch(sampler *self, int column, int row, int count)
{
    const int x = column * self->width, y = row * self->height;
    const int width = MIN(self->width, GDALGetRasterBandXSize(self->band) - x),
              height = MIN(self->height, GDALGetRasterBandYSize(self->band) - y);
    if (GDALRasterIO(self->band, GF_Read, x, y, width, height, self->patch, width, height,
                     GDT_Float32, 0, 0) != CE_None)
        return false;
    int valid = 0;
    for (const float *value = self->patch; value < self->patch + (ptrdiff_t)width * height; value++)
        if (*value > LOWEST_REAL_VALUE && *value < INFINITY && *value != 0 &&
            *value != self->nodata)
            self->patch[valid++] = *value;
    /* Use a fixed stride, so that a mostly empty patch weighs less than a full one. */
    const int stride = spate_divide_up(self->width * self->height, count) | 1;
    for (int i = 0; i < valid; i += stride)
        g_array_append_val(self->values, self->patch[i]);
    return valid > 0;
}

static int compare_floats(gconstpointer a, gconstpointer b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

GArray *spate_sample(GDALRasterBandH band, double nodata)
{
    SPATE_GDAL_TRAP(ignored);
    SPATE_GDAL_ONE_THREAD(single);
    const int width = GDALGetRasterBandXSize(band), height = GDALGetRasterBandYSize(band);
    int across = 0, down = 0;
    GDALGetBlockSize(band, &across, &down);
    sampler self = {band, (float)nodata, MIN(CLAMP(across, 64, 4096), width)};
    self.height = MIN(CLAMP(down, 16, PATCH_PIXELS / self.width), height);
    self.patch = g_new(float, PATCH_PIXELS);
    self.values = g_array_new(FALSE, FALSE, sizeof(float));

    const int columns = spate_divide_up(width, self.width),
              rows = spate_divide_up(height, self.height);
    const double cost = (double)MAX(across, self.width) * MAX(down, self.height);
    const int first_count = (int)CLAMP(BUDGET / cost, MIN_PATCHES, MAX_PATCHES);
    for (int pass = 0, count = first_count; pass < PASSES; pass++, count *= 4) {
        /* Go from top to bottom, since some formats must decode all earlier rows. */
        const bool takes_all = (int64_t)columns * rows <= count;
        const int patches = takes_all ? columns * rows : count;
        int useful = 0;
        g_array_set_size(self.values, 0);
        for (int i = 0; i < patches; i++) {
            const double golden = fmod(0.5 + i * 0.6180339887, 1);
            useful += take_patch(&self, takes_all ? i % columns : (int)(golden * columns),
                                 takes_all ? i / columns : (int)((i + 0.5) / patches * rows),
                                 WANTED / MIN(patches, first_count));
        }
        if (takes_all || useful >= MIN_PATCHES / 2)
            break;
    }
    g_free(self.patch);
    g_array_sort(self.values, compare_floats);
    return self.values;
}

double spate_sample_percentile(const GArray *sample, double percent)
{
    return sample->len ? g_array_index(sample, float, lround(percent / 100 * (sample->len - 1)))
                       : NAN;
}

double spate_sample_share_below(const GArray *sample, double limit)
{
    guint count = 0;
    while (count < sample->len && g_array_index(sample, float, count) < limit)
        count++;
    return sample->len ? (double)count / sample->len : NAN;
}
