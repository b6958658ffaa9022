#include <spate/geo.h>

#include "geo/index/ndvi.h"
#include "support/checker.h"
#include "support/grid.h"
#include "support/simulator.h"

enum {
    ROLES = SPATE_ROLE_SWIR + 2, /* with one that has a name of its own */
    ALPHA = ROLES,
    MASK,
    RESULT,
    GRIDS,
    VALID = -1,
};

struct pixel;

typedef struct formula {
    const char *expr;
    double (*in_double)(struct pixel *at);
} formula;

typedef struct trial {
    spate_index index;
    const struct formula *formula; /* in place of that, or NULL */
    spate_bands bands;
    grid grids[GRIDS];
    spate_statistics statistics;
} trial;

static double draw_sample(uint32_t *seed, spate_type type, double zero)
{
    static const double oddities[] = {NAN, INFINITY, -INFINITY, -1};
    const double top = type == SPATE_TYPE_UINT8 ? 255 : type == SPATE_TYPE_INT16 ? 32767 : 65535;
    const uint32_t kind = random_below(seed, 40);
    if (kind == 0)
        return type >= SPATE_TYPE_FLOAT32 ? oddities[random_below(seed, 4)]
               : type == SPATE_TYPE_INT16 ? -9999
                                          : top;
    if (kind < 6) /* around a reflectance of 0 */
        return fmin(fmax(floor(zero) + random_below(seed, 4) - 1, 0), top);
    return kind == 6 ? 77 : random_below(seed, (uint32_t)fmin(top, 20000));
}

static grid draw_grid(uint32_t *seed, spate_type type, int width, int height, bool aligned)
{
    return grid_new(type, width, height, aligned || random_below(seed, 3) ? 1 : 3,
                    aligned ? LAYOUT_ALIGNED : (layout)random_below(seed, LAYOUT_COUNT));
}

static void draw_inputs(trial *self, uint32_t *seed, int width, int height, bool aligned)
{
    static const double calibrations[][2] = {
        {1, 0}, {1e-4, -0.1}, {2.75e-5, -0.2}, {4e-3, -0.1}, {1e-9, 0}};
    const spate_type type = SPATE_TYPE_UINT8 + random_below(seed, 5);
    const double *calibration = calibrations[random_below(seed, SPATE_COUNT(calibrations))];
    for (int i = 0; i < RESULT; i++) {
        const spate_type own = i < ALPHA    ? type
                               : i == ALPHA ? SPATE_TYPE_UINT8
                                            : SPATE_TYPE_UINT8 + random_below(seed, 2);
        self->grids[i] = draw_grid(seed, own, width, height, aligned);
        for (int n = 0; n < width * height; n++)
            grid_set(&self->grids[i], n % width, n / width,
                     i < ALPHA ? draw_sample(seed, type, -calibration[1] / calibration[0])
                               : random_below(seed, 70));
        if (i < ROLES)
            self->bands.bands[i] =
                (spate_band){.scale = calibration[0], calibration[1], {77, 65535}};
    }
}

static trial *run_trial(spate_context *context, const formula *given, uint32_t seed, int width,
                        int height)
{
    trial *self = calloc(1, sizeof(*self));
    self->index = (spate_index)(seed % (SPATE_INDEX_NBR + 1));
    self->formula = given;
    const bool aligned = random_below(&seed, 2);
    draw_inputs(self, &seed, width, height, aligned);
    self->grids[RESULT] =
        grid_new(SPATE_TYPE_FLOAT32, width, height, 1,
                 aligned ? LAYOUT_ALIGNED : (layout)random_below(&seed, LAYOUT_COUNT));
    for (int i = 0; i < GRIDS; i++)
        if (random_below(&seed, 3))
            grid_send(&self->grids[i], context);
    for (int role = 0; role < ROLES; role++)
        self->bands.bands[role].samples = self->grids[role].given;
    if (random_below(&seed, 3) == 0)
        self->bands.alpha = self->grids[ALPHA].given;
    if (random_below(&seed, 3) == 0)
        self->bands.mask = self->grids[MASK].given;
    self->bands.mask_bits = 0x40;
    self->bands.mask_classes = 0x8000070b;

    const spate_array *dst = &self->grids[RESULT].given;
    assert_ok(
        given ? spate_ndvi_expr(context, &self->bands, dst, given->expr, &self->statistics, &error)
              : spate_ndvi(context, &self->bands, dst, self->index, &self->statistics, &error));
    grid_fetch(&self->grids[RESULT]);
    assert_grid_padding_kept(&self->grids[RESULT]);
    return self;
}

static void free_trial(trial *self)
{
    for (int i = 0; i < GRIDS; i++)
        grid_free(&self->grids[i]);
    free(self);
}

