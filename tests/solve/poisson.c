#include "solve/support.h"

#define DIRICHLET SPATE_BOUNDARY_DIRICHLET
#define NEUMANN SPATE_BOUNDARY_NEUMANN
#define PERIODIC SPATE_BOUNDARY_PERIODIC

typedef struct problem {
    int width, height;
    spate_poisson_params params;
    spate_convergence_params limits;
    spate_type type;
    double *f, *u, *k, *sides[4];
    uint8_t *mask;
} problem;

static problem problem_new(int width, int height, spate_boundary across, spate_boundary down)
{
    const size_t cells = (size_t)width * (size_t)height;
    problem self = {width,
                    height,
                    spate_poisson_defaults(),
                    spate_convergence_defaults(),
                    SPATE_TYPE_FLOAT64,
                    calloc(cells, sizeof(double)),
                    calloc(cells, sizeof(double))};
    for (int side = 0; side < 4; side++) {
        self.params.sides[side] = side < 2 ? across : down;
        self.sides[side] = calloc((size_t)(side < 2 ? height : width), sizeof(double));
    }
    return self;
}

static void problem_free(problem *self)
{
    void *const parts[] = {self->f,        self->u,        self->k,        self->mask,
                           self->sides[0], self->sides[1], self->sides[2], self->sides[3]};
    for (size_t i = 0; i < SPATE_COUNT(parts); i++)
        free(parts[i]);
}

static spate_array array_of(const problem *self, spate_type type, spate_memory memory, void *data)
{
    return (spate_array){type,   self->width, self->height,
                         memory, data,        (ptrdiff_t)spate_type_size(type) * self->width};
}

static spate_status try_solve(problem *self, int variant, spate_convergence *reached,
                              spate_error *failure)
{
    spate_context *context = open_variant(variant);
    const size_t cells = (size_t)self->width * (size_t)self->height;
    spate_poisson *poisson = NULL;
    assert_ok(spate_poisson_create(&poisson, context, self->type, self->width, self->height,
                                   &self->params, &error));
    vector f = vector_of(context, self->type, self->f, cells);
    vector u = vector_of(context, self->type, self->u, cells);
    vector k = vector_of(context, self->type, self->k ? self->k : self->f, cells);
    const spate_array arrays[] = {
        array_of(self, f.type, f.memory, f.data),
        array_of(self, u.type, u.memory, u.data),
        array_of(self, k.type, k.memory, k.data),
        array_of(self, SPATE_TYPE_UINT8, SPATE_MEMORY_HOST, self->mask),
    };
    spate_status status = SPATE_OK;
    if (self->k || self->mask)
        status = spate_poisson_set_medium(poisson, self->k ? &arrays[2] : NULL,
                                          self->mask ? &arrays[3] : NULL, failure);
    if (status == SPATE_OK)
        status = spate_poisson_solve(poisson, &arrays[0], (const double **)self->sides, &arrays[1],
                                     &self->limits, reached, failure);
    vector_take(&f, NULL);
    vector_take(&k, NULL);
    vector_take(&u, self->u);
    spate_poisson_destroy(poisson);
    spate_context_destroy(context);
    return status;
}

static spate_convergence solve(problem *self)
{
    spate_convergence reached;
    assert_ok(try_solve(self, 0, &reached, &error));
    return reached;
}

static double k_at(const problem *self, int i)
{
    return self->k ? self->k[i] : 1;
}

/* The five-point equation, written out plainly. */
static double left_side(const problem *self, const double *u, int x, int y)
{
    const int own = y * self->width + x;
    double total = -self->params.shift * u[own];
    for (int side = 0; side < 4; side++) {
        const double h = side < 2 ? self->params.dx : self->params.dy, k = k_at(self, own);
        const int nx = x + (side == 1) - (side == 0), ny = y + (side == 3) - (side == 2);
        const int other =
            (ny + self->height) % self->height * self->width + (nx + self->width) % self->width;
        const double given = self->sides[side][side < 2 ? y : x];
        if ((nx >= 0 && ny >= 0 && nx < self->width && ny < self->height) ||
            self->params.sides[side] == PERIODIC)
            total +=
                2 * k * k_at(self, other) / (k + k_at(self, other)) * (u[other] - u[own]) / (h * h);
        else if (self->params.sides[side] == DIRICHLET)
            total += k * (given - u[own]) / (h * h / 2);
        else
            total += k * given / h;
    }
    return total;
}

