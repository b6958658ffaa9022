#include "cli/operation/move_nodata.h"

#include <spate/convert.h>

#include "cli/cli.h"
#include "io/pictures/codecs.h"
#include "io/pictures/nodata.h"
#include "ops/run.h"

/* Leaves only the options that an array takes too. Returns the colour for what lies outside. */
static int take_colors(const spate_schema *schema, void *params)
{
    static const char *const formats[] = {"pixel-format", "range",    "matrix",
                                          "primaries",    "transfer", NULL};
    int color = SPATE_NO_COLOR;
    for (const spate_option *option = schema->options; option->name; option++) {
        if (option->type == SPATE_OPTION_COLOR) {
            color = (int)spate_option_get(option, params);
            spate_option_set(option, params, SPATE_NO_COLOR);
        } else if (option->choices && g_strv_contains(formats, option->name)) {
            spate_option_set(option, params, 0);
        }
    }
    return color;
}

static spate_view band_of(const picture *self, int band, double aspect)
{
    const int bytes = picture_sample_bytes(self);
    const spate_array array = {
        bytes == 1 ? SPATE_TYPE_UINT8 : SPATE_TYPE_UINT16,
        self->image.width,
        self->image.height,
        .data = picture_row(self, 0) + (ptrdiff_t)band * bytes,
        .stride = self->image.stride[0],
        .step = picture_channels(self),
    };
    spate_view view = spate_view_of_array(&array, SPATE_ARRAY);
    view.pixel_aspect = aspect;
    return view;
}

static gboolean move_band(const spate_op *op, spate_call call, const picture *from, int from_band,
                          const picture *to, int to_band, GError **error)
{
    call.in[0] = band_of(from, from_band, call.in[0].pixel_aspect);
    call.in[0].notes.nodata = from->nodata.value;
    call.out = band_of(to, to_band, call.out.pixel_aspect);
    spate_error reason;
    return SUCCEEDS(spate_op_run(op, &call, &reason), error);
}

static gboolean init_white(picture *self, spate_format format, const spate_view *like,
                           GError **error)
{
    if (!picture_init(self, format, (guint32)like->width, (guint32)like->height, error))
        return FALSE;
    memset(picture_row(self, 0), G_MAXUINT8, (size_t)self->image.stride[0] * (size_t)like->height);
    return TRUE;
}

/* Each band goes by itself, since GDAL lets one band of a pixel lack data. */
static gboolean move_bands(const spate_op *op, const spate_call *call, const picture *source,
                           picture *moved, GError **error)
{
    const gboolean gains_color = call->out.image.format > SPATE_FORMAT_GRAY16;
    const spate_format format =
        picture_sample_bytes(source) == 2 ? SPATE_FORMAT_RGBA64 : SPATE_FORMAT_RGB;
    gboolean done =
        init_white(moved, gains_color ? format : source->image.format, &call->out, error);
    for (int band = 0; done && band < picture_colors(moved); band++)
        done = move_band(op, *call, source, band % picture_colors(source), moved, band, error);
    return done;
}

static gboolean move_with_alpha(const spate_op *op, spate_call call, const picture *source,
                                picture *moved, GError **error)
{
    g_auto(picture) visible = {0};
    if (!nodata_to_alpha(&visible, source, error) ||
        !init_white(moved, visible.image.format, &call.out, error))
        return FALSE;
    call.in[0].image = visible.image;
    call.out.image = moved->image;
    spate_error reason;
    return SUCCEEDS(spate_op_run(op, &call, &reason), error);
}

static void color_pixel(guint samples[4], int color, const picture *self, const nodata *absent)
{
    const guint white = picture_white(self);
    const guint rgb[] = {color >> 16, color >> 8 & 0xff, color & 0xff};
    const guint grey = (299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000;
    for (int i = 0; i < 3; i++) {
        samples[i] = white / G_MAXUINT8 * (picture_colors(self) == 1 ? grey : rgb[i]);
        if (absent->has_value && samples[i] == absent->value)
            samples[i] = samples[i] == white ? white - 1 : samples[i] + 1;
    }
    samples[3] = white;
}

/* What lies outside the source is what has no data when a picture that is all data is moved. */
static gboolean color_outside(const spate_op *op, const spate_call *call, const picture *moved,
                              int color, const nodata *absent, GError **error)
{
    g_auto(picture) whole = {0};
    g_auto(picture) inside = {0};
    if (!init_white(&whole, SPATE_FORMAT_GRAY8, &call->in[0], error) ||
        !init_white(&inside, SPATE_FORMAT_GRAY8, &call->out, error) ||
        !move_band(op, *call, &whole, 0, &inside, 0, error))
        return FALSE;
    guint samples[4];
    color_pixel(samples, color, moved, absent);
    const size_t channels = (size_t)picture_channels(moved);
    for (guint32 y = 0; y < (guint32)moved->image.height; y++)
        for (size_t x = 0; x < (size_t)moved->image.width; x++)
            for (size_t i = 0; i < channels && !picture_row(&inside, y)[x]; i++)
                sample_set(picture_row(moved, y), x * channels + i, picture_sample_bytes(moved),
                           samples[i]);
    return TRUE;
}

gboolean move_around_nodata(const spate_op *op, const spate_call *call, picture *source,
                            GError **error)
{
    spate_any_params params;
    memcpy(&params, call->params, op->schema->size);
    const int color = take_colors(op->schema, &params);
    spate_call moving = *call;
    moving.params = &params;
    g_auto(picture) moved = {0};
    const gboolean has_alpha = picture_channels(source) == 4 && !source->was_opaque;
    if (!(has_alpha ? move_with_alpha(op, moving, source, &moved, error)
                    : move_bands(op, &moving, source, &moved, error)) ||
        (color != SPATE_NO_COLOR &&
         !color_outside(op, &moving, &moved, color, &source->nodata, error)))
        return FALSE;

    spate_convert_params finish = spate_convert_defaults();
    if (spate_op_traits(op, call->params) & SPATE_REMOVES_ALPHA)
        finish.background = color;
    spate_error reason;
    if (!SUCCEEDS(spate_convert(call->context, &moved.image, &call->out.image, &finish, &reason),
                  error))
        return FALSE;
    picture_take_pixels(source, &moved);
    g_clear_pointer(&source->nodata.mask, g_free);
    return nodata_find(source, error);
}
