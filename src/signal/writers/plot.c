/* The spectrum above a waterfall. Lines are merged in pairs whenever the waterfall is full. */
#include <cairo.h>
#include <spate/colormap.h>

#include "io/plot_ticks.h"
#include "pixel/statistics.h"
#include "signal/writers/columns.h"
#include "signal/writers/file.h"

enum {
    COLUMNS = 1024,
    LINES = 512,
    LEFT = 84,
    TOP = 20,
    CURVE_HEIGHT = 240,
    FALL_TOP = TOP + CURVE_HEIGHT + 16,
    BAR_LEFT = LEFT + COLUMNS + 14,
    WIDTH = BAR_LEFT + 90,
    HEIGHT = FALL_TOP + LINES + 56,
    LOST_COLOR = 0xb4b4b4,
    FLAGGED_COLOR = 0xff2020,
};

typedef struct plot {
    int shift; /* a line holds 2 to this power of spectra */
    float sums[LINES][COLUMNS], flagged[LINES][COLUMNS], weights[LINES][COLUMNS];
    double seconds; /* of whole segments */
    float curve[COLUMNS];
    uint32_t pixels[LINES][COLUMNS];
    spate_statistics statistics;
    spate_palette palette;
    double totals[];
} plot;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_t, cairo_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_surface_t, cairo_surface_destroy)

static void halve(float lines[LINES][COLUMNS])
{
    for (ptrdiff_t line = 0; line < LINES; line++)
        for (int x = 0; x < COLUMNS; x++)
            lines[line][x] = line < LINES / 2 ? lines[2 * line][x] + lines[2 * line + 1][x] : 0;
}

/* Whether a column lies within the same wide bin as the one before it. */
static bool repeats(const spate_columns_plan *plan, int x)
{
    const int bin = (int)(x * plan->bins_per_column);
    return x > 0 && plan->per_bin > 1 && plan->axis.coarse == 1 &&
           spate_bin_covers(plan, 0, bin, x - 1) && spate_bin_covers(plan, 0, bin, x);
}

static spate_status add(spate_spectrum_file *self, const spate_spectrum *spectrum,
                        spate_error *error)
{
    SPATE_TRY(spate_spectrum_file_reserve(
        self, sizeof(plot) + sizeof(double) * spate_totals_count(spectrum), error));
    plot *state = self->state;
    if (self->count >> state->shift == LINES) {
        halve(state->sums);
        halve(state->flagged);
        halve(state->weights);
        state->shift++;
    }
    const double seconds = spectrum->duration * (double)spate_most_whole_segments(spectrum) /
                           (double)spectrum->segments;
    if (seconds == 0)
        return SPATE_OK;
    state->seconds += seconds;
    spate_totals_add(state->totals, spectrum);
    const spate_columns_plan plan = spate_columns_plan_for(spectrum, &self->axis, COLUMNS, seconds);
    const int64_t line = self->count >> state->shift;
    spate_column column = {0};
    for (int x = 0; x < COLUMNS; x++) {
        if (!repeats(&plan, x))
            column = spate_column_at(&plan, x);
        if (isnan(column.power))
            continue;
        state->sums[line][x] += column.power;
        state->flagged[line][x] += column.flagged;
        state->weights[line][x]++;
    }
    return SPATE_OK;
}

/* `across` is the share of the text that lies before the point. */
static void label(cairo_t *pen, double x, double y, double across, double angle, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(pen, text, &extents);
    cairo_save(pen);
    cairo_translate(pen, x, y);
    cairo_rotate(pen, angle);
    cairo_move_to(pen, -across * extents.x_advance, 4);
    cairo_show_text(pen, text);
    cairo_restore(pen);
}

/* From `low` at x, y to `high` dx, dy further on. Labels go to the `side`: -1 is left, 1 right or
 * below. */
typedef struct ruler {
    double x, y, dx, dy, low, high;
    int side;
    const char *title;
} ruler;

static void draw_ruler(cairo_t *pen, ruler axis)
{
    const double span = axis.high - axis.low, step = spate_tick_step(span),
                 first = ceil(axis.low / step);
    for (int i = 0; i < 20 && (first + i) * step <= axis.high; i++) {
        const double value = (first + i) * step, share = (value - axis.low) / span;
        const double x = axis.x + share * axis.dx, y = axis.y + share * axis.dy;
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(text, sizeof(text), "%.11g", value + 0.0);
        cairo_move_to(pen, x, y);
        cairo_rel_line_to(pen, axis.dx ? 0 : 5 * axis.side, axis.dx ? 5 : 0);
        cairo_stroke(pen);
        label(pen, x + (axis.dx ? 0 : 8 * axis.side), y + (axis.dx ? 16 : 0),
              axis.dx ? 0.5 : axis.side < 0, 0, text);
    }
    if (axis.dx)
        label(pen, axis.x + axis.dx / 2, axis.y + 38, 0.5, 0, axis.title);
    else
        label(pen, axis.x + (axis.side < 0 ? -70 : 56), axis.y + axis.dy / 2, 0.5, -G_PI / 2,
              axis.title);
}