static void add_bubbles(problem *self, double inside)
{
    self->k = malloc(sizeof(double) * (size_t)self->width * (size_t)self->height);
    for (int y = 0; y < self->height; y++)
        for (int x = 0; x < self->width; x++)
            self->k[y * self->width + x] =
                sin(9.0 * x / self->width) * sin(7.0 * y / self->height) > 0.5 ? inside : 1;
}

Test(poisson, random_problems_give_back_the_field_that_made_them)
{
    for (uint32_t round = 0, seed = 1; round < 120; round++) {
        problem p = problem_new(1 + (int)random_below(&seed, round % 5 ? 40 : 4),
                                1 + (int)random_below(&seed, 40), random_below(&seed, 3),
                                random_below(&seed, 3));
        const int cells = p.width * p.height;
        for (int side = 0; side < 4; side++) {
            if (p.params.sides[side] != PERIODIC)
                p.params.sides[side] = random_below(&seed, 3) == 0 ? DIRICHLET : NEUMANN;
            for (int i = 0; i < (side < 2 ? p.height : p.width); i++)
                p.sides[side][i] = random_real(&seed);
        }
        p.params.dx = pow(3, random_real(&seed));
        p.params.shift = round % 7 ? 0 : 0.3;
        p.params.method = round % 4;
        const bool is_robust = p.params.method % 2 == 0;
        p.type = round % 3 == 0 && !is_robust ? SPATE_TYPE_FLOAT32 : SPATE_TYPE_FLOAT64;
        p.limits.tolerance = p.type == SPATE_TYPE_FLOAT32 ? 3e-6 : 1e-11;
        p.limits.max_iterations = 200000;
        if (random_below(&seed, 2))
            add_bubbles(&p, is_robust ? 1000 : 2);
        if (is_robust && random_below(&seed, 2))
            p.mask = malloc((size_t)cells);

        double truth[40 * 40], mean = 0;
        bool is_anchored = p.params.shift > 0;
        for (int i = 0; i < cells; i++) {
            mean += (truth[i] = random_real(&seed)) / cells;
            if (p.mask && !(p.mask[i] = random_below(&seed, 10) > 0)) {
                p.u[i] = truth[i];
                is_anchored = true;
            }
        }
        for (int side = 0; side < 4; side++)
            is_anchored |= p.params.sides[side] == DIRICHLET;
        for (int i = 0; i < cells; i++)
            p.f[i] = left_side(&p, truth, i % p.width, i / p.width);

        spate_error error = {0};
        cr_assert_eq(try_solve(&p, round / 4 % 2, NULL, &error), SPATE_OK, "round %u: %s", round,
                     error.message);
        for (int i = 0; i < cells; i++)
            if (!(fabs(p.u[i] - truth[i] + (is_anchored ? 0 : mean)) <
                  (p.type == SPATE_TYPE_FLOAT32 ? 2e-2 : 1e-5)))
                cr_assert_fail("round %u: cell %d is %g, not %g", round, i, p.u[i], truth[i]);
        problem_free(&p);
    }
}

/* u = exp(x) sin(3 y) and k = 2 + x y, on the unit square. */
static double manufactured_error(int n)
{
    problem p = problem_new(n, n + n / 2, DIRICHLET, DIRICHLET);
    p.params.sides[SPATE_SIDE_RIGHT] = NEUMANN;
    p.params.dx = 1.0 / p.width;
    p.params.dy = 1.0 / p.height;
    p.limits.tolerance = 1e-11;
    add_bubbles(&p, 1);
    for (int j = 0; j < p.height; j++) {
        for (int i = 0; i < n; i++) {
            const double x = (i + 0.5) * p.params.dx, y = (j + 0.5) * p.params.dy;
            p.k[j * n + i] = 2 + x * y;
            p.f[j * n + i] = exp(x) * ((y - 8 * (2 + x * y)) * sin(3 * y) + 3 * x * cos(3 * y));
            p.sides[SPATE_SIDE_LEFT][j] = sin(3 * y);
            /* The flux through a side takes the k of the cell beside it. */
            p.sides[SPATE_SIDE_RIGHT][j] = M_E * sin(3 * y) * (2 + y) / p.k[j * n + i];
            p.sides[SPATE_SIDE_BOTTOM][i] = exp(x) * sin(3);
        }
    }
    solve(&p);
    double worst = 0;
    for (int j = 0; j < p.height; j++)
        for (int i = 0; i < n; i++)
            worst = fmax(worst, fabs(p.u[j * n + i] -
                                     exp((i + 0.5) / n) * sin(3 * (j + 0.5) * p.params.dy)));
    problem_free(&p);
    return worst;
}

