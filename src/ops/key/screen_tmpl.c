/* The steps of screen.h as portable loops. */
#include "core/cpu.h"
#include "ops/key/screen.h"

/* What the threads share. */
typedef struct search {
    const spate_key_plan *plan;
    key_scratch *scratch;
    void (*step)(const struct search *self, int row);
    key_taps taps;
    key_ground grounds[SPATE_KEY_CELLS];
    float weights[SPATE_KEY_CELLS];
} search;

static void measure_row(const search *self, int row)
{
    const spate_key_plan *plan = self->plan;
    key_measurements *measured = &self->scratch->measured;
    const int first = row * SPATE_KEY_COLUMNS;
    spate_rgb colors[SPATE_KEY_COLUMNS][KEY_SAMPLES], grains[SPATE_KEY_COLUMNS][KEY_SAMPLES];
    /* A line at a time, as the picture lies in memory. */
    for (int line = 0; line < KEY_SAMPLES; line += KEY_SIDE)
        for (int column = 0; column < SPATE_KEY_COLUMNS; column++)
            for (int sample = line; sample < line + KEY_SIDE; sample++)
                key_read_sample(plan, first + column, sample, &colors[column][sample],
                                &grains[column][sample]);
    for (int column = 0, i = first; column < SPATE_KEY_COLUMNS; column++, i++) {
        measured->cells[i] = key_measure(plan, i, colors[column], grains[column]);
        measured->covariances[i] = key_covariance(colors[column]);
        measured->grounds[i] = key_find_ground(colors[column], grains[column]);
        measured->swatches[i] = key_find_swatches(colors[column]);
    }
#pragma omp simd
    for (int hue = 0; hue < KEY_HUES; hue++)
        measured->votes[row][hue] = key_vote(plan, &measured->cells[first], hue);
}

/* Leaves each cell's share of the totals in `grid`. */
static key_detection detect(const spate_key_plan *plan, const key_measurements *measured,
                            key_term_grid *grid)
{
    const spate_key_memory before = key_recall(plan);
    int winner = 0;
    float most = 0, totals[KEY_TOTALS] = {0};
    for (int hue = 0; hue < KEY_HUES; hue++) {
        const float votes = key_count_votes(plan, measured, before, hue);
        winner = votes > most ? hue : winner;
        most = spate_maxf(votes, most);
    }
    for (int i = 0; i < SPATE_KEY_CELLS; i++)
        key_put_terms(grid, KEY_TOTALS, i,
                      key_terms_for_hue(&measured->cells[i], &measured->grounds[i], i,
                                        key_hue_at(plan, winner)));
    for (int term = 0; term < KEY_TOTALS; term++)
        for (int column = 0; column < SPATE_KEY_COLUMNS; column++)
            totals[term] += key_column_total(grid, term, column);
    return key_decide(plan, before, totals);
}

SPATE_INLINE void sum_row(key_row *restrict sums, key_kernel kernel, const key_taps *restrict taps,
                          const key_term_grid *restrict grid, int row)
{
    for (int sum = 0; sum < key_down_count(kernel); sum++)
#pragma omp simd
        for (int column = 0; column < SPATE_KEY_COLUMNS; column++)
            sums->down[sum][column] = key_sum_down(taps, kernel, grid, sum, row, column);
    for (int sum = 0; sum < key_sum_count(kernel); sum++)
#pragma omp simd
        for (int column = 0; column < SPATE_KEY_COLUMNS; column++)
            sums->sums[sum][column] =
                key_sum_along(key_taps_along(taps, kernel, sum, column), kernel, sums, sum);
}

