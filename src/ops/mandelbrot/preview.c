/* A small preview of a frame chooses its iterations, precision and colours. They then depend only
 * on the view, so a seek gives the same frame as playing does. */
#include "ops/mandelbrot/renderer.h"

enum {
    FEWEST_ITERATIONS = 256,
    MOST_UNSEEN = 16384, /* that are spent on what the preview may have missed */
    /* Where nothing has escaped by now, the view is taken to be inside the set. */
    GIVE_UP_AFTER = 1 << 22,
    GROWTH = 4,
    LOWERINGS = 5,
    /* Samples that may be left for more iterations to find. */
    STRAGGLERS = SPATE_PREVIEW_SAMPLES / 500,
};

/* Float offsets err by about 2^-25 of the width, times the root of their steps. Below this product
 * of the two, that is far from a hundredth of a pixel. */
#define FLOAT_IS_SAFE 0x1p17
/* Of the samples that are stable, the share that float offsets may have wrong. */
#define TOLERANCE 0.004

static int escaped_after(const float *smooth, float count)
{
    int total = 0;
    for (int i = 0; i < SPATE_PREVIEW_SAMPLES; i++)
        total += smooth[i] > count && smooth[i] < SPATE_INSIDE;
    return total;
}

/* If few escape in the second half, fewer would escape later. */
static bool are_enough(const float *smooth, int iterations)
{
    return escaped_after(smooth, (float)iterations / 2) <=
           spate_min(STRAGGLERS, escaped_after(smooth, -INFINITY) / 8);
}

static spate_status render_preview(spate_mandelbrot *self, int which, int iterations,
                                   spate_error *error)
{
    /* As near to the picture's shape as whole rows allow. */
    const double ideal = sqrt((double)SPATE_PREVIEW_SAMPLES * self->height / self->width);
    int rows = spate_clamp((int)lround(ideal), 1, SPATE_PREVIEW_SAMPLES);
    while (SPATE_PREVIEW_SAMPLES % rows)
        rows--;
    const size_t row = sizeof(float) * (size_t)(SPATE_PREVIEW_SAMPLES / rows);
    const spate_plane results = {(uint8_t *)self->shared->previews[which], (ptrdiff_t)row, row,
                                 rows};
    self->report.iterations = iterations;
    return spate_mandelbrot_escape(self, results, true, 0, error);
}

static spate_status find_iterations(spate_mandelbrot *self, spate_error *error)
{
    const float *smooth = self->shared->previews[0];
    /* A valley can slip between the samples, and its counts grow as the root of the zoom. */
    const int fewest =
        (int)fmin(FEWEST_ITERATIONS * exp2(fmax(2 - self->log2_span, 0) / 2), MOST_UNSEEN);
    int iterations = fewest;
    for (bool enough = false; !enough && iterations < SPATE_MAX_ORBIT;) {
        iterations = spate_min(iterations * GROWTH, SPATE_MAX_ORBIT);
        SPATE_TRY(render_preview(self, 0, iterations, error));
        enough = escaped_after(smooth, -INFINITY) ? are_enough(smooth, iterations)
                                                  : iterations >= GIVE_UP_AFTER;
    }
    /* The fewest iterations that give the same preview, rounded too finely to see. */
    while (iterations > fewest && are_enough(smooth, iterations - iterations / 8))
        iterations -= iterations / 8;
    self->report.iterations = spate_max(iterations, fewest);
    return SPATE_OK;
}

static spate_status preview_wide(spate_mandelbrot *self, int which, int iterations,
                                 spate_error *error)
{
    self->report.offset_bits = 64;
    self->series_is_final = false;
    return render_preview(self, which, iterations, error);
}

/* Where float may be too coarse, compares it with double at the stable samples: those whose count
 * does not change when they move by a hundredth of a pixel. */
static spate_status choose_offsets(spate_mandelbrot *self, const spate_preview *preview,
                                   spate_error *error)
{
    const double steps =
        fmax((double)preview->least - self->reference.series.at, 0) + preview->scale;
    const double across =
        spate_max(self->width, self->height) * (1 + 2 * hypot(self->right, self->up));
    if (across * sqrt(steps + 1000) < FLOAT_IS_SAFE)
        return SPATE_OK;

    const spate_mandelbrot_report report = self->report;
    const int most = (int)fmin(report.iterations, 2 * (preview->least + 8.0 * preview->scale));
    const double right = self->right;
    SPATE_TRY(preview_wide(self, 1, most, error));
    self->right += 0.01 / self->width;
    SPATE_TRY(preview_wide(self, 2, most, error));
    self->right = right;

    int stable = 0, wrong = 0;
    for (int i = 0; i < SPATE_PREVIEW_SAMPLES; i++) {
        const float wide = self->shared->previews[1][i];
        if (wide < SPATE_INSIDE && fabsf(self->shared->previews[2][i] - wide) < 0.5f) {
            stable++;
            wrong += fabsf(self->shared->previews[0][i] - wide) > fmaxf(1, wide / 1000);
        }
    }
    self->report = report;
    self->report.offset_bits = wrong > TOLERANCE * stable ? 64 : 32;
    self->series_is_final = false;
    return SPATE_OK;
}

/* Means of ever lower parts, since the very lowest count jumps as a zoom moves the samples. */
static spate_preview summarise(const float *smooth, int iterations)
{
    const int escaped = escaped_after(smooth, -INFINITY);
    if (escaped == 0)
        return (spate_preview){0, (float)iterations / 16};
    float least = SPATE_INSIDE / 2, middling = 0, logs = 0;
    for (int round = 0; round < LOWERINGS; round++) {
        double total = 0;
        int count = 0;
        for (int i = 0; i < SPATE_PREVIEW_SAMPLES; i++) {
            total += smooth[i] <= least ? smooth[i] : 0;
            count += smooth[i] <= least;
        }
        least = (float)(total / count);
        middling = round == 1 ? least : middling;
    }
    for (int i = 0; i < SPATE_PREVIEW_SAMPLES; i++)
        logs += smooth[i] < SPATE_INSIDE
                    ? spate_rough_log2(fabsf(smooth[i] - least) + (middling - least) / 2 + 1)
                    : 0;
    return (spate_preview){least, exp2f(logs / (float)escaped)};
}

spate_status spate_mandelbrot_preview(spate_mandelbrot *self, spate_preview *preview,
                                      spate_error *error)
{
    SPATE_TRY(self->view.iterations ? render_preview(self, 0, self->view.iterations, error)
                                    : find_iterations(self, error));
    *preview = summarise(self->shared->previews[0], self->report.iterations);
    return self->report.offset_bits ? choose_offsets(self, preview, error) : SPATE_OK;
}
