#include <mpfr.h>
#include <pthread.h>
#include <unistd.h>

#include "support/checker.h"
#include "support/exact.h"

#define SEAHORSE "-0.743643887037158704752191506114774", "0.131825904205311970493132056385139"
#define FAR_MINIBROT                                          \
    "-0.548205748070475708458212567546733029376699274622882", \
        "-0.577570838903603842805108982201850558675551728458255"

enum {
    WIDTH = 1920, /* so that a pixel is as small a part of the view as it usually is */
    HEIGHT = 6,
    WIDEST = SPATE_MAX_SIDE,
};

typedef struct renderer {
    spate_context *context;
    spate_mandelbrot *mandelbrot;
} renderer;

static uint32_t counts[WIDEST];

static renderer renderer_on(spate_context *context)
{
    renderer self = {context};
    assert_ok(spate_mandelbrot_create(&self.mandelbrot, context, &error));
    return self;
}

static void renderer_free(renderer *self)
{
    spate_mandelbrot_destroy(self->mandelbrot);
    spate_context_destroy(self->context);
}

static spate_mandelbrot_params view_of(const char *re, const char *im, const char *span,
                                       int iterations, spate_precision precision)
{
    spate_mandelbrot_params view = spate_mandelbrot_defaults();
    view.re = re;
    view.im = im;
    view.span = span;
    view.iterations = iterations;
    view.precision = precision;
    return view;
}

static spate_mandelbrot_report count(const renderer *self, const spate_mandelbrot_params *view,
                                     int width, int height)
{
    memset(counts, 0xff, sizeof(counts));
    assert_ok(spate_mandelbrot_count(self->mandelbrot, counts, SPATE_MEMORY_HOST, width, height,
                                     view, &error));
    return *spate_mandelbrot_describe(self->mandelbrot);
}

static void assert_exact(const spate_mandelbrot_params *view, int width, int height, int samples)
{
    const exact_score score = exact_compare(view, width, height, counts, samples);
    cr_assert(score.stable >= samples / 8 && score.right >= 0.99 * score.stable,
              "%d of %d are right at %s, %s, %s", score.right, score.stable, view->re, view->im,
              view->span);
}

Test(mandelbrot, every_depth_agrees_with_mpfr)
{
    static const struct {
        const char *re, *im, *span;
        int iterations, samples;
    } views[] = {
        {"-0.75", "0.2", "3", 500, 1000},
        {SEAHORSE, "1e-3", 3000, 500},
        {"-1.4011", "0", "0.0148", 1000, 2000},
        {"-0.5", "0", "1e-100", 9000, 2},
        {SEAHORSE, "1e-10", 10000, 200},
        {SEAHORSE, "1e-20", 30000, 60},
        {SEAHORSE, "1e-30", 100000, 24},
        {"-1.7689694868673579727755649511024747", "0.0569928069030467089311563689999431",
         "3.46e-28", 196608, 1000},
        {"-0.813941992756098788751366262254", "0.194097098363915554587069817631", "7.24e-24",
         4718592, 24},
        {FAR_MINIBROT, "8.03e-45", 4718592, 16},
        {"0", "1", "1e-39", 1000, 300},
        {"0", "1", "1e-310", 2000, 100},
        {"0", "1", "1e-400", 2000, 100},
        {"-2", "0", "1e-400", 2000, 100},
        {"-2.0000000000000000000000000000000000000000000000000001", "0", "1e-50", 2000, 300},
        {"-0.75", "0.001", "1e-30", 4000, 30},
    };
    for (int variant = 0; variant < TEST_VARIANTS; variant++) {
        renderer self = renderer_on(open_variant(variant));
        for (size_t i = 0; i < SPATE_COUNT(views); i++) {
            const spate_mandelbrot_params view =
                view_of(views[i].re, views[i].im, views[i].span, views[i].iterations,
                        variant ? SPATE_PRECISION_MIXED : SPATE_PRECISION_AUTO);
            count(&self, &view, WIDTH, HEIGHT);
            assert_exact(&view, WIDTH, HEIGHT, views[i].samples);
        }
        renderer_free(&self);
    }
}

/* The orbit of a minibrot at the far end of the needle passes too
 * near 0 for any float. */
