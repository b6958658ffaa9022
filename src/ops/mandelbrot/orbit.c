#include "ops/mandelbrot/orbit.h"

#include <stdlib.h>

#include "core/error.h"
#include "ops/mandelbrot/scaled.h"

enum {
    /* Ending a pass costs as much as several blocks, so orbits have a least length. */
    SHORTEST_CUT = 1024,
    /* log2 of the derivative above which a repelling cycle may be cut short. */
    ATTRACTED = 64,
    /* Past any pixel's bailout, so that a pixel beside the reference escapes before it ends. */
    ESCAPED_NORM = 4 * SPATE_SMOOTH_BAILOUT,
};

static void clear_numbers(spate_orbit *self)
{
    if (self->bits)
        mpfr_clears(self->re, self->im, self->x, self->y, self->xx, self->yy, self->spare,
                    self->seen_x, self->seen_y, NULL);
}

void spate_orbit_clear(spate_orbit *self)
{
    clear_numbers(self);
    free(self->points);
    *self = (spate_orbit){0};
}

static void restart(spate_orbit *self, const spate_mandelbrot_params *view)
{
    clear_numbers(self);
    /* A quarter more bits than needed, so that a zoom seldom recomputes the orbit. */
    self->bits = (spate_place_bits(view) * 5 / 4 + 63) / 64 * 64;
    spate_place_parse(self->re, view->re, self->bits);
    spate_place_parse(self->im, view->im, self->bits);
    mpfr_inits2(self->bits, self->x, self->y, self->xx, self->yy, self->spare, self->seen_x,
                self->seen_y, NULL);
    mpfr_ptr const zeros[] = {self->x, self->y, self->xx, self->yy};
    for (size_t i = 0; i < SPATE_COUNT(zeros); i++)
        mpfr_set_zero(zeros[i], 1);
    self->derivative = scaled_of(0, 0, ZERO_EXPONENT);
    self->length = self->seen_at = self->period = 0;
    self->has_escaped = false;
}

static scaled scaled_from(const mpfr_t number)
{
    long exponent = 0;
    const double mantissa = mpfr_get_d_2exp(&exponent, number, MPFR_RNDN);
    return normalise(scaled_of(mantissa, 0, (int)fmax((double)exponent, ZERO_EXPONENT)));
}

static double spans_from(spate_orbit *self, const mpfr_t origin, const char *text, double log2_span)
{
    mpfr_strtofr(self->spare, text, NULL, 10, MPFR_RNDN);
    mpfr_sub(self->spare, self->spare, origin, MPFR_RNDN);
    const scaled distance = scaled_from(self->spare);
    return distance.x * exp2(distance.exponent - log2_span);
}

void spate_orbit_aim(spate_orbit *self, const spate_mandelbrot_params *view, double *right,
                     double *up)
{
    /* Far more bits than the view needs would make every new step slow. */
    if (self->bits >= spate_place_bits(view) && self->bits <= 4 * spate_place_bits(view)) {
        const double log2_span = spate_mandelbrot_log2_span(view);
        *right = spans_from(self, self->re, view->re, log2_span);
        *up = spans_from(self, self->im, view->im, log2_span);
        if (hypot(*right, *up) <= 0.5)
            return;
    }
    restart(self, view);
    *right = *up = 0;
}

static spate_status make_room(spate_orbit *self, spate_error *error)
{
    if (self->length + 1 < self->capacity)
        return SPATE_OK;
    if (self->length >= SPATE_MAX_ORBIT)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "the centre's orbit neither escapes nor repeats within the limit of %d "
                          "steps: ask for no more iterations than that",
                          SPATE_MAX_ORBIT);
    const int capacity = spate_clamp(2 * self->capacity, 4096, SPATE_MAX_ORBIT + 1);
    spate_orbit_point *points = realloc(self->points, sizeof(*points) * (size_t)capacity);
    if (!points)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for the reference orbit");
    points[0] = (spate_orbit_point){0, 0, ZERO_EXPONENT, -1, 2, INFINITY};
    self->points = points;
    self->capacity = capacity;
    return SPATE_OK;
}