Test(poisson, the_error_is_of_second_order)
{
    const double coarse = manufactured_error(50), fine = manufactured_error(100);
    cr_assert(fine < 1e-3 && fabs(coarse / fine - 4) < 0.3, "%g and %g", coarse, fine);
}

static problem loaded(int width, int height, spate_boundary across, spate_boundary down)
{
    problem p = problem_new(width, height, across, down);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            p.f[y * width + x] = 1 + 3.0 * x / width + sin(5.0 * y / height);
    return p;
}

Test(poisson, any_size_converges_in_twelve_cycles)
{
    static const int sizes[][2] = {{1024, 1024}, {1280, 448}, {1021, 769}, {1025, 513},
                                   {3001, 5},    {1, 999},    {257, 67}};
    for (size_t i = 0; i < SPATE_COUNT(sizes); i++) {
        for (spate_boundary kind = DIRICHLET; kind <= PERIODIC; kind++) {
            problem p = loaded(sizes[i][0], sizes[i][1], kind, kind);
            const spate_convergence reached = solve(&p);
            cr_expect(reached.iterations <= 12 && reached.residual <= 1e-8,
                      "%d cycles at %dx%d of kind %d", reached.iterations, p.width, p.height, kind);
            problem_free(&p);
        }
    }
}

Test(poisson, a_jump_of_a_thousand_converges_too)
{
    for (int round = 0; round < 4; round++) {
        problem p = loaded(300, 517, round % 2, round % 2);
        add_bubbles(&p, round < 2 ? 1000 : 0.001);
        p.limits.tolerance = 1e-7;
        const int iterations = solve(&p).iterations;
        cr_expect_leq(iterations, 25, "%d iterations in round %d", iterations, round);
        problem_free(&p);
    }
}

/* Large enough for the GPU's sweep of both colours at once, whose arithmetic is checked here. */
Test(poisson, sor_sweeps_as_written_out)
{
    for (int round = 0; round < 3; round++) {
        problem p = loaded(1531 + round, 1401 - round, DIRICHLET, NEUMANN);
        if (round == 2)
            add_bubbles(&p, 5);
        p.params.method = SPATE_POISSON_SOR;
        p.params.omega = 1.5;
        p.limits.max_iterations = 2;
        spate_convergence reached;
        assert_fails(try_solve(&p, 0, &reached, &error), SPATE_ERROR_CONVERGENCE,
                     "after 2 iterations");
        double *u = calloc((size_t)p.width * (size_t)p.height, sizeof(double));
        double left_over = 0, size = 0;
        for (int half = 0; half < 4; half++) {
            for (int y = 0; y < p.height; y++) {
                for (int x = (half + y) % 2, i = y * p.width + x; x < p.width; x += 2, i += 2) {
                    const double before = left_side(&p, u, x, y);
                    u[i] += 1;
                    u[i] += -1 + 1.5 * (p.f[i] - before) / (left_side(&p, u, x, y) - before);
                }
            }
        }
        for (int i = 0; i < p.width * p.height; i++) {
            if (!(fabs(p.u[i] - u[i]) < 1e-10))
                cr_assert_fail("round %d: cell %d is %g, not %g", round, i, p.u[i], u[i]);
            left_over += pow(p.f[i] - left_side(&p, u, i % p.width, i / p.width), 2);
            size += p.f[i] * p.f[i];
        }
        cr_assert_float_eq(reached.residual, sqrt(left_over / size), 1e-9);
        free(u);
        problem_free(&p);
    }
}

