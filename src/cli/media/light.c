#include "cli/media/light.h"

#include "cli/media/picture_task.h"
#include "io/pictures/color/color.h"
#include "io/pictures/color/linear.h"
#include "ops/run.h"

#define HALF_MAX 65504.0f

gboolean light_init(light_picture *self, int width, int height, GError **error)
{
    *self = (light_picture){width, height};
    const size_t pixels = light_pixels(self);
    if (pixels > SPATE_MAX_PIXELS)
        return FAIL(error, "%dx%d is past the limit of %d pixels", width, height, SPATE_MAX_PIXELS);
    float *memory = g_try_new0(float, pixels *LIGHT_PLANES);
    if (!memory)
        return FAIL(error, "out of memory for %dx%d pixels", width, height);
    for (size_t c = 0; c < LIGHT_PLANES; c++)
        self->planes[c] = memory + c * pixels;
    return TRUE;
}

void light_clear(light_picture *self)
{
    g_free(self->planes[0]);
    *self = (light_picture){0};
}

static void read_row(const picture *source, guint32 y, const float *curve, float *rgba)
{
    const guint8 *row = picture_row(source, y);
    const int bytes = picture_sample_bytes(source);
    const size_t channels = (size_t)picture_channels(source);
    const float white = (float)picture_white(source);
    for (size_t x = 0; x < (size_t)source->image.width; x++, rgba += 4) {
        rgba[3] = channels == 4 ? (float)sample_get(row, 4 * x + 3, bytes) / white : 1;
        for (size_t c = 0; c < 3; c++)
            rgba[c] = rgba[3] * curve[sample_get(row, x * channels + c % channels, bytes)];
    }
}

gboolean light_from_picture(light_picture *self, const picture *source, GError **error)
{
    if (!light_init(self, source->image.width, source->image.height, error))
        return FALSE;
    const guint white = picture_white(source);
    const size_t width = (size_t)self->width;
    g_autofree float *curve = g_new(float, white + 1), *rgba = g_new0(float, 4 * width);
    for (guint level = 0; level <= white; level++)
        curve[level] = linear_from_sample((guint16)(level * (G_MAXUINT16 / white)));

    guint next = 0;
    for (guint32 y = 0; y < (guint32)self->height; y++) {
        read_row(source, y, curve, rgba);
        if (source->linear)
            linear_unclip_row(source, y, rgba, &next);
        /* An infinity would make NaN of its neighbours. */
        for (size_t i = 0; i < 4 * width; i++)
            self->planes[i % 4][y * width + i / 4] =
                isinf(rgba[i]) ? copysignf(HALF_MAX, rgba[i]) : rgba[i];
    }
    return TRUE;
}

float light_of_color(int color, int channel)
{
    return linear_from_sample((guint16)((color >> (16 - 8 * channel) & 0xff) * 257));
}

void light_flatten(const light_picture *self, int color)
{
    for (int c = 0; c < LIGHT_PLANES; c++) {
        const float behind = c == LIGHT_ALPHA ? 1 : light_of_color(color, c);
        for (size_t i = 0; i < light_pixels(self); i++)
            self->planes[c][i] += behind * (1 - self->planes[LIGHT_ALPHA][i]);
    }
}

spate_filter light_filter(const task *job, const light_picture *self, spate_filter filter)
{
    if (g_hash_table_contains(job->options->given, "--filter"))
        return filter;
    for (int c = 0; c < LIGHT_ALPHA; c++)
        for (size_t i = 0; i < light_pixels(self); i++)
            if (self->planes[c][i] > 1)
                return SPATE_FILTER_LINEAR;
    return filter;
}

static spate_view view_of_plane(const light_picture *self, int plane)
{
    const spate_array array =
        spate_array_tight(SPATE_TYPE_FLOAT32, self->width, self->height, self->planes[plane]);
    spate_view view = spate_view_of_array(&array, SPATE_ARRAY);
    view.pixel_aspect = self->pixel_aspect;
    return view;
}