typedef struct pixel {
    const trial *from;
    int x, y;
    bool nodata, nonpositive;
} pixel;

static double reflectance(pixel *at, spate_role role)
{
    const spate_band *band = &at->from->bands.bands[role];
    const double sample = grid_get(&at->from->grids[role], at->x, at->y);
    const double value = sample * band->scale + band->offset;
    at->nodata |= !isfinite(sample) || sample == 77 || sample == 65535;
    at->nonpositive |= value <= 0;
    return value;
}

/* As the papers give them, in double. */
static double published_index(pixel *at, double *denominator)
{
    const spate_index index = at->from->index;
    const double nir = reflectance(at, SPATE_ROLE_NIR);
    const double other =
        reflectance(at, index == SPATE_INDEX_GNDVI || index == SPATE_INDEX_NDWI ? SPATE_ROLE_GREEN
                        : index == SPATE_INDEX_NDRE ? SPATE_ROLE_RED_EDGE
                        : index == SPATE_INDEX_NBR  ? SPATE_ROLE_SWIR
                                                    : SPATE_ROLE_RED);
    switch (index) {
    case SPATE_INDEX_NDWI:
        return (other - nir) / (other + nir);
    case SPATE_INDEX_SAVI:
        return (1 + 0.5) * (nir - other) / (nir + other + 0.5);
    case SPATE_INDEX_MSAVI:
        return (2 * nir + 1 - sqrt(pow(2 * nir + 1, 2) - 8 * (nir - other))) / 2;
    case SPATE_INDEX_EVI: {
        const double sum = nir + 6 * other + 1, blue = 7.5 * reflectance(at, SPATE_ROLE_BLUE);
        *denominator = fabs(sum - blue) / (sum + blue);
        return 2.5 * (nir - other) / (sum - blue);
    }
    case SPATE_INDEX_EVI2:
        return 2.5 * (nir - other) / (nir + 2.4 * other + 1);
    default:
        return (nir - other) / (nir + other);
    }
}

/* Returns why the pixel should have no value, or VALID. */
static int check_pixel(const trial *self, int x, int y)
{
    pixel at = {self, x, y};
    double uncancelled = 1; /* the share of EVI's denominator that is left */
    const double expected = self->formula ? self->formula->in_double(&at)
                                          : published_index(&at, &uncancelled),
                 actual = grid_get(&self->grids[RESULT], x, y);
    const int mask = self->bands.mask.data ? (int)grid_get(&self->grids[MASK], x, y) : 2;
    const bool masked =
        mask >= 64 || mask <= 1 || mask == 3 || (mask >= 8 && mask <= 10) || mask == 31;
    at.nodata |= self->bands.alpha.data && grid_get(&self->grids[ALPHA], x, y) == 0;
    const int reason = at.nodata        ? SPATE_ABSENT_NODATA
                       : masked         ? SPATE_ABSENT_MASKED
                       : at.nonpositive ? SPATE_ABSENT_NONPOSITIVE
                       : !isfinite(expected) || (uncancelled < 1e-6 && isnan(actual))
                           ? SPATE_ABSENT_UNDEFINED
                           : VALID;
    const double allowed = 1e-6 * fmax(fabs(expected), 1) / uncancelled;
    if (reason == VALID ? uncancelled >= 1e-6 && !(fabs(actual - expected) <= allowed)
                        : !isnan(actual))
        cr_assert_fail("index %d at %d,%d is %.9g, not %.9g (reason %d)", self->index, x, y, actual,
                       expected, reason);
    return reason;
}

static void check_trial(const trial *self)
{
    static spate_statistics expected;
    expected = (spate_statistics){.min = INFINITY, .max = -INFINITY, .low = -2, .high = 2};
    const spate_array *result = &self->grids[RESULT].host;
    double magnitude = 0;
    for (int n = 0; n < result->width * result->height; n++) {
        const int reason = check_pixel(self, n % result->width, n / result->width);
        const float value =
            (float)grid_get(&self->grids[RESULT], n % result->width, n / result->width);
        if (reason != VALID) {
            expected.absent[reason]++;
            continue;
        }
        expected.valid++;
        expected.sum += value;
        expected.squares += (double)value * value;
        magnitude += fabsf(value);
        expected.min = fminf(expected.min, value);
        expected.max = fmaxf(expected.max, value);
        expected.bins[(int)fminf(fmaxf((value + 2) * 2048, 0), 8191)]++;
    }
    const spate_statistics *actual = &self->statistics;
    cr_assert_float_eq(actual->sum, expected.sum, 1e-12 * magnitude);
    cr_assert_float_eq(actual->squares, expected.squares, 1e-12 * expected.squares);
    cr_assert(actual->valid == expected.valid && actual->min == expected.min &&
              actual->max == expected.max);
    cr_assert(actual->low == -2 && actual->high == 2);
    cr_assert_arr_eq(actual->bins, expected.bins, sizeof(expected.bins));
    cr_assert_arr_eq(actual->absent, expected.absent, sizeof(expected.absent));
}

