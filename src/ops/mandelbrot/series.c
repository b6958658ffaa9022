/* Until the pixels' orbits diverge, dz is a short power series in dc, which is stepped once for
 * them all. BLAs end where |dz / Z| is about 1e-7, and the series where it is about 1e-1. */
#include "ops/mandelbrot/orbit.h"
#include "ops/mandelbrot/scaled.h"

/* The most that the last two terms may be of the first. */
#define FLOAT_TAIL 0x1p-20
#define DOUBLE_TAIL 0x1p-28

static scaled term(const spate_series *series, int k)
{
    return scaled_of(series->terms[k][0], series->terms[k][1], series->exponent);
}

static double term_size(const spate_series *series, int k)
{
    return fabs(series->terms[k][0]) + fabs(series->terms[k][1]);
}

/* No pixel's |dz| is larger. */
static scaled bound(const spate_series *series)
{
    double total = 0;
    for (int k = 0; k < SPATE_SERIES_TERMS; k++)
        total += term_size(series, k);
    return normalise(scaled_of(total, 0, series->exponent));
}

/* Adds `linear` to the first of the terms, which share an exponent, and stores them. */
static void set_terms(spate_series *series, scaled *terms, scaled linear)
{
    terms[0] = sum(terms[0], linear);
    series->exponent = spate_max(normalise(terms[0]).exponent, terms[0].exponent - 100);
    for (int k = 0; k < SPATE_SERIES_TERMS; k++) {
        const scaled value = rescale(terms[k], series->exponent);
        series->terms[k][0] = value.x;
        series->terms[k][1] = value.y;
    }
}

static void apply_bla(spate_series *series, const spate_bla *bla, scaled radius)
{
    scaled terms[SPATE_SERIES_TERMS];
    for (int k = 0; k < SPATE_SERIES_TERMS; k++)
        terms[k] = product(bla->a, term(series, k));
    set_terms(series, terms, product(bla->b, radius));
}

/* Fails if some pixel may have escaped at this point. */
static bool take_step(spate_series *series, const spate_orbit_point *point, scaled radius)
{
    if (point->margin >= 0 || bound(series).exponent + 4 > point->margin_exponent)
        return false;
    const int exponent = spate_max(point->exponent + 1, series->exponent);
    const scaled twice = rescale(scaled_of(point->x, point->y, point->exponent + 1), exponent);
    const double unit = power_of_two(series->exponent - exponent);
    scaled terms[SPATE_SERIES_TERMS];
    for (int k = 0; k < SPATE_SERIES_TERMS; k++) {
        terms[k] = product(twice, term(series, k));
        for (int i = 0, j = k - 1; i <= j; i++, j--) {
            const scaled pair = product(term(series, i), term(series, j));
            terms[k].x += (i < j ? 2 : 1) * unit * pair.x;
            terms[k].y += (i < j ? 2 : 1) * unit * pair.y;
        }
    }
    set_terms(series, terms, radius);
    return true;
}

static bool advance(spate_series *series, const spate_reference *reference, bool is_wide)
{
    const int level =
        spate_bla_level(reference->blas, series->at, reference->last,
                        (float)bound(series).exponent + 1, log2_size(reference->radius), is_wide);
    if (level >= 0)
        apply_bla(series, &reference->blas[spate_bla_index(series->at / SPATE_BLOCK, level)],
                  reference->radius);
    for (int i = 0; level < 0 && i < SPATE_BLOCK; i++)
        if (!take_step(series, &reference->points[series->at + i], reference->radius))
            return false;
    series->at += SPATE_BLOCK << spate_max(level, 0);
    return term_size(series, SPATE_SERIES_TERMS - 2) / 8 +
               term_size(series, SPATE_SERIES_TERMS - 1) <
           (is_wide ? DOUBLE_TAIL : FLOAT_TAIL) * term_size(series, 0);
}

bool spate_series_find(spate_series *series, const spate_reference *reference, bool is_wide)
{
    *series = (spate_series){{{reference->radius.x}}, reference->radius.exponent, 1};
    for (spate_series next = *series; next.at + SPATE_BLOCK <= reference->last; *series = next)
        if (!advance(&next, reference, is_wide))
            return false;
    return true;
}