Test(mandelbrot, a_minibrot_past_the_range_of_float)
{
    enum {
        PERIOD = 100
    };
    /* It lies 1.5 pi^2 / 4^PERIOD from the tip, and is 6 pi^2 / 16^PERIOD across. */
    mpfr_t c, z, slope;
    mpfr_inits2(600, c, z, slope, NULL);
    mpfr_set_d(c, 1.5 * M_PI * M_PI * pow(4, -PERIOD), MPFR_RNDN);
    mpfr_sub_ui(c, c, 2, MPFR_RNDN);
    for (int round = 0; round < 8; round++) {
        mpfr_set_zero(z, 1);
        mpfr_set_zero(slope, 1);
        for (int n = 0; n < PERIOD; n++) {
            mpfr_mul(slope, slope, z, MPFR_RNDN);
            mpfr_mul_2ui(slope, slope, 1, MPFR_RNDN);
            mpfr_add_ui(slope, slope, 1, MPFR_RNDN);
            mpfr_fma(z, z, z, c, MPFR_RNDN);
        }
        mpfr_div(z, z, slope, MPFR_RNDN);
        mpfr_sub(c, c, z, MPFR_RNDN);
    }
    char re[200];
    mpfr_snprintf(re, sizeof(re), "%.160Rf", c);
    mpfr_clears(c, z, slope, NULL);

    renderer self = renderer_on(open_context(test_params()));
    const spate_mandelbrot_params view = view_of(re, "0", "1e-118", 4000, SPATE_PRECISION_AUTO);
    count(&self, &view, 161, 91);
    cr_assert(counts[45 * 161 + 80] == 0 && counts[0] > PERIOD);
    assert_exact(&view, 161, 91, 200);
    renderer_free(&self);
}

Test(mandelbrot, random_walks_and_awkward_sizes_agree_with_mpfr)
{
    renderer self = renderer_on(open_context(test_params()));
    for (uint32_t walk = 0, seed = 5; walk < 4; walk++) {
        spate_mandelbrot_place place = {strdup("-0.75"), strdup("0"), strdup("3")};
        for (int level = 0; level < 14; level++) {
            const int width = 24 + awkward_size(&seed, 70), height = 12 + awkward_size(&seed, 30);
            const spate_mandelbrot_params view =
                view_of(place.re, place.im, place.span, 3000, walk % 2 * SPATE_PRECISION_MIXED);
            count(&self, &view, width, height);
            cr_assert_eq(counts[(ptrdiff_t)width * height], UINT32_MAX);
            assert_exact(&view, width, height, 12);

            int best = 0;
            for (int tries = 0; tries < 100; tries++) {
                const int other = (int)random_below(&seed, (uint32_t)(width * height));
                best = counts[other] > counts[best] && counts[other] < 100 + 60 * (uint32_t)level
                           ? other
                           : best;
            }
            spate_mandelbrot_place old = place;
            const int x = best % width, y = best / width;
            assert_ok(spate_mandelbrot_move(&place, &view, (x + 0.5) / width - 0.5,
                                            (height / 2.0 - y - 0.5) / width, 20, &error));
            spate_mandelbrot_place_clear(&old);
        }
        spate_mandelbrot_place_clear(&place);
    }
    renderer_free(&self);
}

Test(mandelbrot, the_limit_is_the_last_count_given)
{
    renderer self = renderer_on(open_context(test_params()));
    for (spate_precision precision = 1; precision <= SPATE_PRECISION_MIXED; precision++) {
        for (int limit = 1; limit <= 50; limit++) {
            const spate_mandelbrot_params view = view_of("-0.75", "0.1", "1e-5", limit, precision);
            count(&self, &view, 1, 1);
            cr_assert_eq(counts[0], limit >= 33 ? 33 : 0);
        }
    }
    renderer_free(&self);
}

