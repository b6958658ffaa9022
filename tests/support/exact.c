#include "support/exact.h"

#include <mpfr.h>

uint32_t exact_count(const spate_mandelbrot_params *view, int width, int height, double x, double y)
{
    MPFR_DECL_INIT(pixel, 128);
    mpfr_set_str(pixel, view->span, 10, MPFR_RNDN);
    mpfr_div_si(pixel, pixel, width, MPFR_RNDN);
    mpfr_div_2si(pixel, pixel, lround(view->zoom), MPFR_RNDN);
    mpfr_t cx, cy, zx, zy, xx, yy, t;
    mpfr_inits2(128 - mpfr_get_exp(pixel), cx, cy, zx, zy, xx, yy, t, NULL);
    mpfr_set_str(cx, view->re, 10, MPFR_RNDN);
    mpfr_set_str(cy, view->im, 10, MPFR_RNDN);
    mpfr_mul_d(t, pixel, x + 0.5 - width / 2.0, MPFR_RNDN);
    mpfr_add(cx, cx, t, MPFR_RNDN);
    mpfr_mul_d(t, pixel, y + 0.5 - height / 2.0, MPFR_RNDN);
    mpfr_sub(cy, cy, t, MPFR_RNDN);

    mpfr_set(zx, cx, MPFR_RNDN);
    mpfr_set(zy, cy, MPFR_RNDN);
    int n = 1;
    for (; n <= view->iterations; n++) {
        mpfr_sqr(xx, zx, MPFR_RNDN);
        mpfr_sqr(yy, zy, MPFR_RNDN);
        mpfr_add(t, xx, yy, MPFR_RNDN);
        if (mpfr_cmp_ui(t, 4) > 0)
            break;
        mpfr_mul(t, zx, zy, MPFR_RNDN);
        mpfr_mul_2ui(t, t, 1, MPFR_RNDN);
        mpfr_add(zy, t, cy, MPFR_RNDN);
        mpfr_sub(t, xx, yy, MPFR_RNDN);
        mpfr_add(zx, t, cx, MPFR_RNDN);
    }
    mpfr_clears(cx, cy, zx, zy, xx, yy, t, NULL);
    return n <= view->iterations ? (uint32_t)n : 0;
}

exact_score exact_compare(const spate_mandelbrot_params *view, int width, int height,
                          const uint32_t *counts, int samples)
{
    int stable = 0, right = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : stable, right)
    for (int i = 1; i <= samples; i++) {
        const int x = (int)(fmod(i * 0.7548776662, 1) * width);
        const int y = (int)(fmod(i * 0.5698402910, 1) * height);
        const double exact = exact_count(view, width, height, x, y);
        if (exact == exact_count(view, width, height, x + 0.01, y) &&
            exact == exact_count(view, width, height, x, y + 0.01)) {
            const double ours = counts[(ptrdiff_t)y * width + x];
            stable++;
            right += !ours == !exact && fabs(ours - exact) <= fmax(1, exact / 1000);
        }
    }
    return (exact_score){stable, right};
}
