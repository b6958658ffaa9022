/* The median of pictures, and its kernel table. */
#ifndef SPATE_OPS_BLUR_MEDIAN_H
#define SPATE_OPS_BLUR_MEDIAN_H

#include "ops/filters/layers.h"

#define SPATE_NETWORK_RADIUS 2 /* the largest window that is sorted by a network */

/* Along an axis at any scale, a window has three samples or more. */
SPATE_INLINE int spate_median_radius(int radius, int scale)
{
    return spate_max(radius >> scale, 1);
}

/* The colours of transparent pixels are the lowest in even rows and the highest in odd ones. They
 * then pull neither way, and can only be the median where alpha's median is transparent too. */
SPATE_INLINE uint64_t spate_median_filler(const spate_filter_layers *layers, int y)
{
    return y & 1 ? ~layers->alpha_mask : 0;
}

/* Of 8 bits, at any place. */
SPATE_INLINE int spate_median_sample(const spate_filter_layers *layers,
                                     const spate_filter_layer *layer, int x, int y, int channel)
{
    const uint8_t *pixel =
        layer->src + spate_clamp(y, 0, layer->height - 1) * layer->src_stride +
        (ptrdiff_t)(spate_clamp(x, 0, layer->width - 1) * layer->channels * layers->spacing);
    if (layers->alpha >= 0 && pixel[layers->alpha] == 0)
        return (int)(spate_median_filler(layers, y) >> 8 * channel & 0xff);
    return pixel[channel * layers->spacing + layer->first];
}

typedef spate_status spate_median_fn(spate_context *context, const spate_filter_layers *layers,
                                     int radius, spate_error *error);

typedef struct spate_median_kernels {
    spate_median_fn *by_network;
    spate_median_fn *by_histogram; /* for 8 bits; it leaves transparent pixels any colour */
} spate_median_kernels;

SPATE_DECLARE_KERNELS(median, spate_median_kernels);

#endif