static scaled margin_of(spate_orbit *self, scaled z)
{
    const double margin = norm(rescale(z, 0)) - SPATE_COUNT_BAILOUT;
    if (fabs(margin) > 1e-6)
        return normalise(scaled_of(margin, 0, 0));
    mpfr_sub_ui(self->spare, self->xx, SPATE_COUNT_BAILOUT, MPFR_RNDN);
    mpfr_add(self->spare, self->spare, self->yy, MPFR_RNDN);
    return scaled_from(self->spare);
}

static void step(spate_orbit *self)
{
    const spate_orbit_point *before = &self->points[self->length++];
    mpfr_mul(self->spare, self->x, self->y, MPFR_RNDN);
    mpfr_mul_2ui(self->spare, self->spare, 1, MPFR_RNDN);
    mpfr_add(self->y, self->spare, self->im, MPFR_RNDN);
    mpfr_sub(self->spare, self->xx, self->yy, MPFR_RNDN);
    mpfr_add(self->x, self->spare, self->re, MPFR_RNDN);
    mpfr_sqr(self->xx, self->x, MPFR_RNDN);
    mpfr_sqr(self->yy, self->y, MPFR_RNDN);

    const scaled y = scaled_from(self->y);
    const scaled z = sum(scaled_from(self->x), scaled_of(0, y.x, y.exponent));
    const scaled margin = margin_of(self, z);
    self->derivative = normalise(
        sum(product(scaled_of(before->x, before->y, before->exponent + 1), self->derivative),
            scaled_of(1, 0, 0)));
    /* Rebasing here rounds Z, which moves c by that error over the derivative. Once Z over the
     * derivative is within the view, that is no worse than rounding dc. */
    const float reach =
        self->length < SHORTEST_CUT ? INFINITY : log2_size(z) - log2_size(self->derivative);
    self->points[self->length] = (spate_orbit_point){
        z.x, z.y, z.exponent, (float)margin.x, margin.exponent, spate_minf(reach, before->reach),
    };
    self->has_escaped = norm(rescale(z, 0)) > ESCAPED_NORM;
}

static void look_for_cycle(spate_orbit *self)
{
    if (self->length > SHORTEST_CUT && mpfr_equal_p(self->x, self->seen_x) &&
        mpfr_equal_p(self->y, self->seen_y) && log2_size(self->derivative) < ATTRACTED) {
        self->period = self->length - self->seen_at;
    } else if (self->length >= 2 * self->seen_at) {
        mpfr_set(self->seen_x, self->x, MPFR_RNDN);
        mpfr_set(self->seen_y, self->y, MPFR_RNDN);
        self->seen_at = self->length;
    }
}

static void repeat_step(spate_orbit *self)
{
    spate_orbit_point *point = &self->points[++self->length];
    *point = point[-self->period];
    point->reach = point[-1].reach;
}

spate_status spate_orbit_extend(spate_orbit *self, int iterations, float log2_radius,
                                const int *stop, int *last, spate_error *error)
{
    while (self->length == 0 || (self->length < iterations && !self->has_escaped &&
                                 self->points[self->length].reach > log2_radius)) {
        if (__atomic_load_n(stop, __ATOMIC_RELAXED))
            return SPATE_FAIL(error, SPATE_ERROR_CANCELLED, "cancelled");
        SPATE_TRY(make_room(self, error));
        if (self->period) {
            repeat_step(self);
        } else {
            step(self);
            look_for_cycle(self);
        }
    }
    /* The same point as if no other view had come before. */
    *last = spate_min(self->length, iterations);
    for (int low = 1; low < *last;) {
        const int middle = low + (*last - low) / 2;
        if (self->points[middle].reach <= log2_radius)
            *last = middle;
        else
            low = middle + 1;
    }
    return SPATE_OK;
}
