#include "image/luma.h"

#include "image/image.h"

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
    };
    if (spate_pixel_samples(format->pixel) >= 3) {
        surface.weights[format->red] = RED_WEIGHT;
        surface.weights[format->green] = GREEN_WEIGHT;
        surface.weights[format->blue] = BLUE_WEIGHT;
    }
    return surface;
}

spate_status spate_luma_check(const spate_image *image, const char *role, spate_error *error)
{
    const spate_format_info *format = spate_format_describe(image->format);
    SPATE_REQUIRE(!format->yuv || format->planes > 1, error,
                  "%s is %s, and only the keyer takes packed YUV", role, format->name);
    return SPATE_OK;
}

spate_image spate_without_chroma(const spate_image *image)
{
    const spate_format_info *format = spate_format_describe(image->format);
    spate_image luma = *image;
    if (format->planes > 1)
        luma.format = format->depth > 8 ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8;
    return luma;
}

spate_status spate_luma_begin(spate_context *context, const spate_image *src,
                              const spate_image *dst, spate_luma_io *io, spate_error *error)
{
    SPATE_TRY(spate_luma_check(src, "src", error));
    SPATE_TRY(spate_luma_check(dst, "dst", error));
    const spate_format_info *to = spate_format_describe(dst->format);
    spate_image images[] = {spate_without_chroma(src), *dst};
    SPATE_TRY(spate_image_begin(context, images, 1, 1, error));
    *io = (spate_luma_io){spate_surface_of(&images[0]), spate_surface_of(&images[1]),
                          spate_format_describe(src->format)->alpha && to->alpha};

    const int sample_bytes = spate_pixel_sample_bytes(to->pixel);
    for (int i = 1; i < to->planes; i++) {
        const spate_plane chroma = spate_image_plane(&images[1], i);
        const spate_status status = context->backend.fill(context, &chroma, sample_bytes,
                                                          sample_bytes == 1 ? 0x80 : 0x8000, error);
        if (status != SPATE_OK)
            return context->backend.end(context, status, error);
    }
    return SPATE_OK;
}