static void check_against_reference(const checker *contexts, const formula *given, uint32_t seed,
                                    int width, int height)
{
    trial *reference = run_trial(contexts->reference, given, seed, width, height);
    trial *fastest = run_trial(contexts->variants[0], given, seed, width, height);
    check_trial(reference);
    check_trial(fastest);
    cr_assert_arr_eq(fastest->grids[RESULT].block, reference->grids[RESULT].block,
                     reference->grids[RESULT].size, "seed %u", seed);
    free_trial(reference);
    free_trial(fastest);
}

Test(ndvi, every_index_type_and_layout_follows_its_definition)
{
    checker contexts = checker_new();
    for (uint32_t seed = 1, sizes = 7; seed <= 300; seed++) {
        const int width = awkward_size(&sizes, 1023);
        check_against_reference(&contexts, NULL, seed, width, awkward_size(&sizes, 9));
    }
    checker_free(&contexts);
}

Test(ndvi, scenes_that_take_many_threads_and_blocks)
{
    checker contexts = checker_new();
    for (uint32_t seed = 9; seed <= 15; seed += 3)
        check_against_reference(&contexts, NULL, seed, 1098, 333);
    checker_free(&contexts);
}

static double rearranged_ndvi(pixel *at)
{
    const double red = reflectance(at, SPATE_ROLE_RED);
    return 1 - 2 * red / (reflectance(at, SPATE_ROLE_NIR) + red);
}

static double lone_band(pixel *at)
{
    return reflectance(at, SPATE_ROLE_RED_EDGE);
}

static double five_bands(pixel *at)
{
    const double sum = reflectance(at, SPATE_ROLE_GREEN) + reflectance(at, SPATE_ROLE_BLUE) +
                       reflectance(at, SPATE_ROLE_NIR);
    const double swir = reflectance(at, SPATE_ROLE_SWIR), own = reflectance(at, ROLES - 1);
    return swir > own ? sqrt(sum / (swir + own)) : NAN;
}

static const formula formulas[] = {
    {"1 - 2 * red / (nir + red)", rearranged_ndvi},
    {"red_edge", lone_band},
    {"s1 = green + blue + nir; swir > B11 ? sqrt(s1 / (swir + B11)) : nan", five_bands},
};

Test(ndvi, expressions_have_the_masks_and_statistics_of_an_index)
{
    checker contexts = checker_new();
    for (uint32_t seed = 1, sizes = 7; seed <= 90; seed++) {
        const int width = awkward_size(&sizes, 1023);
        check_against_reference(&contexts, &formulas[seed % 3], seed, width,
                                awkward_size(&sizes, 9));
    }
    checker_free(&contexts);
}

/* The built-in indices have the same kernels, with another formula. */
Test(ndvi, compiled_expressions_give_the_same_pixels)
{
    const checker contexts = {open_reference(), {open_with_programs()}};
    for (uint32_t i = 0; i < 2 * SPATE_COUNT(formulas); i++)
        check_against_reference(&contexts, &formulas[i % 3], i % 3 + 1, i < 3 ? 1098 : 35,
                                i < 3 ? 70 : 3);
    cr_assert(test_backend() == SPATE_BACKEND_CUDA || simulated_launches() == 18);
    spate_context_destroy(contexts.reference);
    spate_context_destroy(contexts.variants[0]);
}

Test(ndvi, the_gpus_interpreter_reads_bands_in_the_plans_order)
{
    spate_index_info index;
    spate_expression expression;
    assert_ok(spate_index_parse(&index, &expression, "B9 - 2 * red / nir", &error));
    cr_assert_arr_eq(index.roles, ((spate_role[]){SPATE_ROLE_NIR, SPATE_ROLE_RED, ROLES - 1}),
                     3 * sizeof(spate_role));
    cr_assert_eq(spate_expression_of_bands(&expression, (float[]){4, 3, 10}), 8.5f);
}

Test(ndvi, only_a_ratio_does_without_a_scale)
{
    static const char *const texts[][2] = {
        {"1 - 2 * red / (nir + red)", "(nir - red) / (nir + red + 0.5)"},
        {"nir > red ? log(nir / red) : nan", "nir > 0.3"},
        {"abs(nir - red) / sqrt(nir * red)", "(nir - red) / sqrt(nir + red)"},
        {"nir - red > 0", "log(nir) / log(red)"},
        {"max(nir, red)^2 / hypot(nir, red) / red", "red"},
    };
    for (size_t i = 0; i < 2 * SPATE_COUNT(texts); i++) {
        spate_index_info index;
        spate_expression expression;
        assert_ok(spate_index_parse(&index, &expression, texts[i / 2][i % 2], &error));
        cr_expect_eq(index.needs_scale, i % 2, "%s", texts[i / 2][i % 2]);
    }
}

