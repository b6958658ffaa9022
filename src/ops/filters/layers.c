#include "ops/filters/layers.h"

#include "core/context.h"

enum {
    ROW_ALIGNMENT = 128,
};

/* Eight bytes of pixels of four samples, with `sample` in one channel. */
static uint64_t in_channel(int channel, int bytes, uint64_t sample)
{
    return (sample << 8 * bytes * channel) * (bytes == 1 ? 0x100000001u : 1);
}

static void describe_pixel(spate_layers *layers, const spate_image *image)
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

spate_layers spate_layers_of(const spate_image *src, const spate_image *dst, bool is_interlaced)
{
    const spate_format_info *format = spate_format_describe(src->format);
    const bool is_packed = format->pixel == SPATE_PIXEL_2X8;
    spate_layers layers = {
        .spacing = is_packed ? 2 : 1,
        .bytes = spate_pixel_sample_bytes(format->pixel),
        .shift = spate_luma_scale(src).shift,
        .alpha = -1,
    };
    if (format->alpha)
        describe_pixel(&layers, src);

    const int fields = is_interlaced ? 2 : 1, parts = format->planes * layers.spacing;
    for (int field = 0; field < fields; field++) {
        for (int part = 0; part < parts; part++) {
            const int plane = is_packed ? 0 : part, rows = spate_image_plane(src, plane).rows;
            const bool is_chroma = part > 0;
            const int halved_x = is_chroma && format->halved_x;
            if (field == rows)
                continue;
            layers.at[layers.count++] = (spate_layer){
                .src = (const uint8_t *)src->data[plane] + field * src->stride[plane],
                .dst = (uint8_t *)dst->data[plane] + field * dst->stride[plane],
                .src_stride = src->stride[plane] * fields,
                .dst_stride = dst->stride[plane] * fields,
                .width = (src->width + halved_x) >> halved_x,
                .height = spate_divide_up(rows - field, fields),
                .channels = is_chroma   ? 4 - parts
                            : is_packed ? 1
                                        : spate_pixel_samples(format->pixel),
                .first = is_packed ? (is_chroma ? format->green : format->red) : 0,
                .scale_x = halved_x,
                .scale_y = (is_chroma && format->halved_y) + is_interlaced,
                .is_chroma = is_chroma,
            };
        }
    }
    return layers;
}

static size_t plane_size(const spate_image *image, int index, ptrdiff_t *stride)
{
    const spate_plane plane = spate_image_plane(image, index);
    *stride = (ptrdiff_t)spate_align(plane.row_bytes, ROW_ALIGNMENT);
    return (size_t)*stride * (size_t)plane.rows;
}

size_t spate_frame_size(const spate_image *like)
{
    size_t size = 0;
    for (int i = 0; i < spate_format_describe(like->format)->planes; i++)
        size += plane_size(like, i, &(ptrdiff_t){0});
    return size;
}

spate_image spate_frame_at(void *memory, const spate_image *like)
{
    spate_image frame = *like;
    uint8_t *next = memory;
    for (int i = 0; i < spate_format_describe(like->format)->planes; i++) {
        frame.data[i] = next;
        next += plane_size(like, i, &frame.stride[i]);
    }
    return frame;
}

spate_status spate_frames_reserve(spate_context *context, const spate_image *like, int count,
                                  spate_image *frames, spate_error *error)
{
    const size_t size = spate_frame_size(like);
    SPATE_TRY(spate_buffer_reserve(context, &context->between, size * (size_t)count, error));
    for (int i = 0; i < count; i++) {
        frames[i] = spate_frame_at((uint8_t *)context->between.data + size * (size_t)i, like);
        frames[i].memory = context->kernel_memory;
    }
    return SPATE_OK;
}
