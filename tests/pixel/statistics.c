#include "support/canvas.h"

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static spate_statistics whole, part;

Test(statistics, merged_parts_give_the_figures_of_the_sorted_values)
{
    static float values[3000];
    for (uint32_t seed = 1, state = 5; seed <= 50; seed++) {
        const int count = 1 + (int)random_below(&state, seed % 2 ? 6 : 2999), cut = count / 3;
        double sum = 0, squares = 0;
        for (int i = 0; i < count; i++)
            sum += values[i] = powf((float)random_below(&state, 1000) / 1000, 3) * 4 - 1;
        for (int i = 0; i < count; i++)
            squares += pow(values[i] - sum / count, 2);
        spate_statistics_init(&whole, -1, 3);
        spate_statistics_init(&part, -1, 3);
        spate_statistics_add(&whole, values, (size_t)cut);
        spate_statistics_add(&part, values + cut, (size_t)(count - cut));
        spate_statistics_merge(&whole, &part);

        qsort(values, (size_t)count, sizeof(*values), compare_floats);
        cr_assert(whole.min == values[0] && whole.max == values[count - 1]);
        cr_assert_float_eq(spate_statistics_mean(&whole), sum / count, 1e-12);
        cr_assert_float_eq(spate_statistics_deviation(&whole), sqrt(squares / count), 1e-7);
        for (int percent = 0; percent <= 100; percent += 10) {
            const double rank = percent / 100.0 * (count - 1), low = values[(int)rank];
            cr_assert_float_eq(spate_statistics_percentile(&whole, percent),
                               low + (rank - floor(rank)) * (values[(int)ceil(rank)] - low),
                               4.0 / SPATE_STATISTICS_BINS);
        }
    }
}

Test(statistics, nothing_valid_gives_nan)
{
    spate_statistics_init(&whole, 0, 1);
    spate_statistics_add(&whole, (float[]){NAN, INFINITY}, 2);
    cr_assert(whole.valid == 0 && whole.absent[SPATE_ABSENT_NODATA] == 2);
    cr_assert(isnan(spate_statistics_mean(&whole)) && isnan(spate_statistics_deviation(&whole)) &&
              isnan(spate_statistics_percentile(&whole, 50)));
}