Test(ndvi, percentiles_of_outliers_of_either_sign)
{
    static float values[2001];
    static spate_statistics statistics;
    for (int i = 0; i < 2001; i++)
        values[i] = copysignf(expf((float)abs(i - 1000) / 50), (float)i - 1000);
    spate_statistics_init(&statistics, -SPATE_INDEX_SPAN, SPATE_INDEX_SPAN);
    spate_statistics_add(&statistics, values, 2001);
    spate_outliers *outliers = spate_outliers_new();
    spate_outliers *rest = spate_outliers_new();
    spate_outliers_add(outliers, values, 700, &statistics);
    spate_outliers_add(rest, values + 700, 1301, NULL);
    spate_outliers_merge(outliers, rest);
    spate_outliers_free(rest);
    for (int i = 0; i <= 2000; i += 80)
        cr_expect_float_eq(spate_outliers_percentile(outliers, &statistics, i / 20.0), values[i],
                           1e-4 * fabsf(values[i]));
    spate_outliers_free(outliers);
}

static spate_bands pair(uint16_t *red, uint16_t *nir, int width)
{
    spate_bands bands = {0};
    const spate_array row = {SPATE_TYPE_UINT16, width, 1, .stride = (ptrdiff_t)2 * width};
    bands.bands[SPATE_ROLE_RED] = bands.bands[SPATE_ROLE_NIR] = (spate_band){row, 1, 0, {NAN, NAN}};
    bands.bands[SPATE_ROLE_RED].samples.data = red;
    bands.bands[SPATE_ROLE_NIR].samples.data = nir;
    return bands;
}

Test(ndvi, statistics_are_optional_and_a_zero_denominator_is_counted)
{
    spate_context *context = open_context(test_params());
    spate_bands bands = pair((uint16_t[]){300, 1, 2}, (uint16_t[]){100, 8, 2}, 3);
    float values[3];
    const spate_array dst = {SPATE_TYPE_FLOAT32, 3, 1, .data = values, .stride = sizeof(values)};
    assert_ok(spate_ndvi(context, &bands, &dst, SPATE_INDEX_NDVI, NULL, &error));
    cr_assert(values[0] == -0.5f && values[2] == 0);

    static spate_statistics statistics;
    bands.bands[SPATE_ROLE_BLUE] = bands.bands[SPATE_ROLE_RED];
    bands.bands[SPATE_ROLE_BLUE].samples.data = (uint16_t[]){1, 2, 1};
    assert_ok(spate_ndvi(context, &bands, &dst, SPATE_INDEX_EVI, &statistics, &error));
    cr_assert(isnan(values[1]) && statistics.absent[SPATE_ABSENT_UNDEFINED] == 1 &&
              statistics.valid == 2);
    spate_context_destroy(context);
}

#define BREAK(change, words)                                                                       \
    do {                                                                                           \
        spate_bands bands = pair(samples, samples + 4, 4);                                         \
        spate_array dst = {SPATE_TYPE_FLOAT32, 4, 1, .data = values, .stride = 16};                \
        spate_index index = SPATE_INDEX_NDVI;                                                      \
        change;                                                                                    \
        assert_fails(spate_ndvi(context, &bands, &dst, index, NULL, &error), SPATE_ERROR_ARGUMENT, \
                     words);                                                                       \
    } while (0)

Test(ndvi, each_broken_rule_is_named)
{
    spate_context *context = open_context(test_params());
    uint16_t samples[8] = {0};
    float values[4];
    BREAK(index = SPATE_INDEX_EVI, "blue is NULL");
    BREAK(index = 99, "unknown 99");
    BREAK(dst.type = SPATE_TYPE_UINT8, "dst must be float32");
    BREAK(dst.width = 3, "nir is 4x1 but dst is 3x1");
    BREAK(bands.bands[SPATE_ROLE_RED].samples.data = values, "red and dst overlap");
    BREAK(bands.bands[SPATE_ROLE_RED].samples.type = SPATE_TYPE_INT16, "differ in type");
    BREAK(bands.bands[SPATE_ROLE_RED].samples.step = 2, "shorter than its rows");
    BREAK(bands.bands[SPATE_ROLE_RED].scale = 0, "red has a scale of 0");
    BREAK(bands.alpha = bands.bands[SPATE_ROLE_RED].samples, "alpha must be uint8");
    spate_context_destroy(context);
}
