#include <spate/solve.h>
#include <stdio.h>
#include <unistd.h>

#include "support/canvas.h"

#define CHANGES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PERIODIC "left=periodic", "right=periodic", "top=periodic", "bottom=periodic"

typedef struct run {
    spate_context *context;
    spate_ftm_params *params;
    spate_ftm *ftm;
    const spate_ftm_report *report;
} run;

static run begin(spate_context *context, const char *name, const char *const *changes)
{
    run self = {context};
    assert_ok(spate_ftm_case_read(&self.params, name, changes, &error));
    assert_ok(spate_ftm_create(&self.ftm, context, self.params, &error));
    self.report = spate_ftm_describe(self.ftm);
    return self;
}

static run go_on(run self)
{
    while (self.report->time < self.params->end_time)
        assert_ok(spate_ftm_step(self.ftm, &error));
    return self;
}

static run simulate(const char *name, const char *const *changes)
{
    return go_on(begin(open_context(test_params()), name, changes));
}

/* Gives the last sample. */
static spate_ftm_sample end(run self)
{
    const spate_ftm_sample last = *spate_ftm_sample_at(self.ftm, self.report->samples - 1);
    cr_assert_null(spate_ftm_sample_at(self.ftm, self.report->samples));
    spate_ftm_destroy(self.ftm);
    spate_ftm_case_free(self.params);
    spate_context_destroy(self.context);
    return last;
}

static double *field_of(const run *self, spate_ftm_field field)
{
    const int columns = self->params->columns, rows = self->params->rows;
    double *values = malloc(sizeof(double) * (size_t)(columns * rows));
    const spate_array array = {SPATE_TYPE_FLOAT64, columns, rows,
                               SPATE_MEMORY_HOST,  values,  (ptrdiff_t)sizeof(double) * columns};
    assert_ok(spate_ftm_read(self->ftm, field, &array, &error));
    return values;
}

static void assert_close(spate_ftm_sample a, spate_ftm_sample b, double tolerance)
{
    cr_assert_float_eq(a.area, b.area, tolerance);
    cr_assert_float_eq(a.circularity, b.circularity, tolerance);
    cr_assert_float_eq(a.rise_velocity, b.rise_velocity, tolerance);
    cr_assert_float_eq(a.max_speed, b.max_speed, tolerance);
    cr_assert_float_eq(a.deformation, b.deformation, tolerance);
}

Test(ftm, every_set_of_kernels_agrees_with_the_portable_one)
{
    const char *const *const cases[] = {
        CHANGES("grid=37x70", "end-time=0.3"),
        CHANGES("grid=33x41", "end-time=0.3", PERIODIC, "bubble=0.05 1.9 0.2 3 0.2",
                "bubble=0.6 0.4 0.15"),
    };
    for (size_t i = 0; i < SPATE_COUNT(cases); i++) {
        const spate_ftm_sample expected =
            end(go_on(begin(open_reference(), "rising-bubble-1", cases[i])));
        for (int variant = 0; variant < TEST_VARIANTS; variant++)
            assert_close(end(go_on(begin(open_variant(variant), "rising-bubble-1", cases[i]))),
                         expected, 1e-5);
    }
}

Test(ftm, the_threads_do_not_change_a_bit)
{
    spate_ftm_sample found[2];
    for (int i = 0; i < 2; i++) {
        spate_context_params settings = test_params();
        settings.threads = 1 + 2 * i;
        found[i] = end(
            go_on(begin(open_context(settings), "swarm", CHANGES("grid=72x144", "end-time=0.04"))));
    }
    cr_assert_arr_eq(&found[0], &found[1], sizeof(*found));
}

Test(ftm, sor_gives_the_flow_that_multigrid_does)
{
    const run sor =
        simulate("rising-bubble-1", CHANGES("grid=20x40", "end-time=0.2", "solver=sor"));
    cr_assert_gt(sor.report->iterations, 30 * sor.report->steps);
    assert_close(end(sor), end(simulate("rising-bubble-1", CHANGES("grid=20x40", "end-time=0.2"))),
                 1e-4);
}

Test(ftm, a_periodic_box_has_no_special_place)
{
    const spate_ftm_sample middle = end(simulate(
        "rising-bubble-1", CHANGES("grid=24x48", "end-time=1", PERIODIC, "bubble=0.5 1 0.25")));
    const spate_ftm_sample corner = end(simulate(
        "rising-bubble-1", CHANGES("grid=24x48", "end-time=1", PERIODIC, "bubble=0 2 0.25")));
    assert_close(corner, middle, 1e-3);
    cr_assert_gt(middle.centroid_y, 1.1);
    cr_assert_float_eq(corner.centroid_y, middle.centroid_y + 1, 1e-4);
}

