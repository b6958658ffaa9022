#include "pixel/format.h"

static const spate_format_info formats[] = {
    [SPATE_FORMAT_GRAY8] = {"GRAY8", SPATE_PIXEL_1X8, 8, 1},
    [SPATE_FORMAT_GRAY16] = {"GRAY16", SPATE_PIXEL_1X16, 16, 1},
    [SPATE_FORMAT_RGB] = {"RGB", SPATE_PIXEL_3X8, 8, 1, .red = 0, 1, 2},
    [SPATE_FORMAT_BGR] = {"BGR", SPATE_PIXEL_3X8, 8, 1, .red = 2, 1, 0},
    [SPATE_FORMAT_RGBA] = {"RGBA", SPATE_PIXEL_4X8, 8, 1, .red = 0, 1, 2, 3, .alpha = true},
    [SPATE_FORMAT_BGRA] = {"BGRA", SPATE_PIXEL_4X8, 8, 1, .red = 2, 1, 0, 3, .alpha = true},
    [SPATE_FORMAT_ARGB] = {"ARGB", SPATE_PIXEL_4X8, 8, 1, .red = 1, 2, 3, 0, .alpha = true},
    [SPATE_FORMAT_ABGR] = {"ABGR", SPATE_PIXEL_4X8, 8, 1, .red = 3, 2, 1, 0, .alpha = true},
    [SPATE_FORMAT_RGBX] = {"RGBX", SPATE_PIXEL_4X8, 8, 1, .red = 0, 1, 2, 3},
    [SPATE_FORMAT_BGRX] = {"BGRX", SPATE_PIXEL_4X8, 8, 1, .red = 2, 1, 0, 3},
    [SPATE_FORMAT_XRGB] = {"XRGB", SPATE_PIXEL_4X8, 8, 1, .red = 1, 2, 3, 0},
    [SPATE_FORMAT_XBGR] = {"XBGR", SPATE_PIXEL_4X8, 8, 1, .red = 3, 2, 1, 0},
    [SPATE_FORMAT_RGBA64] = {"RGBA64", SPATE_PIXEL_4X16, 16, 1, .red = 0, 1, 2, 3, .alpha = true},
    [SPATE_FORMAT_NV12] = {"NV12", SPATE_PIXEL_1X8, 8, 2, .yuv = true, .halved_x = true, true},
    [SPATE_FORMAT_I420] = {"I420", SPATE_PIXEL_1X8, 8, 3, .yuv = true, .halved_x = true, true},
    [SPATE_FORMAT_P010] = {"P010", SPATE_PIXEL_1X16, 10, 2, .yuv = true, .halved_x = true, true},
    [SPATE_FORMAT_YUY2] = {"YUY2", SPATE_PIXEL_2X8, 8, 1, .yuv = true, 0, 1, 3, .halved_x = true},
    [SPATE_FORMAT_UYVY] = {"UYVY", SPATE_PIXEL_2X8, 8, 1, .yuv = true, 1, 0, 2, .halved_x = true},
    [SPATE_FORMAT_AYUV] = {"AYUV", SPATE_PIXEL_4X8, 8, 1, .yuv = true, 1, 2, 3, 0, .alpha = true},
    [SPATE_FORMAT_I422] = {"I422", SPATE_PIXEL_1X8, 8, 3, .yuv = true, .halved_x = true},
    [SPATE_FORMAT_I444] = {"I444", SPATE_PIXEL_1X8, 8, 3, .yuv = true},
};

const spate_format_info *spate_format_describe(spate_format format)
{
    return (size_t)format < SPATE_COUNT(formats) && formats[format].name ? &formats[format] : NULL;
}

spate_scale spate_luma_scale(const spate_image *image)
{
    const spate_format_info *format = spate_format_describe(image->format);
    const int shift = 8 * spate_pixel_sample_bytes(format->pixel) - format->depth;
    const int extra_bits = format->depth - 8;
    if (image->range == SPATE_RANGE_LIMITED || (image->range == SPATE_RANGE_DEFAULT && format->yuv))
        return (spate_scale){16 << extra_bits, 219 << extra_bits, shift};
    return (spate_scale){0, (1 << format->depth) - 1, shift};
}

spate_plane spate_image_plane(const spate_image *image, int index)
{
    const spate_format_info *format = spate_format_describe(image->format);
    const int chroma_samples =
        spate_divide_up(image->width, 1 + format->halved_x) * (format->planes == 2 ? 2 : 1);
    const int pixels = spate_stored_pixels(format->pixel, image->width);
    const int samples = index ? chroma_samples : pixels * spate_pixel_samples(format->pixel);
    return (spate_plane){
        .data = image->data[index],
        .stride = image->stride[index],
        .row_bytes = (size_t)samples * (size_t)spate_pixel_sample_bytes(format->pixel),
        .rows = index && format->halved_y ? (image->height + 1) / 2 : image->height,
        .memory = image->memory,
    };
}

spate_matrix spate_image_matrix(const spate_image *image)
{
    if (image->matrix != SPATE_MATRIX_DEFAULT)
        return image->matrix;
    return image->height <= 576 ? SPATE_MATRIX_BT601 : SPATE_MATRIX_BT709;
}

spate_primaries spate_image_primaries(const spate_image *image)
{
    if (image->primaries != SPATE_PRIMARIES_DEFAULT)
        return image->primaries;
    return spate_transfer_is_hdr(image->transfer) ? SPATE_PRIMARIES_BT2020 : SPATE_PRIMARIES_BT709;
}

spate_image spate_image_part(const spate_image *image, int x, int y, int width, int height)
{
    spate_image part = *image;
    part.matrix = spate_image_matrix(image);
    part.width = x, part.height = y;
    for (int i = 0; i < spate_format_describe(image->format)->planes; i++) {
        const spate_plane before = spate_image_plane(&part, i);
        part.data[i] = before.data + before.rows * before.stride + before.row_bytes;
    }
    part.width = width, part.height = height;
    return part;
}

spate_image spate_image_field(const spate_image *frame, int field)
{
    spate_image image = *frame;
    image.height /= 2;
    image.matrix = spate_image_matrix(frame);
    for (int plane = 0; plane < spate_format_describe(frame->format)->planes; plane++) {
        image.data[plane] = (uint8_t *)image.data[plane] + field * image.stride[plane];
        image.stride[plane] *= 2;
    }
    return image;
}
