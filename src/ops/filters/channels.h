/* Filters in floating point, for arrays of any type and for channels of pictures. Samples with no
 * data count for nothing, and stay so in the result. */
#ifndef SPATE_OPS_FILTERS_CHANNELS_H
#define SPATE_OPS_FILTERS_CHANNELS_H

#include "ops/filters/convolve.h"
#include "ops/filters/extreme.h"
#include "pixel/array.h"

/* Only the bilateral filter takes more than one. */
typedef struct spate_channels {
    spate_array src[3], dst[3];
    int count;
    spate_array alpha; /* if it has data; a transparent pixel has none */
    double nodata;     /* besides NaN */
    double hole;       /* what the result has for no data */
    bool fills_holes;  /* from their neighbours instead */
    int shift;         /* as in spate_scale */
    int scale_x, scale_y;
    bool repeats_last; /* see spate_layer_repeats_last() */
    /* If this has data, the result is other + amount (other - filtered); or with no amount, just
     * their difference. */
    spate_array other;
    double amount;
} spate_channels;

SPATE_EXTERN spate_channels spate_channels_of_array(const spate_array *src, const spate_array *dst,
                                                    double nodata);
SPATE_EXTERN spate_channels spate_channels_of_layer(const spate_filter_layers *layers,
                                                    const spate_filter_layer *layer, int first,
                                                    int count);

/* Whether the array can go the faster way, as the grey picture that this then describes. */
SPATE_EXTERN bool spate_array_as_image(const spate_array *array, double nodata, spate_image *image);

#define SPATE_MAX_RANKED_RADIUS 31

/* Each uses the context's scratch memory and spare rows. */
SPATE_EXTERN spate_status spate_channels_smooth(spate_context *context,
                                                const spate_channels *channels,
                                                spate_smoothing smoothing, spate_error *error);
SPATE_EXTERN spate_status spate_channels_extreme(spate_context *context,
                                                 const spate_channels *channels,
                                                 const spate_shape *shape, bool is_max,
                                                 spate_error *error);
SPATE_EXTERN spate_status spate_channels_median(spate_context *context,
                                                const spate_channels *channels, int radius_x,
                                                int radius_y, spate_error *error);
SPATE_EXTERN spate_status spate_channels_bilateral(spate_context *context,
                                                   const spate_channels *channels, double sigma,
                                                   double level_sigma, spate_error *error);

/* What the kernels share. They work on padded planes of floats or doubles. */
typedef struct spate_channels_plan {
    spate_channels channels;
    int radius_x, radius_y, pitch;
    void *planes[4];

    /* For padding. */
    spate_border border;
    bool weighs;   /* the plane after the channels' gets the weight of each sample */
    double absent; /* stands in for no data */
    double sense;  /* multiplies samples, and then results */

    union {
        struct {
            union {
                float floats[SPATE_MAX_RADIUS + 1];
                double doubles[SPATE_MAX_RADIUS + 1];
            } weights;
            double total;
        } smooth;
        struct {
            uint8_t widths[SPATE_MAX_SHAPE_RADIUS + 1]; /* to each side, by distance down */
            int span;                                   /* of each extreme in the first plane */
            bool is_first, is_last;
        } extreme;
        struct {
            int radius;
            /* A weight is 2 ^ (per_distance distance^2 - (per_level difference)^2). */
            float per_distance, per_level;
        } bilateral;
        struct {
            int side; /* of a tile */
            int room; /* for the samples around it; a multiple of 512 */
        } median;
    };
} spate_channels_plan;

/* Two lists of 16 bits and a set, for each tile that is being worked on. */
SPATE_INLINE size_t spate_median_spare_size(const spate_channels_plan *plan)
{
    return 4 * (size_t)plan->median.room + (size_t)plan->median.room / 8;
}

typedef struct spate_channels_kernels {
    spate_each_fn *pad, *smooth_across, *smooth_down, *double_span, *gather_extreme, *bilateral;
    spate_each_fn *median_3, *median_5, *median_by_ranks, *store;
} spate_channels_kernels;

SPATE_DECLARE_KERNELS(channels_float, spate_channels_kernels);
SPATE_DECLARE_KERNELS(channels_double, spate_channels_kernels);

enum {
    SPATE_CHANNEL_LANES = 32, /* the most samples that a kernel takes at once */
};

#endif