Test(poisson, a_wall_keeps_its_value_and_passes_nothing)
{
    problem p = problem_new(9, 4, DIRICHLET, NEUMANN);
    add_bubbles(&p, 1);
    for (int y = 0; y < 4; y++) {
        p.k[y * 9 + 4] = 0;
        p.u[y * 9 + 4] = 7;
        p.sides[SPATE_SIDE_RIGHT][y] = 2;
    }
    solve(&p);
    for (int i = 0; i < 36; i++)
        cr_assert_float_eq(p.u[i], i % 9 < 4 ? 0 : i % 9 == 4 ? 7 : 2, 1e-6);
    problem_free(&p);
}

Test(poisson, failures_name_their_cause)
{
    for (spate_poisson_method method = 1; method <= SPATE_POISSON_SOR; method++) {
        problem p = loaded(64, 64, DIRICHLET, DIRICHLET);
        p.params.method = method;
        p.type = SPATE_TYPE_FLOAT32;
        p.limits.tolerance = 1e-12;
        assert_fails(try_solve(&p, 0, NULL, &error), SPATE_ERROR_CONVERGENCE,
                     "above the tolerance");
        p.f[5] = NAN;
        assert_fails(try_solve(&p, 0, NULL, &error), SPATE_ERROR_CONVERGENCE, "NaN");
        add_bubbles(&p, -1);
        assert_fails(try_solve(&p, 0, NULL, &error), SPATE_ERROR_ARGUMENT, "k is negative");
        problem_free(&p);
    }
}

Test(poisson, float_goes_as_far_as_rounding_allows)
{
    problem narrow = loaded(256, 256, DIRICHLET, DIRICHLET),
            wide = loaded(256, 256, DIRICHLET, DIRICHLET);
    narrow.type = SPATE_TYPE_FLOAT32;
    cr_assert_lt(solve(&narrow).residual, 1e-3);
    solve(&wide);
    for (int i = 0; i < 256 * 256; i += 97)
        cr_assert_float_eq(narrow.u[i] / wide.u[i], 1, 1e-4);
    problem_free(&narrow);
    problem_free(&wide);
}

/* Upright layers in series, whose exact solution is the running sum of their resistances. */
static void assert_layers(spate_type type, spate_poisson_method method, int side, double contrast,
                          double scale)
{
    problem p = problem_new(side, side, DIRICHLET, NEUMANN);
    p.type = type;
    p.params.method = method;
    add_bubbles(&p, 1);
    for (int i = 0; i < side * side; i++) {
        p.k[i] = (float)(scale * (i % side * 8 / side % 2 ? 1 : contrast));
        p.sides[SPATE_SIDE_LEFT][i / side] = 100;
    }
    solve(&p);
    double whole = 0, behind = 0;
    for (int x = 0; x < side; x++)
        whole += 1 / p.k[x];
    for (int x = 0; x < side; behind += 1 / p.k[x++])
        cr_assert_float_eq(p.u[side / 2 * side + x], 100 * (1 - (behind + 0.5 / p.k[x]) / whole),
                           type == SPATE_TYPE_FLOAT32 ? 1e-2 : 1e-6,
                           "column %d at a contrast of %g by method %d", x, contrast, method);
    problem_free(&p);
}

Test(poisson, layers_of_any_contrast_are_right)
{
    assert_layers(SPATE_TYPE_FLOAT32, SPATE_POISSON_AUTO, 192, 1e3, 1);
    assert_layers(SPATE_TYPE_FLOAT32, SPATE_POISSON_AUTO, 192, 1e4, 1);
    assert_layers(SPATE_TYPE_FLOAT64, SPATE_POISSON_AUTO, 192, 1e7, 1);
    for (spate_poisson_method method = 1; method <= SPATE_POISSON_SOR; method++) {
        assert_layers(SPATE_TYPE_FLOAT32, method, 27, 1e5, 1e-18);
        assert_layers(SPATE_TYPE_FLOAT64, method, 27, 1e11, 1);
        assert_layers(SPATE_TYPE_FLOAT64, method, 27, 1e-9, 1e20);
    }
}

/* Walls fold the box into one long channel. */
static void add_baffles(problem *self)
{
    for (int y = 0; y < self->height; y++)
        for (int x = 5; x < self->width; x += 7)
            self->k[y * self->width + x] = x % 2 ? y < 2 : y >= self->height - 2;
}

