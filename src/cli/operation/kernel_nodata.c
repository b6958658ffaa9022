#include "cli/operation/kernel_nodata.h"

#include "cli/cli.h"
#include "io/pictures/nodata.h"
#include "ops/kernel/options.h"
#include "ops/kernel/samples.h"
#include "ops/run.h"
#include "pixel/array.h"
#include "pixel/color.h"

/* A pixel as RGBA from 0 to 1. A mask hides its colours, and the nodata value only the one band. */
static void read_pixel(float *values, const picture *source, int x, int y)
{
    const int channels = picture_channels(source), bytes = picture_sample_bytes(source);
    const nodata *none = &source->nodata;
    const gboolean is_masked = none->mask && none->mask[(ptrdiff_t)y * source->image.width + x];
    const float per_level = 1 / (float)picture_white(source);
    for (int i = 0; i < 4; i++) {
        const guint sample =
            sample_get(picture_row(source, (guint32)y),
                       (size_t)x * (size_t)channels + (size_t)(i % channels), bytes);
        const gboolean is_absent = is_masked || (none->has_value && sample == none->value);
        values[i] = i < 3 && is_absent       ? NAN
                    : i == 3 && channels < 4 ? 1
                                             : (float)sample * per_level;
    }
}

static void fill_input(const spate_array *in, int channels, const picture *source)
{
    for (int y = 0; y < source->image.height; y++) {
        float *to = spate_array_row(in, y);
        for (int x = 0; x < source->image.width; x++, to += channels) {
            float pixel[4];
            read_pixel(pixel, source, x, y);
            if (channels == 1 && picture_channels(source) > 1)
                pixel[0] = spate_samples_luma(rgb_of(pixel[0], pixel[1], pixel[2]));
            memcpy(to, pixel, sizeof(*pixel) * (size_t)channels);
        }
    }
}

/* Stores a pixel, and says whether it has no data. A band that had none keeps that by itself. */
static gboolean take_pixel(const picture *result, const spate_array *out, int channels,
                           const picture *source, int x, int y)
{
    const int count = picture_channels(result);
    const float per_level = out->type == SPATE_TYPE_UINT8 ? 1.0f / 255 : 1;
    float before[4];
    read_pixel(before, source, x, y);
    const gboolean lacked_band = isnan(before[0] + before[1] + before[2]);
    gboolean is_absent =
        lacked_band && (channels == 1 || (out->type == SPATE_TYPE_UINT8 && before[3] > 0));
    for (int i = 0; i < count; i++) {
        const gboolean keeps_alpha = i == 3 && (channels < 4 || (lacked_band && before[3] == 0));
        const float value =
            keeps_alpha
                ? (channels == 1 ? 1 : before[3])
                : (float)spate_array_at(out, x * channels + MIN(i, channels - 1), y) * per_level;
        is_absent |= isnan(value) && !isnan(before[i]) && !(i == 3 && lacked_band);
        sample_set(
            picture_row(result, (guint32)y), (size_t)x * (size_t)count + (size_t)i,
            picture_sample_bytes(result),
            (guint)spate_color_quantize(spate_saturate(value), (float)picture_white(result), 0));
    }
    return is_absent;
}

static gboolean take_output(const picture *result, const spate_array *out, int channels,
                            picture *source, GError **error)
{
    const int width = source->image.width, height = source->image.height;
    g_auto(picture) undefined = {.image.format = SPATE_FORMAT_GRAY8};
    guint8 *mask = undefined.nodata.mask = g_try_malloc_n((gsize)width, (gsize)height);
    if (!mask)
        return FAIL(error, "out of memory for the nodata mask");
    gboolean has_any = FALSE;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++, mask++)
            has_any |= *mask = take_pixel(result, out, channels, source, x, y) ? G_MAXUINT8 : 0;
    return !has_any || nodata_join(source, &undefined, error);
}

gboolean run_kernel_around_nodata(const spate_op *op, const spate_call *call, picture *source,
                                  const picture *result, GError **error)
{
    spate_kernel_params params = *(const spate_kernel_params *)call->params;
    const spate_kernel_ends ends = spate_private_kernel_ends(params.kernel);
    const int width = source->image.width, height = source->image.height;
    spate_error reason;
    if (!SUCCEEDS(op->check(&call->in[0], &params, &reason), error))
        return FALSE;
    const gsize pixels = (gsize)width * (gsize)height;
    g_autofree float *from = g_try_new(float, pixels *(gsize)ends.in_channels);
    g_autofree float *to = g_try_new(float, pixels *(gsize)ends.out_channels);
    if (!from || !to)
        return FAIL(error, "out of memory for %dx%d pixels as floats", width, height);
    const spate_array in =
        spate_array_tight(SPATE_TYPE_FLOAT32, width * ends.in_channels, height, from);
    const spate_array out = spate_array_tight(ends.out_type, width * ends.out_channels, height, to);
    fill_input(&in, ends.in_channels, source);

    params.is_interleaved = true;
    spate_op resizing = *op; /* since a row's length follows its channels */
    resizing.shape = spate_private_kernel_op(NULL)->shape;
    spate_call on_arrays = *call;
    on_arrays.params = &params;
    on_arrays.in[0] = spate_view_of_array(&in, SPATE_ARRAY);
    on_arrays.out = spate_view_of_array(&out, SPATE_ARRAY);
    return SUCCEEDS(spate_op_run(&resizing, &on_arrays, &reason), error) &&
           take_output(result, &out, ends.out_channels, source, error);
}