static gboolean run_plane(task *job, const spate_op *op, const void *params,
                          const light_picture *from, const light_picture *to, int plane,
                          GError **error)
{
    const spate_call call = {task_context(job, error), .params = params,
                             .in = {view_of_plane(from, plane)}, .out = view_of_plane(to, plane)};
    spate_error reason;
    return call.context && SUCCEEDS(spate_op_run(op, &call, &reason), error);
}

/* Padding comes back as NaN, just as the source's own NaN does. Black shows which is which. */
static gboolean clear_padding(task *job, const spate_op *op, const void *params,
                              const light_picture *from, const light_picture *to, int planes,
                              GError **error)
{
    gboolean has_nan = FALSE;
    for (size_t i = 0; i < (size_t)planes * light_pixels(to); i++)
        has_nan |= isnan(to->planes[0][i]) != 0;
    if (!has_nan || !op->shape)
        return TRUE;
    g_auto(light_picture) black = {0};
    g_auto(light_picture) moved = {0};
    if (!light_init(&black, from->width, from->height, error) ||
        !light_init(&moved, to->width, to->height, error))
        return FALSE;
    black.pixel_aspect = from->pixel_aspect, moved.pixel_aspect = to->pixel_aspect;
    if (!run_plane(job, op, params, &black, &moved, 0, error))
        return FALSE;
    for (size_t i = 0; i < light_pixels(to); i++)
        for (int c = 0; c < planes && isnan(moved.planes[0][i]); c++)
            to->planes[c][i] = 0;
    return TRUE;
}

gboolean light_run(task *job, const spate_op *op, const void *params, const light_picture *from,
                   const light_picture *to, int planes, GError **error)
{
    for (int c = 0; c < planes; c++) {
        if (!run_plane(job, op, params, from, to, c, error))
            return FALSE;
        /* A filter's ringing stops at black, or at the source's own negative light. */
        float least = 0;
        for (size_t i = 0; i < light_pixels(from); i++)
            least = fminf(least, from->planes[c][i]);
        for (float *at = to->planes[c]; at < to->planes[c] + light_pixels(to); at++)
            *at = *at < least ? least : *at;
    }
    /* Where alpha rings past 1, so does the light that it multiplies. */
    for (size_t i = 0; i < light_pixels(to); i++)
        for (int c = 0; c < planes && to->planes[LIGHT_ALPHA][i] > 1; c++)
            to->planes[c][i] /= to->planes[LIGHT_ALPHA][i];
    return clear_padding(job, op, params, from, to, planes, error);
}

static gboolean is_grey(const light_picture *self)
{
    for (int c = 1; c < LIGHT_ALPHA; c++)
        for (size_t i = 0; i < light_pixels(self); i++)
            if (self->planes[0][i] != self->planes[c][i] &&
                !(isnan(self->planes[0][i]) && isnan(self->planes[c][i])))
                return FALSE;
    return TRUE;
}

gboolean light_write(task *job, const light_picture *self, picture *source, GError **error)
{
    g_auto(picture) result = {0};
    if (!picture_init(&result, SPATE_FORMAT_RGBA64, (guint32)self->width, (guint32)self->height,
                      error))
        return FALSE;
    picture_inherit(&result, source);
    result.was_grey = result.was_grey && is_grey(self);
    if (!result.linear)
        result.linear = linear_light_new(&srgb_primaries);
    g_array_set_size(result.linear->clipped, 0);

    const float most = result.linear->half ? HALF_MAX : INFINITY;
    const size_t width = (size_t)self->width;
    g_autofree float *rgba = g_new(float, 4 * width);
    for (guint32 y = 0; y < (guint32)self->height; y++) {
        for (size_t i = 0; i < 4 * width; i++)
            rgba[i] = MIN(most, self->planes[i % 4][y * width + i / 4]);
        linear_set_row(&result, y, rgba);
    }
    return task_write_picture(job, &result, error);
}
