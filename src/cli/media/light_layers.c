#include "cli/media/light_layers.h"

#include <spate/convert.h>

#include "cli/media/picture_task.h"
#include "io/pictures/color/highlights.h"
#include "ops/composite/options.h"

static gboolean read_layer(light_picture *layer, task *job, GBytes *profile, const char *path,
                           const picture *still, GError **error)
{
    g_auto(picture) unmapped = {0};
    g_auto(picture) converted = {0};
    if (still->linear && !picture_read_unmapped(&unmapped, path, error))
        return FALSE;
    const picture *own = still->linear ? &unmapped : still;
    task_warn_of_still(job, path, own);
    const picture *fitted = picture_in_profile(own, profile, 2, &converted, error);
    if (fitted && fitted != own && highlights_exist(own))
        return FAIL(error, "it is brighter than white, so it must have the primaries of IN");
    return fitted && light_from_picture(layer, fitted, error);
}

static gboolean scale_layer(light_picture *layer, task *job, spate_window place,
                            spate_filter filter, GError **error)
{
    if (place.width == layer->width && place.height == layer->height)
        return TRUE;
    const spate_op *const *op = spate_private_ops();
    while (!g_str_equal((*op)->name, "convert"))
        op++;
    spate_convert_params params = spate_convert_defaults();
    params.size = (spate_size){place.width, place.height};
    params.filter = light_filter(job, layer, filter);
    g_auto(light_picture) unscaled = *layer;
    return light_init(layer, place.width, place.height, error) &&
           light_run(job, *op, &params, &unscaled, layer, LIGHT_PLANES, error);
}

static void blend_pixel(const light_picture *canvas, size_t to, const light_picture *layer,
                        size_t from, const spate_layer *options)
{
    const float alpha = light_share(layer->planes[LIGHT_ALPHA][from], options->alpha);
    const float below = canvas->planes[LIGHT_ALPHA][to];
    const float kept = options->blend == SPATE_OPERATOR_SOURCE ? 0 : 1 - alpha;
    const float over = alpha + light_share(below, kept);
    const float gain =
        options->blend == SPATE_OPERATOR_ADD && over > 0 ? fminf(alpha + below, 1) / over : 1;
    for (int c = 0; c < LIGHT_PLANES; c++)
        canvas->planes[c][to] = gain * (light_share(canvas->planes[c][to], kept) +
                                        light_share(layer->planes[c][from], options->alpha));
}

gboolean light_draw_layer(task *job, const light_picture *canvas, GBytes *profile, const char *path,
                          const picture *still, const spate_layer *options, spate_filter filter,
                          GError **error)
{
    const spate_window place = spate_layer_place(options, still->image.width, still->image.height);
    g_auto(light_picture) layer = {0};
    if (!read_layer(&layer, job, profile, path, still, error) ||
        !scale_layer(&layer, job, place, filter, error)) {
        g_prefix_error(error, "%s: ", path);
        return FALSE;
    }
    for (int y = MAX(place.y, 0); y < MIN(place.y + place.height, canvas->height); y++)
        for (int x = MAX(place.x, 0); x < MIN(place.x + place.width, canvas->width); x++)
            blend_pixel(canvas, (size_t)y * canvas->width + x, &layer,
                        (size_t)(y - place.y) * place.width + (x - place.x), options);
    return TRUE;
}
