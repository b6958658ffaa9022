/* The stages of screen.h as portable loops. */
#include "core/context.h"
#include "ops/key/screen.h"

static void survey_cells(const spate_key_plan *plan, key_survey *survey)
{
    for (int i = 0; i < SPATE_KEY_CELLS; i++) {
        spate_rgb colors[KEY_SAMPLES], grains[KEY_SAMPLES];
        for (int sample = 0; sample < KEY_SAMPLES; sample++)
            key_read_sample(plan, i, sample, &colors[sample], &grains[sample]);
        survey->cells[i] = key_measure(plan, i, colors, grains);
        survey->covariances[i] = key_covariance(colors);
    }
    for (ptrdiff_t row = 0; row < SPATE_KEY_ROWS; row++)
        for (int hue = 0; hue < KEY_HUES; hue++)
            survey->votes[row][hue] = key_vote(plan, &survey->cells[row * SPATE_KEY_COLUMNS], hue);
}

/* Leaves each cell's share of the totals in `offers`. */
static key_verdict elect(const spate_key_plan *plan, const key_survey *survey, key_offers *offers)
{
    const spate_key_memory before = key_recall(plan);
    int winner = 0;
    float most = 0, totals[KEY_TOTALS] = {0};
    for (int hue = 0; hue < KEY_HUES; hue++) {
        const float votes = key_count_votes(plan, survey, before, hue);
        winner = votes > most ? hue : winner;
        most = spate_maxf(votes, most);
    }
    for (int i = 0; i < SPATE_KEY_CELLS; i++)
        key_offer(offers, KEY_TOTALS, i,
                  key_join_winner(&survey->cells[i], key_hue_at(plan, winner)));
    for (int term = 0; term < KEY_TOTALS; term++)
        for (int column = 0; column < SPATE_KEY_COLUMNS; column++)
            totals[term] += key_column_total(offers, term, column);
    return key_decide(plan, before, totals);
}

static void sum_row(key_row *restrict sums, key_kernel kernel, const key_offers *restrict offers,
                    int row)
{
    key_taps taps;
    for (int i = 0; i <= 2 * KEY_REACH; i++)
        key_set_taps(&taps, kernel, i);
    for (int sum = 0; sum < KEY_TERMS; sum++)
#pragma omp simd
        for (int column = 0; column < SPATE_KEY_COLUMNS; column++)
            sums->down[sum][column] = key_sum_down(&taps, kernel, offers, sum, row, column);
    for (int sum = 0; sum < key_sum_count(kernel); sum++)
#pragma omp simd
        for (int column = 0; column < SPATE_KEY_COLUMNS; column++)
            sums->sums[sum][column] = key_sum_along(key_taps_along(&taps, sum, column), sums, sum);
}

/* The body sees the cell `i`, and the `sums` about its `column`. */
#define FOR_SUMS(kernel, offers, ...)                                     \
    for (int row = 0, i = 0; row < SPATE_KEY_ROWS; row++) {               \
        key_row sums;                                                     \
        sum_row(&sums, kernel, offers, row);                              \
        for (int column = 0; column < SPATE_KEY_COLUMNS; column++, i++) { \
            __VA_ARGS__;                                                  \
        }                                                                 \
    }

static spate_status find_screen(spate_context *context, const spate_key_plan *plan,
                                spate_error *error)
{
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch, sizeof(key_scratch), error));
    key_scratch *scratch = context->scratch.data;
    const key_survey *survey = &scratch->survey;
    survey_cells(plan, &scratch->survey);

    key_offers *smooth = &scratch->subject;
    const key_verdict verdict = elect(plan, survey, smooth);
    key_cell cells[SPATE_KEY_CELLS];
    for (int i = 0; i < SPATE_KEY_CELLS; i++) {
        cells[i] = survey->cells[i];
        key_offer(smooth, KEY_BY_Y, i, key_offer_if_smooth(&verdict, &cells[i], smooth->of[0][i]));
    }
    FOR_SUMS(KEY_WIDE, smooth, {
        const spate_rgb screen = key_fit_plate(&sums, column).screen;
        key_offer(&scratch->pure, KEY_BY_Y, i,
                  key_offer_if_pure(plan, &verdict, &cells[i], smooth->of[0][i], screen));
    })
    FOR_SUMS(KEY_FINE, &scratch->pure, {
        scratch->plates[i] = key_fit_plate(&sums, column);
        key_offer(&scratch->subject, KEY_TERMS, i,
                  key_offer_subject(&verdict, scratch->plates[i].screen, survey->cells[i].mean,
                                    survey->covariances[i]));
    })
    FOR_SUMS(KEY_NEAR, &scratch->subject, {
        spate_key_node *node = &plan->state->nodes[i];
        *node = key_steady(&verdict, key_learn_subject(&verdict, scratch->plates[i], &sums, column),
                           node);
    })
    key_publish(plan, &verdict);
    return SPATE_OK;
}

const spate_key_kernels SPATE_KERNELS(key_screen) = {find_screen};
