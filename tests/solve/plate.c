#include <spate/solve.h>

#include "solve/support.h"

enum {
    WIDTH = 97,
    HEIGHT = 80,
};

typedef double field[HEIGHT][WIDTH];

static spate_array array_of(field values)
{
    return (spate_array){SPATE_TYPE_FLOAT64, WIDTH,  HEIGHT,
                         SPATE_MEMORY_HOST,  values, sizeof(*values)};
}

/* In place. `conductivity` may be NULL. */
static void conduct(field temperature, field conductivity, const spate_plate_params *params,
                    int steps)
{
    spate_context *context = open_context(test_params());
    spate_plate *plate = NULL;
    const spate_array t = array_of(temperature), k = array_of(conductivity);
    assert_ok(spate_plate_create(&plate, context, WIDTH, HEIGHT, params, &error));
    assert_ok(spate_plate_set(plate, &t, conductivity ? &k : NULL, &error));
    for (int i = 0; i < steps; i++)
        assert_ok(spate_plate_step(plate, &error));
    assert_ok(spate_plate_read(plate, &t, &error));
    spate_plate_destroy(plate);
    spate_context_destroy(context);
}

#define FOR_EACH_CELL()              \
    for (int y = 0; y < HEIGHT; y++) \
        for (int x = 0; x < WIDTH; x++)

static double gaussian(int x, int y, double variance)
{
    return exp(-(pow(x - 48, 2) + pow(y - 39.5, 2)) / (2 * variance)) / variance;
}

Test(plate, a_gaussian_spreads_as_it_should)
{
    field temperature, half;
    for (int has_map = 0; has_map < 2; has_map++) {
        FOR_EACH_CELL() {
            temperature[y][x] = gaussian(x, y, 36);
            half[y][x] = 0.5;
        }
        spate_plate_params params = spate_plate_defaults();
        params.diffusivity = has_map ? 40 : 20;
        params.time_step = 0.05;
        conduct(temperature, has_map ? half : NULL, &params, 20);
        FOR_EACH_CELL()
            cr_assert_float_eq(temperature[y][x], gaussian(x, y, 36 + 2 * 20), 3e-3 / 76);
    }
}

Test(plate, two_slabs_in_series_reach_their_steady_state)
{
    field temperature = {0}, conductivity;
    FOR_EACH_CELL()
        conductivity[y][x] = y < 20 ? 0.1 : 1;
    spate_plate_params params = spate_plate_defaults();
    params.diffusivity = 1e8;
    params.time_step = 1;
    params.t_top = 3;
    params.t_bottom = -1;
    conduct(temperature, conductivity, &params, 2);
    FOR_EACH_CELL() {
        const double resistance = y < 20 ? (y + 0.5) / 0.1 : 200 + y + 0.5 - 20;
        cr_assert_float_eq(temperature[y][x], 3 - 4 * resistance / 260, 1e-4);
    }
}

Test(plate, an_insulated_plate_keeps_its_heat_and_does_not_ring)
{
    uint32_t seed = 3;
    field temperature, conductivity;
    double heat[2] = {0};
    FOR_EACH_CELL() {
        temperature[y][x] = x < 30 ? random_below(&seed, 2) : 0.25;
        conductivity[y][x] = x == 60 ? 0 : 0.6 + 0.4 * random_real(&seed);
        heat[0] += temperature[y][x];
    }
    conduct(temperature, conductivity, NULL, 12);
    FOR_EACH_CELL() {
        heat[1] += temperature[y][x];
        cr_assert(temperature[y][x] > 0.249 && temperature[y][x] < 0.56);
        cr_assert(x < 60 || fabs(temperature[y][x] - 0.25) < 1e-6);
    }
    cr_assert_float_eq(heat[1], heat[0], 1e-6 * heat[0]);
}

Test(plate, what_is_not_physical_is_refused_and_changes_nothing)
{
    spate_context *context = open_context(test_params());
    spate_plate *plate = NULL;
    spate_plate_params params = spate_plate_defaults();
    params.diffusivity = -1;
    assert_fails(spate_plate_create(&plate, context, WIDTH, HEIGHT, &params, &error),
                 SPATE_ERROR_ARGUMENT, "diffusivity");
    assert_ok(spate_plate_create(&plate, context, WIDTH, HEIGHT, NULL, &error));
    field values = {{NAN, 1}};
    spate_array array = array_of(values);
    assert_fails(spate_plate_set(plate, &array, NULL, &error), SPATE_ERROR_ARGUMENT,
                 "not a finite number in 1 cells");
    assert_ok(spate_plate_read(plate, &array, &error));
    cr_assert(values[0][0] == 0 && values[0][1] == 0);
    values[5][5] = -1;
    assert_fails(spate_plate_set(plate, NULL, &array, &error), SPATE_ERROR_ARGUMENT, "negative");
    array.width--;
    assert_fails(spate_plate_read(plate, &array, &error), SPATE_ERROR_ARGUMENT, "96x80");
    spate_plate_destroy(plate);
    spate_context_destroy(context);
}

Test(plate, a_plate_cools_past_the_smallest_numbers)
{
    field temperature;
    FOR_EACH_CELL()
        temperature[y][x] = 1e-245;
    spate_plate_params params = spate_plate_defaults();
    params.t_left = params.t_right = params.t_top = params.t_bottom = 0;
    params.diffusivity = 1e8;
    params.time_step = 1;
    conduct(temperature, NULL, &params, 40);
    FOR_EACH_CELL()
        cr_assert_lt(fabs(temperature[y][x]), 1e-250);
}