static void fit_row(const search *self, int row)
{
    key_scratch *scratch = self->scratch;
    const key_detection *detection = &scratch->detection;
    key_row sums;
    sum_row(&sums, KEY_FIRST, &self->taps, scratch->subject, row);
    for (int column = 0, i = row * SPATE_KEY_COLUMNS; column < SPATE_KEY_COLUMNS; column++, i++) {
        const spate_rgb screen = key_fit_plate(&sums, column).screen;
        key_terms terms = key_terms_if_pure(self->plan, detection, &self->grounds[i], i,
                                            self->weights[i], screen);
        scratch->evidence[i] = key_vote_on_sheer(detection, &scratch->measured, i, screen, &terms);
        key_put_terms(scratch->pure, KEY_SECOND_TERMS, i, terms);
    }
}

static void refine_row(const search *self, int row)
{
    key_scratch *scratch = self->scratch;
    const key_measurements *measured = &scratch->measured;
    key_row sums;
    sum_row(&sums, KEY_SECOND, &self->taps, scratch->pure, row);
    for (int column = 0, i = row * SPATE_KEY_COLUMNS; column < SPATE_KEY_COLUMNS; column++, i++) {
        scratch->plates[i] = key_fit_plate(&sums, column);
        key_put_terms(scratch->subject, KEY_TERMS, i,
                      key_terms_of_subject(self->plan, &scratch->detection,
                                           scratch->plates[i].screen, &measured->cells[i],
                                           measured->covariances[i], &measured->swatches[i],
                                           scratch->evidence[i], &sums, column));
    }
}

static void learn_row(const search *self, int row)
{
    const key_scratch *scratch = self->scratch;
    const key_detection *detection = &scratch->detection;
    key_row sums;
    sum_row(&sums, KEY_NEAR, &self->taps, scratch->subject, row);
    for (int column = 0, i = row * SPATE_KEY_COLUMNS; column < SPATE_KEY_COLUMNS; column++, i++) {
        spate_key_node *node = &self->plan->state->nodes[i];
        *node = key_steady(
            detection, key_learn_subject(self->plan, detection, scratch->plates[i], &sums, column),
            node);
    }
}

/* Bands start on multiples of 4, so a row of cells stands for that many. */
static void take_band(const void *job, int top, int bottom, void *spare)
{
    const search *self = job;
    for (int row = top / 4; row < bottom / 4; row++)
        self->step(self, row);
}

static spate_status take_step(spate_context *context, search *self,
                              void (*step)(const search *, int), spate_error *error)
{
    /* As many threads as a quarter of the picture would get. */
    const int height = 4 * SPATE_KEY_ROWS, pixels = self->plan->src.width * self->plan->src.height;
    self->step = step;
    return spate_cpu_bands(context, 1 + pixels / (4 * height), height, 0, take_band, self, error);
}

static void set_taps(search *self, key_kernel kernel)
{
    for (int i = 0; i <= 2 * KEY_REACH; i++)
        key_set_taps(&self->taps, kernel, i);
}

static spate_status find_screen(spate_context *context, const spate_key_plan *plan,
                                spate_error *error)
{
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch, sizeof(key_scratch), error));
    key_scratch *scratch = context->scratch.data;
    search self = {plan, scratch};
    SPATE_TRY(take_step(context, &self, measure_row, error));

    key_term_grid *smooth = scratch->subject;
    scratch->detection = detect(plan, &scratch->measured, smooth);
    for (int i = 0; i < SPATE_KEY_CELLS; i++) {
        self.grounds[i] = scratch->measured.grounds[i];
        self.weights[i] = smooth[0].of[i];
        key_put_terms(
            smooth, KEY_BY_Y, i,
            key_terms_if_smooth(&scratch->detection, &self.grounds[i], i, &self.weights[i]));
    }
    set_taps(&self, KEY_FIRST);
    SPATE_TRY(take_step(context, &self, fit_row, error));
    set_taps(&self, KEY_SECOND);
    SPATE_TRY(take_step(context, &self, refine_row, error));
    set_taps(&self, KEY_NEAR);
    SPATE_TRY(take_step(context, &self, learn_row, error));
    key_record(plan, &scratch->detection);
    return SPATE_OK;
}

const spate_key_kernels SPATE_KERNELS(key_screen) = {find_screen};