/* A free-slip wall is a mirror, and the bubble is on the box's axis. */
Test(ftm, free_slip_sides_are_periodic_ones_and_no_slip_sides_drag)
{
#define BUBBLE(...) \
    end(simulate("rising-bubble-1", CHANGES("grid=24x48", "end-time=1", __VA_ARGS__)))
    const spate_ftm_sample free = BUBBLE("left=free-slip");
    assert_close(BUBBLE("left=periodic", "right=periodic"), free, 1e-3);
    cr_assert_lt(BUBBLE("left=no-slip", "right=no-slip").rise_velocity, 0.9 * free.rise_velocity);

    const spate_ftm_sample upside_down = BUBBLE("gravity=-0.98", "bubble=0.5 1.5 0.25");
    cr_assert_float_eq(upside_down.centroid_y, 2 - free.centroid_y, 1e-4);
    cr_assert_float_eq(upside_down.rise_velocity, -free.rise_velocity, 1e-3);
}

/* A cylinder's added mass is that of the fluid it displaces. */
Test(ftm, a_light_bubble_starts_as_potential_flow_says)
{
    double found[2];
    for (int i = 0; i < 2; i++)
        found[i] =
            end(simulate("rising-bubble-1",
                         CHANGES(i ? "grid=160x160" : "grid=80x80", "width=2", "bubble=1 1 0.1",
                                 "end-time=0.004", "outer-viscosity=1e-3", "inner-viscosity=1e-4")))
                .rise_velocity;
    /* The slip at the front is smeared over a cell, which is an error of first order. */
    const double limit = 2 * found[1] - found[0],
                 expected = 0.98 * (1000 - 100) / (1000 + 100) * 0.004;
    cr_assert_float_eq(limit, expected, 0.02 * expected, "%g", limit);
}

Test(ftm, the_error_in_time_is_of_second_order)
{
    double found[3];
    const char *const steps[] = {"time-step=0.016", "time-step=0.008", "time-step=0.004"};
    for (int i = 0; i < 3; i++)
        found[i] = end(simulate("rising-bubble-1",
                                CHANGES("grid=16x32", "end-time=0.32", "interval=0.32", steps[i])))
                       .centroid_y;
    const double ratio = (found[0] - found[1]) / (found[1] - found[2]);
    cr_assert(ratio > 3 && ratio < 5.5, "halving the step gains %g times", ratio);
}

Test(ftm, random_bubbles_keep_their_area_and_their_markers_stay_even)
{
    uint32_t seed = 8;
    for (int trial = 0; trial < 6; trial++) {
        char bubbles[3][80];
        for (int i = 0; i < 3; i++)
            snprintf(bubbles[i], sizeof(*bubbles), "bubble = 0.%u %ue-2 0.%u %u 0.%u",
                     30 + random_below(&seed, 40), 40 + 60 * i, 12 + random_below(&seed, 10),
                     2 + random_below(&seed, 3), 10 + random_below(&seed, 15));
        const char *const *changes =
            trial % 2 ? CHANGES("grid=40x64", "end-time=0.6", bubbles[0], bubbles[1], bubbles[2],
                                PERIODIC)
                      : CHANGES("grid=32x64", "end-time=0.6", bubbles[0], bubbles[1], bubbles[2]);
        const run made = simulate(trial % 3 ? "rising-bubble-1" : "rising-bubble-2", changes);
        cr_assert_lt(fabs(made.report->area_drift), 2e-3, "%g", made.report->area_drift);

        double(*points)[2] = malloc(sizeof(*points) * (size_t)made.report->markers), area = 0;
        int starts[4];
        assert_ok(spate_ftm_read_front(made.ftm, *points, starts, &error));
        cr_assert_eq(starts[3], made.report->markers);
        for (int bubble = 0; bubble < 3; bubble++) {
            for (int i = starts[bubble]; i < starts[bubble + 1]; i++) {
                const double *a = points[i],
                             *b = points[i + 1 < starts[bubble + 1] ? i + 1 : starts[bubble]];
                const double cells = hypot(b[0] - a[0], b[1] - a[1]) * made.params->columns;
                cr_assert(cells > 0.15 && cells < 0.9, "a link of %g cells", cells);
                area += (a[0] * b[1] - a[1] * b[0]) / 2;
            }
        }
        double *fraction = field_of(&made, SPATE_FTM_FIELD_FRACTION), covered = 0;
        for (int i = 0; i < made.params->columns * 64; i++)
            covered += fraction[i] * 2 / (made.params->columns * 64);
        cr_assert_float_eq(covered, area, 3e-3 * area);
        const spate_ftm_sample last = end(made);
        cr_assert_float_eq(last.area, area, 1e-12);
        free(points);
        free(fraction);
    }
}

