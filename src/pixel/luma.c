#include "pixel/luma.h"

#include "core/context.h"

/* BT.601 as OpenCV rounds it. */
enum {
    RED_WEIGHT = 9798,
    GREEN_WEIGHT = 19235,
    BLUE_WEIGHT = 3735,
};

spate_surface spate_surface_of(const spate_image *image)
{
    const spate_format_info *format = spate_format_describe(image->format);
    spate_surface surface = {
        .data = image->data[0],
        .stride = image->stride[0],
        .width = image->width,
        .height = image->height,
        .pixel = format->pixel,
        .extra = format->extra,
        .is_yuv = format->yuv,
        .luma = format->red,
    };
    if (format->yuv) {
        surface.weights[surface.luma] = 1 << SPATE_LUMA_BITS;
    } else if (spate_pixel_samples(format->pixel) >= 3) {
        surface.weights[format->red] = RED_WEIGHT;
        surface.weights[format->green] = GREEN_WEIGHT;
        surface.weights[format->blue] = BLUE_WEIGHT;
    }
    return surface;
}

spate_status spate_luma_io_open(spate_luma_io *io, spate_context *context, const spate_image *src,
                                const spate_image *dst, spate_error *error)
{
    const spate_format_info *to = spate_format_describe(dst->format);
    *io = (spate_luma_io){spate_surface_of(src), spate_surface_of(dst),
                          spate_format_describe(src->format)->alpha && to->alpha};
    const int sample_bytes = spate_pixel_sample_bytes(to->pixel);
    for (int i = 1; i < to->planes; i++) {
        const spate_plane chroma = spate_image_plane(dst, i);
        SPATE_TRY(context->backend.fill(context, &chroma, sample_bytes,
                                        sample_bytes == 1 ? 0x80 : 0x8000, error));
    }
    return SPATE_OK;
}
