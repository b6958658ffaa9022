/* The index in colour, above a legend. */
#include <cairo.h>

#include "cli/commands/ndvi/ndvi.h"
#include "io/pictures/picture.h"
#include "io/plot_ticks.h"
#include "ops/colormap/options.h"

enum {
    /* The legend's sizes, scaled so that LEGEND_WIDTH is the picture's width. */
    LEGEND_WIDTH = 640,
    LEGEND_HEIGHT = 76,
    MARGIN = 24,
    BAR_TOP = 32,
    BAR_HEIGHT = 16,
    BAR_WIDTH = 500,
    NO_DATA_GREY = 0xb4,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_t, cairo_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_surface_t, cairo_surface_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_context, spate_context_destroy)

static void draw_text(cairo_t *pen, double x, double y, gboolean centred, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(pen, text, &extents);
    cairo_set_source_rgb(pen, 0.1, 0.1, 0.1);
    cairo_move_to(pen, centred ? x - extents.x_advance / 2 : x, y);
    cairo_show_text(pen, text);
}

static void fill(cairo_t *pen, const uint8_t *rgb, double x, double width)
{
    cairo_set_source_rgb(pen, rgb[0] / 255.0, rgb[1] / 255.0, rgb[2] / 255.0);
    cairo_rectangle(pen, x, BAR_TOP, width, BAR_HEIGHT);
    cairo_fill(pen);
}

static void draw_legend(cairo_t *pen, const spate_palette *palette, const char *title)
{
    const double entry_width = (double)BAR_WIDTH / SPATE_PALETTE_SIZE;
    cairo_set_antialias(pen, CAIRO_ANTIALIAS_NONE);
    for (int i = 0; i < SPATE_PALETTE_SIZE; i++)
        fill(pen, palette->rgba[i], MARGIN + i * entry_width, BAR_WIDTH - i * entry_width);
    const double swatch = LEGEND_WIDTH - MARGIN - 48;
    fill(pen, (uint8_t[]){NO_DATA_GREY, NO_DATA_GREY, NO_DATA_GREY}, swatch, 48);
    cairo_set_antialias(pen, CAIRO_ANTIALIAS_GRAY);

    cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(pen, 13);
    draw_text(pen, MARGIN, BAR_TOP - 10, FALSE, title);
    cairo_set_font_size(pen, 11);
    const double baseline = BAR_TOP + BAR_HEIGHT + 17;
    draw_text(pen, swatch + 24, baseline, TRUE, "no data");

    const double span = (double)palette->high - palette->low, step = spate_tick_step(span);
    const double first = ceil(palette->low / step - 1e-4);
    for (int i = 0; (first + i - 1e-4) * step <= palette->high; i++) {
        const double value = (first + i) * step,
                     x = MARGIN + BAR_WIDTH * (value - palette->low) / span;
        char label[32];
        g_snprintf(label, sizeof(label), "%g", value);
        draw_text(pen, x, baseline, TRUE, label);
        cairo_rectangle(pen, x - 0.5, BAR_TOP + BAR_HEIGHT, 1, 4);
        cairo_fill(pen);
    }
}

static spate_status paint_legend(const picture *page, int top, const spate_palette *palette,
                                 const char *title, spate_error *error)
{
    const int width = page->image.width, height = page->image.height - top;
    g_autoptr(cairo_surface_t) surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    g_autoptr(cairo_t) pen = cairo_create(surface);
    cairo_set_source_rgb(pen, 1, 1, 1);
    cairo_paint(pen);
    cairo_scale(pen, (double)width / LEGEND_WIDTH, (double)width / LEGEND_WIDTH);
    draw_legend(pen, palette, title);
    cairo_surface_flush(surface);
    if (cairo_status(pen) != CAIRO_STATUS_SUCCESS)
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot draw the legend: %s",
                          cairo_status_to_string(cairo_status(pen)));

    for (ptrdiff_t y = 0; y < height; y++) {
        const guint8 *bgrx =
            cairo_image_surface_get_data(surface) + y * cairo_image_surface_get_stride(surface);
        guint8 *rgb = picture_row(page, (guint32)(top + y));
        for (int i = 0; i < 3 * width; i++)
            rgb[i] = bgrx[i / 3 * 4 + 2 - i % 3];
    }
    return SPATE_OK;
}

/* Draws the scene in the middle of the page, enlarged `zoom` times. */
static void paint_scene(const picture *page, const picture *colored, int zoom)
{
    const int width = zoom * colored->image.width, left = (page->image.width - width) / 2;
    for (int y = 0; y < zoom * colored->image.height; y++) {
        guint8 *rgb = memset(picture_row(page, (guint32)y), 255, 3 * (size_t)page->image.width);
        for (ptrdiff_t x = 0; x < width; x++) {
            const guint8 *rgba = picture_row(colored, (guint32)(y / zoom)) + x / zoom * 4;
            for (int channel = 0; channel < 3; channel++)
                rgb[3 * (left + x) + channel] = rgba[3] ? rgba[channel] : NO_DATA_GREY;
        }
    }
}