Test(ftm, a_bubble_may_press_on_a_wall_and_on_another)
{
    const run made =
        simulate("rising-bubble-1", CHANGES("grid=24x48", "end-time=8", "top=free-slip",
                                            "bubble=0.5 1.8 0.2", "bubble=0.5 1.4 0.2"));
    cr_assert_lt(fabs(made.report->area_drift), 0.01, "%g", made.report->area_drift);
    cr_assert_gt(end(made).centroid_y, 1.65);
}

Test(ftm, a_checkpoint_resumes_to_the_bit)
{
    char path[] = "/tmp/spate-test-XXXXXX";
    close(mkstemp(path));
    const char *const *changes = CHANGES("grid=40x80", "end-time=0.5");
    const run whole = begin(open_context(test_params()), "swarm", changes);
    for (int i = 0; i < 13; i++)
        assert_ok(spate_ftm_step(whole.ftm, &error));
    assert_ok(spate_ftm_save(whole.ftm, path, &error));
    const run resumed = begin(open_context(test_params()), "swarm", changes);
    assert_ok(spate_ftm_resume(resumed.ftm, path, &error));
    unlink(path);
    cr_assert_eq(resumed.report->steps, 13);

    go_on(whole);
    go_on(resumed);
    cr_assert_arr_eq(whole.report, resumed.report, sizeof(*whole.report));
    for (spate_ftm_field field = 0; field <= SPATE_FTM_FIELD_VELOCITY_Y; field++) {
        double *a = field_of(&whole, field), *b = field_of(&resumed, field);
        cr_assert_arr_eq(a, b, sizeof(double) * 40 * 80);
        free(a);
        free(b);
    }
    end(whole);
    end(resumed);
}

Test(ftm, drawing_does_not_disturb_the_run_and_suits_any_format)
{
    const char *const *changes = CHANGES("grid=16x32", "end-time=0.2");
    const run made = begin(open_context(test_params()), "rising-bubble-1", changes);
    spate_ftm_view_params view = spate_ftm_view_defaults();
    view.field = SPATE_FTM_FIELD_FRACTION;
    view.colors = SPATE_COLORS_GREY;
    for (spate_format format = FIRST_FORMAT; format <= LAST_FORMAT; format++) {
        canvas picture = canvas_new(format, 61, 81, format % LAYOUT_COUNT);
        if (test_backend() == SPATE_BACKEND_CUDA && format % 2)
            canvas_to_device(&picture, made.context);
        assert_ok(spate_ftm_draw(made.ftm, &picture.image, &view, &error));
        if (picture.device)
            canvas_to_host(&picture);
        const char channel = format_has(format, 'G') ? 'G' : 'Y';
        const int top = (1 << format_depth(format)) - 1;
        cr_assert_gt(sample_at(&picture.image, channel, 30, 60), 0.9 * top, "%s",
                     format_name(format));
        cr_assert_lt(sample_at(&picture.image, channel, 30, 20), 0.1 * top);
        canvas_free(&picture);
        assert_ok(spate_ftm_step(made.ftm, &error));
    }
    const spate_ftm_sample drawn = end(go_on(made)),
                           plain = end(simulate("rising-bubble-1", changes));
    cr_assert_arr_eq(&drawn, &plain, sizeof(plain));
}

Test(ftm, a_run_that_fails_names_the_setting_and_is_never_drawn)
{
    const run made = begin(open_context(test_params()), "rising-bubble-1",
                           CHANGES("grid=16x32", "surface-tension=0", "outer-viscosity=0.01",
                                   "inner-viscosity=0.01", "time-step=0.06", "interval=3"));
    while (spate_ftm_step(made.ftm, NULL) == SPATE_OK && made.report->time < 3)
        continue;
    cr_assert(made.report->time > 0 && made.report->time < 3);
    canvas picture = canvas_new(SPATE_FORMAT_RGB, 8, 8, LAYOUT_TIGHT);
    assert_fails(spate_ftm_draw(made.ftm, &picture.image, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "has failed");
    canvas_free(&picture);

    spate_ftm *other = NULL;
    made.params->time_step = 1;
    assert_fails(spate_ftm_create(&other, made.context, made.params, &error), SPATE_ERROR_ARGUMENT,
                 "time-step is 1, but gravity");
    made.params->inner_density = NAN;
    assert_fails(spate_ftm_create(&other, made.context, made.params, &error), SPATE_ERROR_ARGUMENT,
                 "inner-density");
    assert_fails(spate_ftm_create(&other, made.context, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "params is NULL");
    cr_assert_null(other);
    end(made);
}