/* The mean over time comes first, so that a column sees the same bins as a CSV has. */
static spate_status find_curve(const spate_spectrum_file *self, plot *state, spate_error *error)
{
    spate_spectrum whole = self->first;
    const ptrdiff_t bins = whole.bins;
    g_autofree float *power = g_try_new(float, (gsize)(whole.rows * bins));
    if (!power)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a plot");
    for (int row = 0; row < whole.rows; row++)
        for (ptrdiff_t i = row * bins; i < (row + 1) * bins; i++)
            power[i] = (float)spate_total_power(state->totals, &whole, row, i);
    whole.power = power;
    whole.flags = NULL;
    const spate_columns_plan plan =
        spate_columns_plan_for(&whole, &self->axis, COLUMNS, state->seconds);
    for (int x = 0; x < COLUMNS; x++)
        state->curve[x] = spate_column_at(&plan, x).power;
    return SPATE_OK;
}

static void draw_curve(cairo_t *pen, const plot *state, const char *unit)
{
    double decibels[COLUMNS], low = INFINITY, high = -INFINITY;
    for (int x = 0; x < COLUMNS; x++) {
        decibels[x] = 10 * log10f(state->curve[x]);
        low = isfinite(decibels[x]) ? fmin(low, decibels[x]) : low;
        high = isfinite(decibels[x]) ? fmax(high, decibels[x]) : high;
    }
    high = isfinite(high) ? high + 2 : 0;
    low = fmax(fmin(low - 2, high - 4), high - 160);
    draw_ruler(pen, (ruler){LEFT, TOP + CURVE_HEIGHT, 0, -CURVE_HEIGHT, low, high, -1, unit});
    cairo_rectangle(pen, LEFT - 0.5, TOP - 0.5, COLUMNS + 1, CURVE_HEIGHT + 1);
    cairo_stroke(pen);
    cairo_save(pen);
    cairo_set_source_rgb(pen, 0.12, 0.32, 0.62);
    for (int x = 0; x < COLUMNS; x++)
        if (decibels[x] <= high)
            cairo_line_to(pen, LEFT + x + 0.5,
                          TOP + CURVE_HEIGHT * (high - fmax(decibels[x], low)) / (high - low));
        else
            cairo_new_sub_path(pen);
    cairo_stroke(pen);
    cairo_restore(pen);
}

static uint32_t pixel_of(const spate_palette *palette, float decibels)
{
    const float per_unit = SPATE_PALETTE_SIZE / (palette->high - palette->low);
    const uint8_t *rgba =
        palette->rgba[spate_step_of(decibels, palette->low, per_unit, SPATE_PALETTE_SIZE)];
    return isnan(decibels) ? LOST_COLOR : (uint32_t)(rgba[0] << 16 | rgba[1] << 8 | rgba[2]);
}

static uint32_t mark_flagged(uint32_t pixel, float share)
{
    uint32_t marked = 0;
    for (int shift = 0; shift < 24; shift += 8)
        marked |= (uint32_t)lrintf((1 - share) * (float)(pixel >> shift & 0xff) +
                                   share * (float)(FLAGGED_COLOR >> shift & 0xff))
                  << shift;
    return marked;
}

static void draw_key(cairo_t *pen, bool has_kurtosis)
{
    const double y = FALL_TOP + LINES + 38;
    label(pen, LEFT + 18, y, 0, 0,
          has_kurtosis ? "Flagged by kurtosis" : "Kurtosis flags nothing in lines of one segment");
    cairo_save(pen);
    cairo_set_source_rgb(pen, (FLAGGED_COLOR >> 16) / 255.0, (FLAGGED_COLOR >> 8 & 0xff) / 255.0,
                         (FLAGGED_COLOR & 0xff) / 255.0);
    cairo_rectangle(pen, LEFT, y - 6, 12, 12);
    cairo_fill(pen);
    cairo_restore(pen);
}