Test(poisson, float_succeeds_where_only_its_residual_is_large)
{
    for (int round = 0; round < 4; round++) {
        problem both[2];
        for (int i = 0; i < 2; i++) {
            problem *p = &both[i];
            *p = loaded(96, 80, round == 1 ? NEUMANN : DIRICHLET, round ? NEUMANN : DIRICHLET);
            p->type = i ? SPATE_TYPE_FLOAT64 : SPATE_TYPE_FLOAT32;
            if (round < 3)
                add_bubbles(p, round < 2 ? 1000 : 1);
            if (round == 2)
                add_baffles(p);
            p->params.dy = round == 3 ? 1e-3 : 1;
            cr_assert(solve(p).residual > 1e-4 || i);
        }
        double size = 0, miss = 0;
        for (int i = 0; i < 96 * 80; i++) {
            size = fmax(size, fabs(both[1].u[i]));
            miss = fmax(miss, fabs(both[0].u[i] - both[1].u[i]));
        }
        cr_assert_lt(miss, 1e-4 * size, "round %d", round);
        problem_free(&both[0]);
        problem_free(&both[1]);
    }
}

Test(poisson, a_source_too_small_or_large_to_square_scales_the_solution)
{
    for (int round = 0; round < 6; round++) {
        const double scale = round % 2 ? 1e-170 : 1e170;
        problem plain = loaded(20, 17, DIRICHLET, NEUMANN), p = loaded(20, 17, DIRICHLET, NEUMANN);
        p.params.method = 1 + round / 2;
        for (int i = 0; i < 20 * 17; i++)
            p.f[i] *= scale;
        solve(&plain);
        solve(&p);
        for (int i = 0; i < 20 * 17; i++)
            cr_assert_float_eq(p.u[i] / scale, plain.u[i], 1e-5);
        problem_free(&plain);
        problem_free(&p);
    }
}

Test(poisson, a_cavity_with_a_balanced_source_is_solved_and_any_other_refused)
{
    for (int round = 0; round < 4; round++) {
        problem p = loaded(40, 40, DIRICHLET, DIRICHLET);
        p.type = round % 2 ? SPATE_TYPE_FLOAT32 : SPATE_TYPE_FLOAT64;
        add_bubbles(&p, 1);
        for (int i = 0; i < 40 * 40; i++) {
            const int ring = spate_max(abs(i % 40 - 20), abs(i / 40 - 20));
            p.k[i] = ring != 9;
            p.f[i] = ring < 9 ? 0.1 * (i % 40 - 20) + (round > 1) : p.f[i];
        }
        if (round > 1) {
            assert_fails(try_solve(&p, 0, NULL, &error), SPATE_ERROR_CONVERGENCE, "walls shut off");
        } else {
            solve(&p);
            cr_assert_float_eq(p.u[20 * 40 + 20] - p.u[20 * 40 + 21], 3.6, 1e-2);
        }
        problem_free(&p);
    }
}

/* More strips of rows than one dimension of a CUDA grid holds. */
Test(poisson, the_longest_grids_give_a_parabola)
{
    for (int round = 0; round < 2; round++) {
        const int length = test_params().backend == SPATE_BACKEND_CUDA ? SPATE_MAX_SIDE : 30000;
        const int width = round ? length : 4;
        problem p = problem_new(width, 4 * length / width, round ? DIRICHLET : NEUMANN,
                                round ? NEUMANN : DIRICHLET);
        for (int i = 0; i < 4 * length; i++)
            p.f[i] = -8.0 / length / length;
        solve(&p);
        for (int i = 0; i < 4 * length; i += 997) {
            const double along = ((round ? i % length : i / 4) + 0.5) / length;
            cr_assert_float_eq(p.u[i], 4 * along * (1 - along), 1e-7);
        }
        problem_free(&p);
    }
}

Test(poisson, every_method_can_be_cancelled)
{
    for (spate_poisson_method method = 1; method <= SPATE_POISSON_SOR; method++) {
        problem p = loaded(64, 64, DIRICHLET, DIRICHLET);
        p.params.method = method;
        p.limits.cancel = (spate_cancel){count_down, &(int){2}};
        assert_fails(try_solve(&p, 0, NULL, &error), SPATE_ERROR_CANCELLED, "interrupted");
        problem_free(&p);
    }
}
