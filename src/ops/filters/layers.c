#include "ops/filters/layers.h"

#include "pixel/components.h"
#include "pixel/image.h"

/* Eight bytes of pixels of four samples, with `sample` in one channel. */
static uint64_t in_channel(int channel, int bytes, uint64_t sample)
{
    return (sample << 8 * bytes * channel) * (bytes == 1 ? 0x100000001u : 1);
}

static void describe_pixel(spate_filter_layers *layers, const spate_image *image)
{
    const spate_format_info *format = spate_format_describe(image->format);
    const int bytes = layers->bytes, colors[] = {format->red, format->green, format->blue};
    const uint64_t full = (1u << 8 * bytes) - 1, black = (uint64_t)spate_luma_scale(image).black;
    layers->alpha = format->extra;
    layers->alpha_mask = in_channel(format->extra, bytes, full);
    for (int i = 0; i < 3; i++) {
        const bool is_chroma = format->yuv && i > 0;
        layers->blank |= in_channel(colors[i], bytes, is_chroma ? 128 : black);
        layers->chroma_mask |= in_channel(colors[i], bytes, is_chroma ? full : 0);
    }
}

spate_filter_layers spate_layers_of(const spate_image *src, const spate_image *dst,
                                    bool is_interlaced)
{
    const spate_format_info *format = spate_format_describe(src->format);
    spate_component from[SPATE_MAX_COMPONENTS], to[SPATE_MAX_COMPONENTS];
    const int count = spate_image_components(src, 0, from);
    spate_image_components(dst, 0, to);
    spate_filter_layers layers = {
        .spacing = from[0].step / from[0].bytes,
        .bytes = from[0].bytes,
        .shift = spate_luma_scale(src).shift,
        .alpha = -1,
    };
    if (format->alpha)
        describe_pixel(&layers, src);

    const int fields = is_interlaced ? 2 : 1;
    for (int field = 0; field < fields; field++)
        for (int i = 0; i < count && field < from[i].height; i++)
            layers.at[layers.count++] = (spate_filter_layer){
                .src = from[i].data + field * from[i].stride,
                .dst = to[i].data + field * to[i].stride,
                .src_stride = from[i].stride * fields,
                .dst_stride = to[i].stride * fields,
                .width = from[i].width,
                .height = spate_divide_up(from[i].height - field, fields),
                .channels = from[i].channels,
                .first = from[i].offset,
                .scale_x = from[i].across.pitch / 2,
                .scale_y = from[i].down.pitch / 2 + is_interlaced,
                .is_chroma = i > 0,
            };
    return layers;
}

spate_status spate_frames_reserve(spate_context *context, const spate_image *like, int count,
                                  spate_image *frames, spate_error *error)
{
    const size_t size =
        spate_image_lay_out(&(spate_image){like->format, like->width, like->height}, NULL);
    SPATE_TRY(spate_buffer_reserve(context, &context->between, size * (size_t)count, error));
    for (int i = 0; i < count; i++) {
        frames[i] = *like;
        spate_image_lay_out(&frames[i], (uint8_t *)context->between.data + size * (size_t)i);
        frames[i].memory = context->kernel_memory;
    }
    return SPATE_OK;
}
