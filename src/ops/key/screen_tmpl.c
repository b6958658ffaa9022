/* The steps of screen.h as portable loops. */
#include "core/context.h"
#include "ops/key/screen.h"

static void measure_cells(const spate_key_plan *plan, key_measurements *measured)
{
    for (int i = 0; i < SPATE_KEY_CELLS; i++) {
        spate_rgb colors[KEY_SAMPLES], grains[KEY_SAMPLES];
        for (int sample = 0; sample < KEY_SAMPLES; sample++)
            key_read_sample(plan, i, sample, &colors[sample], &grains[sample]);
        measured->cells[i] = key_measure(plan, i, colors, grains);
        measured->covariances[i] = key_covariance(colors);
    }
    for (ptrdiff_t row = 0; row < SPATE_KEY_ROWS; row++)
        for (int hue = 0; hue < KEY_HUES; hue++)
            measured->votes[row][hue] =
                key_vote(plan, &measured->cells[row * SPATE_KEY_COLUMNS], hue);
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
                      key_terms_for_hue(&measured->cells[i], i, key_hue_at(plan, winner)));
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

/* The body sees the cell `i`, and the `sums` about its `column`. */
#define FOR_SUMS(kernel, grid, ...)                                       \
    for (int i = 0; i <= 2 * KEY_REACH; i++)                              \
        key_set_taps(&taps, kernel, i);                                   \
    for (int row = 0, i = 0; row < SPATE_KEY_ROWS; row++) {               \
        key_row sums;                                                     \
        sum_row(&sums, kernel, &taps, grid, row);                         \
        for (int column = 0; column < SPATE_KEY_COLUMNS; column++, i++) { \
            __VA_ARGS__;                                                  \
        }                                                                 \
    }

static spate_status find_screen(spate_context *context, const spate_key_plan *plan,
                                spate_error *error)
{
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch, sizeof(key_scratch), error));
    key_scratch *scratch = context->scratch.data;
    const key_measurements *measured = &scratch->measured;
    measure_cells(plan, &scratch->measured);

    key_term_grid *smooth = &scratch->subject;
    const key_detection detection = detect(plan, measured, smooth);
    key_cell cells[SPATE_KEY_CELLS];
    float weights[SPATE_KEY_CELLS];
    for (int i = 0; i < SPATE_KEY_CELLS; i++) {
        cells[i] = measured->cells[i];
        weights[i] = smooth->of[0][i];
        key_put_terms(smooth, KEY_BY_Y, i,
                      key_terms_if_smooth(&detection, &cells[i], i, &weights[i]));
    }
    key_taps taps;
    FOR_SUMS(KEY_FIRST, smooth, {
        const spate_rgb screen = key_fit_plate(&sums, column).screen;
        key_terms terms = key_terms_if_pure(plan, &detection, &cells[i], i, weights[i], screen);
        scratch->evidence[i] = key_vote_on_sheer(&detection, measured, i, screen, &terms);
        key_put_terms(&scratch->pure, KEY_SECOND_TERMS, i, terms);
    })
    FOR_SUMS(KEY_SECOND, &scratch->pure, {
        scratch->plates[i] = key_fit_plate(&sums, column);
        key_put_terms(&scratch->subject, KEY_TERMS, i,
                      key_terms_of_subject(plan, &detection, scratch->plates[i].screen,
                                           &measured->cells[i], measured->covariances[i],
                                           scratch->evidence[i], &sums, column));
    })
    FOR_SUMS(KEY_NEAR, &scratch->subject, {
        spate_key_node *node = &plan->state->nodes[i];
        *node = key_steady(&detection,
                           key_learn_subject(plan, &detection, scratch->plates[i], &sums, column),
                           node);
    })
    key_record(plan, &detection);
    return SPATE_OK;
}

const spate_key_kernels SPATE_KERNELS(key_screen) = {find_screen};