Test(mandelbrot, auto_and_the_offsets_widen_only_when_they_must, .disabled = SANITIZED)
{
    renderer self = renderer_on(open_context(test_params()));
    spate_mandelbrot_params view = view_of(SEAHORSE, "0.1", 10000, SPATE_PRECISION_AUTO);
    cr_assert_eq(count(&self, &view, WIDTH, 1).precision, SPATE_PRECISION_SINGLE);
    view.span = "1e-12";
    cr_assert_eq(count(&self, &view, WIDTH, 1).offset_bits, 32);
    cr_assert_eq(count(&self, &view, WIDEST, 1).offset_bits, 64);
    assert_exact(&view, WIDEST, 1, 200);
    /* Beside the cusp, the errors of many slow steps add up. */
    view = view_of("0.25000001", "2.6e-12", "1e-8", 60000, SPATE_PRECISION_MIXED);
    count(&self, &view, WIDTH, 1);
    int stable = 0;
    for (int x = 1800; x < WIDTH; x += 2) {
        const uint32_t exact = exact_count(&view, WIDTH, 1, x, 0);
        if (exact && exact == exact_count(&view, WIDTH, 1, x + 0.01, 0)) {
            cr_assert_leq(abs((int)counts[x] - (int)exact), (int)exact / 1000, "pixel %d", x);
            stable++;
        }
    }
    cr_assert_geq(stable, 5);

    view = view_of(SEAHORSE, "1e-7", 10000, SPATE_PRECISION_SINGLE);
    count(&self, &view, WIDTH, HEIGHT);
    const exact_score blocks = exact_compare(&view, WIDTH, HEIGHT, counts, 50);
    cr_assert_lt(blocks.right, 0.9 * blocks.stable, "the oracle must be able to fail");
    renderer_free(&self);
}

Test(mandelbrot, a_zoom_and_a_pan_keep_the_orbit)
{
    renderer self = renderer_on(open_context(test_params()));
    spate_mandelbrot_params view = view_of(SEAHORSE, "1e-20", 30000, SPATE_PRECISION_AUTO);
    cr_assert_gt(count(&self, &view, 64, 36).orbit_steps, 1000);
    view.zoom = 3;
    cr_assert_eq(count(&self, &view, 64, 36).orbit_steps, 0);
    spate_mandelbrot_place place;
    assert_ok(spate_mandelbrot_move(&place, &view, 0.3, -0.2, 1, &error));
    view.re = place.re;
    view.im = place.im;
    cr_assert_eq(count(&self, &view, 64, 36).orbit_steps, 0);
    assert_exact(&view, 64, 36, 40);
    spate_mandelbrot_place_clear(&place);
    renderer_free(&self);
}

static canvas picture_of(const renderer *self, const spate_mandelbrot_params *view,
                         spate_format format, int width, int height, layout arrangement)
{
    canvas result = canvas_new(format, width, height, arrangement);
    if (spate_context_backend(self->context) == SPATE_BACKEND_CUDA && arrangement % 2 == 0)
        canvas_to_device(&result, self->context);
    assert_ok(spate_mandelbrot_draw(self->mandelbrot, &result.image, view, &error));
    canvas_to_host(&result);
    return result;
}

static double bt601(const spate_image *rgb, char channel, int x, int y)
{
    const double r = sample_at(rgb, 'R', x, y), g = sample_at(rgb, 'G', x, y),
                 b = sample_at(rgb, 'B', x, y), luma = 0.299 * r + 0.587 * g + 0.114 * b;
    return channel == 'Y'
               ? 16 + luma * 219 / 255
               : 128 + (channel == 'U' ? (b - luma) / 1.772 : (r - luma) / 1.402) * 224 / 255;
}

static double expected_sample(const spate_image *rgb, char channel, int x, int y)
{
    if (channel != 'U' && channel != 'V')
        return channel == 'Y' ? bt601(rgb, 'Y', x, y) : sample_at(rgb, channel, x, y);
    double total = 0;
    for (int i = 0; i < 4; i++)
        total += bt601(rgb, channel, spate_min(x / 2 * 2 + i % 2, rgb->width - 1),
                       spate_min(y / 2 * 2 + i / 2, rgb->height - 1));
    return total / 4;
}

