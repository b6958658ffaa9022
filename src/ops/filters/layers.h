/* Two frames of one format, as the grids of samples that a filter runs over: one for each plane of
 * each field, or two where luma and chroma share a plane at different scales. */
#ifndef SPATE_OPS_FILTERS_LAYERS_H
#define SPATE_OPS_FILTERS_LAYERS_H

#include "pixel/border.h"
#include "pixel/samples.h"

enum {
    SPATE_MAX_LAYERS = 6,
    SPATE_SCALES = 3, /* full, halved, and halved again in a field */
};

typedef struct spate_filter_layer {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t src_stride, dst_stride;
    int width, height, channels;
    int first;            /* the place in a row of its first sample */
    int scale_x, scale_y; /* neighbours are 1 << scale pixels of the frame apart */
    bool is_chroma;
} spate_filter_layer;

typedef struct spate_filter_layers {
    spate_filter_layer at[SPATE_MAX_LAYERS];
    int count;
    int spacing;      /* 2 if layers come in pairs whose samples alternate, and otherwise 1 */
    int bytes, shift; /* of a sample, as in spate_scale */
    int alpha;        /* its channel, or -1 */
    /* Eight bytes of pixels of four samples: transparent black, and masks. */
    uint64_t blank, alpha_mask, chroma_mask;
} spate_filter_layers;

/* Both frames have one format and size, and lie in the kernels' memory. */
SPATE_EXTERN spate_filter_layers spate_layers_of(const spate_image *src, const spate_image *dst,
                                                 bool is_interlaced);

/* Frames like the given one, in the context's memory for passing between table functions. */
SPATE_EXTERN spate_status spate_frames_reserve(spate_context *context, const spate_image *like,
                                               int count, spate_image *frames, spate_error *error);

/* Packed 4:2:2 of an odd width has room for one more luma sample, which repeats the last. */
SPATE_INLINE bool spate_layer_repeats_last(const spate_filter_layers *layers,
                                           const spate_filter_layer *layer)
{
    return layers->spacing == 2 && layer->width * layer->channels % 2;
}

SPATE_INLINE void spate_layer_put(const spate_filter_layers *layers,
                                  const spate_filter_layer *layer, int x, int y, int channel,
                                  uint32_t sample)
{
    uint8_t *row = layer->dst + y * layer->dst_stride;
    const int index = (x * layer->channels + channel) * layers->spacing + layer->first;
    store_sample(row, index, layers->bytes, sample);
    if (x == layer->width - 1 && spate_layer_repeats_last(layers, layer))
        row[index + 2] = (uint8_t)sample;
}

#endif
