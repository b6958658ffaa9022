#include "ops/filters/convolve.h"

spate_smoothing spate_gaussian(double sigma, int bytes)
{
    return (spate_smoothing){sigma, (int)lrint((bytes == 1 ? 6 : 8) * sigma + 1) / 2};
}

spate_smoothing spate_gaussian_of_size(int size)
{
    /* The small ones are fractions of a power of two. */
    static const double small[][5] = {
        {1},
        {1, 1.0 / 2},
        {1, 4.0 / 6, 1.0 / 6},
        {1, 14.0 / 18, 7.0 / 18, 2.0 / 18},
        {1, 51.0 / 60, 30.0 / 60, 13.0 / 60, 4.0 / 60},
    };
    return (spate_smoothing){0.15 * size + 0.35, size / 2,
                             .weights =
                                 size / 2 < (int)SPATE_COUNT(small) ? small[size / 2] : NULL};
}

int spate_smoothing_weights(const spate_smoothing *smoothing, int scale, double *weights)
{
    /* A box takes the nearest odd size. A Gaussian's tails are cut no sooner than at full scale. */
    const double sigma = ldexp(smoothing->sigma, -scale);
    const int radius = (smoothing->radius + (sigma > 0 ? (1 << scale) - 1 : 0)) >> scale;
    double total = weights[0] = 1;
    for (int i = 1; i <= radius; i++) {
        weights[i] = smoothing->weights && scale == 0 ? smoothing->weights[i]
                     : sigma > 0                      ? exp(-0.5 * i * i / (sigma * sigma))
                                                      : 1;
        total += 2 * weights[i];
    }
    for (int i = 0; i <= radius; i++)
        weights[i] /= total;
    return radius;
}

static void make_taps(spate_taps *taps, const spate_smoothing *smoothing, int scale, int bits)
{
    double weights[SPATE_MAX_RADIUS + 1];
    const int radius = spate_smoothing_weights(smoothing, scale, weights);
    const bool is_box = smoothing->sigma == 0;

    /* Each weight's rounding error passes inwards, as in OpenCV. */
    double owed = 0;
    uint32_t sides = 0;
    for (int i = radius; i > 0; i--) {
        owed += ldexp(weights[i], bits);
        taps->weights[i] = is_box ? 1 : (uint16_t)lrint(owed);
        owed -= taps->weights[i];
        sides += 2u * taps->weights[i];
    }
    taps->radius = radius;
    while (taps->radius && !taps->weights[taps->radius])
        taps->radius--;
    taps->total = is_box || !sides ? sides + 1 : 1u << bits;
    taps->weights[0] = (uint16_t)(taps->total - sides);
}

static spate_divisor divisor_of(uint64_t value, bool is_box)
{
    return is_box && value > 1 ? (spate_divisor){0, (float)(1.0 / (double)value)}
                               : (spate_divisor){__builtin_ctzl(value), 0};
}

/* For weights that sum to `across` and `down`, and sums that are `unit` times the level's. */
static spate_divisors divisors_of(uint64_t first, uint64_t across, uint64_t down, uint64_t unit,
                                  bool is_box)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): it takes the weights to sum to 0. */
    const uint64_t second = across * down * unit / first;
    return (spate_divisors){divisor_of(first, is_box), divisor_of(second, is_box)};
}

spate_convolve_plan spate_convolve_plan_of(const spate_filter_layers *layers,
                                           spate_smoothing smoothing)
{
    spate_convolve_plan plan = {
        .border = smoothing.border,
        .is_fine = smoothing.is_fine || layers->bytes == 2,
        .is_box = smoothing.sigma == 0,
        .may_skip_alpha =
            layers->bytes == 2 || smoothing.sigma > 0 || smoothing.radius <= SPATE_EXACT_BOX,
    };
    for (int scale = 0; scale < SPATE_SCALES; scale++)
        make_taps(&plan.taps[scale], &smoothing, scale, plan.is_fine ? 16 : 8);

    for (int i = 0; i < layers->count; i++) {
        const uint64_t across = plan.taps[layers->at[i].scale_x].total;
        const uint64_t down = plan.taps[layers->at[i].scale_y].total;
        if (layers->bytes == 2) {
            plan.plain[i] = plan.weighed[i] =
                divisors_of(across, across, down, 1u << layers->shift, plan.is_box);
            continue;
        }
        /* Powers of two, so that the first pass does not round opaque samples. */
        const uint64_t rounded_up = 1u << (31 - __builtin_clz(2 * (uint32_t)across - 1));
        plan.plain[i] = divisors_of(across > 256 ? across >> 8 : 1, across, down, 1, plan.is_box);
        plan.weighed[i] = divisors_of(rounded_up, across, down, 256, plan.is_box);
    }
    return plan;
}

spate_status spate_convolve(spate_context *context, const spate_filter_layers *layers,
                            spate_smoothing smoothing, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(convolve, "cuda");
    const spate_convolve_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));
    const spate_convolve_plan plan = spate_convolve_plan_of(layers, smoothing);
    return kernels->run(context, layers, &plan, error);
}