Test(mandelbrot, every_format_and_backend_paints_the_same_picture)
{
    static const spate_format formats[] = {SPATE_FORMAT_RGBA, SPATE_FORMAT_RGB, SPATE_FORMAT_NV12};
    renderer self = renderer_on(open_context(test_params()));
    renderer reference = renderer_on(open_reference());
    for (uint32_t round = 0, seed = 9; round < 24; round++) {
        const int width = awkward_size(&seed, 300), height = awkward_size(&seed, 20);
        spate_mandelbrot_params view = view_of("0.55", "0.3", "0.01", 100, round % 4);
        view.supersample = (int)random_below(&seed, 9);
        view.palette = random_below(&seed, SPATE_MANDELBROT_GREY + 1);
        canvas expected =
            picture_of(&reference, &view, SPATE_FORMAT_RGBA, width, height, LAYOUT_TIGHT);
        canvas actual = picture_of(&self, &view, formats[round % 3], width, height,
                                   random_below(&seed, LAYOUT_COUNT));
        for (const char *channel = "RGBAYUV"; *channel; channel++)
            for (int n = 0; format_has(actual.image.format, *channel) && n < width * height; n++)
                if (fabs(sample_at(&actual.image, *channel, n % width, n / width) -
                         expected_sample(&expected.image, *channel, n % width, n / width)) > 3)
                    cr_assert_fail("%c of pixel %d differs in round %u", *channel, n, round);
        canvas_free(&expected);
        canvas_free(&actual);
    }
    renderer_free(&self);
    renderer_free(&reference);
}

static void *cancel_soon(void *mandelbrot)
{
    usleep(10000);
    spate_mandelbrot_cancel(mandelbrot, 1);
    return NULL;
}

/* Each would take long even on a GPU: in a plain loop, in the offsets, and in the orbit. */
Test(mandelbrot, a_slow_frame_can_be_cancelled, .timeout = 120)
{
    const spate_mandelbrot_params views[] = {
        view_of("-1.9", "0", "1e-6", 1000000000, SPATE_PRECISION_DOUBLE),
        view_of("-1.9", "0", "1e-20", 1000000000, SPATE_PRECISION_MIXED),
        view_of("0.25", "0", "1e-10000", 16000000, SPATE_PRECISION_AUTO),
    };
    renderer self = renderer_on(open_context(test_params()));
    for (size_t i = 0; i < SPATE_COUNT(views); i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, cancel_soon, self.mandelbrot);
        assert_fails(spate_mandelbrot_count(self.mandelbrot, counts, SPATE_MEMORY_HOST, 8 * WIDTH,
                                            1, &views[i], &error),
                     SPATE_ERROR_CANCELLED, "cancelled");
        pthread_join(thread, NULL);
        spate_mandelbrot_cancel(self.mandelbrot, 0);
        const spate_mandelbrot_params easy = view_of("0", "1", "1e-50", 500, SPATE_PRECISION_AUTO);
        count(&self, &easy, 40, 9);
        assert_exact(&easy, 40, 9, 20);
    }
    renderer_free(&self);
}

Test(mandelbrot, bad_numbers_are_named)
{
    renderer self = renderer_on(open_context(test_params()));
    static const char *const malformed[] = {"",     ".",   "-",   "1,5", "1e",
                                            "0x10", "nan", "inf", "1 2", "--1"};
    spate_mandelbrot_params view;
#define COUNT \
    spate_mandelbrot_count(self.mandelbrot, counts, SPATE_MEMORY_HOST, 4, 4, &view, &error)
    for (size_t i = 0; i < SPATE_COUNT(malformed); i++) {
        view = view_of("0", malformed[i], "1", 0, SPATE_PRECISION_AUTO);
        assert_fails(COUNT, SPATE_ERROR_ARGUMENT, "im is '");
    }
    view = view_of("0", "0", "-0.5", 0, SPATE_PRECISION_AUTO);
    assert_fails(COUNT, SPATE_ERROR_ARGUMENT, "above 0");
    view.span = "0e5";
    assert_fails(COUNT, SPATE_ERROR_ARGUMENT, "above 0");
    view.span = "0.99e-10000";
    assert_fails(COUNT, SPATE_ERROR_LIMIT, "1e-10000");
    view.span = "1e99999999999999999999";
    assert_fails(COUNT, SPATE_ERROR_LIMIT, "limit of 1000");
    view = view_of(" +1.E0 ", "-.0e-99999999999999999999", "1e-10000", 0, SPATE_PRECISION_AUTO);
    assert_ok(COUNT);
    cr_assert(counts[3] == 2 && counts[0] == 3);
    renderer_free(&self);
}
