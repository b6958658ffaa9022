#include "pixel/color.h"

static spate_channel channel_of(const spate_image *image, int plane, int position, int samples)
{
    const int bytes = spate_pixel_sample_bytes(spate_format_describe(image->format)->pixel);
    return (spate_channel){(uint8_t *)image->data[plane] + (ptrdiff_t)position * bytes,
                           image->stride[plane], samples * bytes};
}

static spate_color_view view_of(const spate_image *image)
{
    const spate_format_info *format = spate_format_describe(image->format);
    const int samples = spate_pixel_samples(format->pixel);
    const float top = (float)((1 << format->depth) - 1);
    spate_color_view view = {
        .format = image->format,
        .pixel = format->pixel,
        .width = image->width,
        .height = image->height,
        .sample_bytes = spate_pixel_sample_bytes(format->pixel),
        .shift = spate_luma_scale(image).shift,
        .halved_x = format->halved_x,
        .halved_y = format->halved_y,
        .alignment = 16,
        .has_alpha = format->alpha,
        .is_rgb = samples >= 3 && !format->yuv,
        .is_cosited = format->halved_x && image->chroma_site != SPATE_CHROMA_SITE_CENTER,
        .top = top,
        .per_alpha = 1 / top,
    };

    for (int i = 0; i < format->planes; i++)
        view.alignment =
            spate_min(view.alignment, spate_row_alignment(image->data[i], image->stride[i]));

    view.channels[0] = channel_of(image, 0, format->red, samples);
    for (int i = 1; i <= 2; i++)
        view.channels[i] = format->planes == 3 ? channel_of(image, i, 0, 1)
                           : format->planes == 2
                               ? channel_of(image, 1, i - 1, 2)
                               : channel_of(image, 0, i == 1 ? format->green : format->blue,
                                            samples << view.halved_x);
    if (samples == 4)
        view.channels[3] = channel_of(image, 0, format->extra, samples);
    const int positions[] = {format->red, format->green, format->blue, format->extra};
    for (int i = 0; i < 4; i++)
        view.positions[i] = positions[i] * view.sample_bytes;
    return view;
}

static spate_rgb luma_weights(const spate_image *image)
{
    const spate_matrix matrix = spate_image_matrix(image);
    return matrix == SPATE_MATRIX_BT601   ? rgb_of(0.299f, 0.587f, 0.114f)
           : matrix == SPATE_MATRIX_BT709 ? rgb_of(0.2126f, 0.7152f, 0.0722f)
                                          : rgb_of(0.2627f, 0.6780f, 0.0593f);
}

/* The levels from the lowest chroma to the highest, and the neutral one. */
static float chroma_span(spate_scale scale)
{
    return scale.black ? (float)scale.black * 14 : (float)scale.span;
}

static float neutral(const spate_color_view *view)
{
    return (view->top + 1) / 2;
}

spate_color_view spate_color_reader(const spate_image *image)
{
    if (!image->data[0])
        return (spate_color_view){0};
    spate_color_view view = view_of(image);
    const spate_scale scale = spate_luma_scale(image);
    const float unit = (float)(1 << scale.shift), y = 1 / ((float)scale.span * unit);
    view.offset = rgb_scale(rgb_of(y, y, y), -(float)scale.black * unit);
    view.before = view.is_cosited ? 0 : 0.25f;
    view.after = view.is_cosited ? 0.5f : 0.25f;
    view.far = 0.25f;

    if (spate_format_describe(image->format)->yuv) {
        const spate_rgb k = luma_weights(image);
        const float c = 2 / (chroma_span(scale) * unit), u = c * (1 - k.b), v = c * (1 - k.r);
        view.matrix[0] = rgb_of(y, 0, v);
        view.matrix[1] = rgb_of(y, -u * k.b / k.g, -v * k.r / k.g);
        view.matrix[2] = rgb_of(y, u, 0);
        view.neutral = neutral(&view) * unit;
    } else {
        view.matrix[0].r = view.matrix[1].g = view.matrix[2].b = y;
    }
    return view;
}

spate_color_view spate_color_writer(const spate_image *image)
{
    spate_color_view view = view_of(image);
    const spate_format_info *format = spate_format_describe(image->format);
    const spate_scale scale = spate_luma_scale(image);
    const spate_rgb k = luma_weights(image), luma = rgb_scale(k, (float)scale.span);
    view.offset = rgb_scale(rgb_of(1, 1, 1), (float)scale.black);
    view.before = view.is_cosited ? 0.125f : 0;
    view.after = 0.25f - view.before;

    if (format->yuv) {
        const float c = chroma_span(scale) / 2;
        view.matrix[0] = luma;
        view.matrix[1] = rgb_scale(rgb_add(rgb_of(0, 0, 1), -1, k), c / (1 - k.b));
        view.matrix[2] = rgb_scale(rgb_add(rgb_of(1, 0, 0), -1, k), c / (1 - k.r));
        view.offset.g = view.offset.b = neutral(&view);
    } else if (!view.is_rgb) {
        view.matrix[0] = view.matrix[1] = view.matrix[2] = luma;
    } else {
        view.matrix[0].r = view.matrix[1].g = view.matrix[2].b = (float)scale.span;
    }
    return view;
}