static void paint(cairo_t *pen, plot *state, int left, int width)
{
    g_autoptr(cairo_surface_t) image = cairo_image_surface_create_for_data(
        (uint8_t *)state->pixels, CAIRO_FORMAT_RGB24, width, LINES, sizeof(state->pixels[0]));
    cairo_save(pen);
    cairo_set_source_surface(pen, image, left, FALL_TOP);
    cairo_paint(pen);
    cairo_restore(pen);
}

/* `span` is the duration, measured in lines. It has a fraction if the last line is short. */
static spate_status draw_waterfall(cairo_t *pen, plot *state, int lines, double span,
                                   const char *unit, spate_error *error)
{
    spate_statistics_init(&state->statistics, -400, 400);
    for (int line = 0; line < lines; line++) {
        for (int x = 0; x < COLUMNS; x++)
            state->sums[line][x] = 10 * log10f(state->sums[line][x] / state->weights[line][x]);
        spate_statistics_add(&state->statistics, state->sums[line], COLUMNS);
    }
    spate_colormap_params colors = spate_colormap_defaults();
    colors.contrast = SPATE_CONTRAST_STRETCH;
    colors.low_percentile = 5;
    colors.high_percentile = 99.99f;
    SPATE_TRY(spate_palette_make(&state->palette, &colors, &state->statistics, error));
    const float low = state->palette.low, high = state->palette.high;

    for (int y = 0; y < LINES; y++) {
        const int line = (int)fmin((y + 0.5) * span / LINES, lines - 1);
        for (int x = 0; x < COLUMNS; x++)
            state->pixels[y][x] =
                mark_flagged(pixel_of(&state->palette, state->sums[line][x]),
                             state->flagged[line][x] / fmaxf(state->weights[line][x], 1));
    }
    paint(pen, state, LEFT, COLUMNS);
    for (int i = 0; i < LINES * 16; i++)
        state->pixels[i % LINES][i / LINES] =
            pixel_of(&state->palette, high - (high - low) * (float)(i % LINES) / LINES);
    paint(pen, state, BAR_LEFT, 16);
    draw_ruler(pen, (ruler){BAR_LEFT + 16, FALL_TOP + LINES, 0, -LINES, low, high, 1, unit});
    return SPATE_OK;
}

static cairo_status_t write_bytes(void *stream, const unsigned char *data, unsigned size)
{
    fwrite(data, 1, size, stream);
    return CAIRO_STATUS_SUCCESS;
}

static spate_status finish(spate_spectrum_file *self, spate_error *error)
{
    plot *state = self->state;
    g_autoptr(cairo_surface_t) page = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
    g_autoptr(cairo_t) pen = cairo_create(page);
    cairo_set_source_rgb(pen, 1, 1, 1);
    cairo_paint(pen);
    cairo_set_source_rgb(pen, 0.1, 0.1, 0.1);
    cairo_set_line_width(pen, 1);
    cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(pen, 12);

    const char *unit =
        self->first.scaling == SPATE_SCALING_DENSITY ? "Power (dB/Hz)" : "Power (dB)";
    const int lines = (int)((self->count - 1) >> state->shift) + 1;
    SPATE_TRY(find_curve(self, state, error));
    draw_curve(pen, state, unit);
    if (self->first.flags)
        draw_key(pen, self->first.segments > 1);
    const double span = self->duration / ldexp(self->first.duration, state->shift);
    SPATE_TRY(draw_waterfall(pen, state, lines, span, unit, error));
    draw_ruler(pen, (ruler){LEFT, FALL_TOP, 0, LINES, 0, self->duration, -1, "Time (s)"});

    const spate_axis *axis = &self->axis;
    const double low = spate_band_frequency(axis, 0) - axis->step / 2;
    const double high = low + spate_band_width(axis);
    const double reach = fmax(fabs(low), fabs(high)), hertz = reach >= 1e6   ? 1e6
                                                              : reach >= 1e3 ? 1e3
                                                                             : 1;
    draw_ruler(pen, (ruler){LEFT, FALL_TOP + LINES, COLUMNS, 0, low / hertz, high / hertz, 1,
                            hertz == 1e6   ? "Frequency (MHz)"
                            : hertz == 1e3 ? "Frequency (kHz)"
                                           : "Frequency (Hz)"});
    const cairo_status_t status =
        cairo_status(pen) ? cairo_status(pen)
                          : cairo_surface_write_to_png_stream(page, write_bytes, self->stream);
    return status ? SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot draw %s: %s", self->path,
                               cairo_status_to_string(status))
                  : SPATE_OK;
}

const spate_spectrum_writer spate_png_writer = {"png", add, finish};