/* Takes the palette's ends from the outliers if they lie outside the histogram, as EVI's may, or
 * within a few of its bins. */
static void stretch_past_histogram(spate_colormap_params *params,
                                   const spate_statistics *statistics,
                                   const spate_outliers *outliers)
{
    if (params->contrast != SPATE_CONTRAST_STRETCH || statistics->valid == 0)
        return;
    const double low = spate_outliers_percentile(outliers, statistics, params->low_percentile),
                 high = spate_outliers_percentile(outliers, statistics, params->high_percentile);
    const double bins = (high - low) / (statistics->high - statistics->low) * SPATE_STATISTICS_BINS;
    if (low >= high || (low >= statistics->low && high <= statistics->high && bins > 64))
        return;
    params->contrast = SPATE_CONTRAST_FIXED;
    params->min = low;
    params->max = high;
}

static spate_status color(const picture *colored, spate_palette *palette, const spate_array *values,
                          const spate_statistics *statistics, const spate_outliers *outliers,
                          const ndvi_request *request, spate_error *error)
{
    const spate_index_info *index = &request->index;
    spate_colormap_params params = request->colormap;
    spate_colormap_suggest(&params, index->colors, index->min, index->max);
    stretch_past_histogram(&params, statistics, outliers);
    SPATE_TRY(spate_palette_make(palette, &params, statistics, error));

    spate_context_params settings = spate_context_defaults();
    settings.backend = SPATE_BACKEND_CPU;
    settings.threads = 1;
    g_autoptr(spate_context) context = NULL;
    SPATE_TRY(spate_context_create(&context, &settings, error));
    return spate_colormap(context, values, &colored->image, palette, error);
}

spate_status preview_begin(spate_overview *overview, const spate_scene_info *scene, int max_size,
                           spate_error *error)
{
    *overview = spate_overview_of(scene->width, scene->height, max_size);
    spate_array *means = &overview->means;
    if (!(means->data = g_try_malloc0_n(2 * (gsize)means->height, (gsize)means->stride)))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a picture of %dx%d",
                          means->width, means->height);
    overview->counts = spate_array_row(means, means->height);
    overview->nodata = NAN;
    return SPATE_OK;
}

void preview_add(const spate_overview *overview, const spate_array *values, spate_window window)
{
    spate_overview part = *overview;
    part.window = *values;
    part.x = window.x, part.y = window.y;
    const int columns = spate_overview_reach(overview, window.x, window.width);
    for (int row = 0; row < spate_overview_reach(overview, window.y, window.height); row++)
        for (int column = 0; column < columns; column++)
            spate_overview_add_cell(&part, column, row);
}

spate_status preview_write(const spate_overview *overview, const spate_statistics *statistics,
                           const spate_outliers *outliers, const ndvi_request *request,
                           const char *path, spate_error *error)
{
    const spate_array *values = &overview->means;
    for (int row = 0; row < values->height; row++)
        for (int column = 0; column < values->width; column++)
            spate_overview_finish_cell(overview, column, row);

    const int zoom = MAX(
        MIN(2 * LEGEND_WIDTH, request->colormap.max_size) / MAX(values->width, values->height), 1);
    const int width = MAX(zoom * values->width, LEGEND_WIDTH), top = zoom * values->height;
    g_auto(picture) colored = {0};
    g_auto(picture) page = {0};
    g_autoptr(GError) failure = NULL;
    if (!picture_init(&colored, SPATE_FORMAT_RGBA, (guint32)values->width, (guint32)values->height,
                      &failure) ||
        !picture_init(&page, SPATE_FORMAT_RGB, (guint32)width,
                      (guint32)(top + width * LEGEND_HEIGHT / LEGEND_WIDTH), &failure))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "the preview: %s", failure->message);

    g_autofree spate_palette *palette = g_new(spate_palette, 1);
    SPATE_TRY(color(&colored, palette, values, statistics, outliers, request, error));
    paint_scene(&page, &colored, zoom);
    g_autofree char *name = g_ascii_strup(request->index.name, -1);
    g_autofree char *title = statistics->valid ? g_strdup_printf("%s, mean %.3f", name,
                                                                 spate_statistics_mean(statistics))
                                               : g_strdup(name);
    SPATE_TRY(paint_legend(&page, top, palette, title, error));
    if (!picture_write(&page, path, FILE_PNG, NULL, &failure))
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "the preview: %s", failure->message);
    return SPATE_OK;
}
