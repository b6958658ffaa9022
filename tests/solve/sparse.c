#include <stdio.h>
#include <unistd.h>

#include "solve/support.h"

enum {
    MOST_ENTRIES = 400000,
    MOST_ROWS = 5000,
    MOST_COLUMNS = 200000, /* too many for a cache, which the CPU treats apart */
};

static int rows_of[MOST_ENTRIES], columns_of[MOST_ENTRIES];
static double values[MOST_ENTRIES], x[MOST_COLUMNS], y[MOST_ROWS], expected[MOST_ROWS];

/* Even rows of each width of group, and every kind of skew. */
static int row_length(uint32_t kind, int row, int rows, uint32_t *seed)
{
    static const int even[] = {0, 1, 5, 11, 50, 70, 150};
    switch (kind) {
    case 7:
        return random_below(seed, 400) ? 0 : 3;
    case 8:
        return row == rows / 2 ? 20000 : 2;
    case 9:
        return 3000 / (1 + (int)random_below(seed, 1000));
    case 10:
        return row < 3 || row == rows - 1 ? 1023 + row % 3 : 0;
    default:
        return even[kind];
    }
}

Test(sparse, products_equal_sums_over_the_entries)
{
    for (uint32_t round = 0, seed = 2; round < 44; round++) {
        const int rows = 1 + (int)random_below(&seed, 2500);
        const int columns = (round % 3 ? MOST_ROWS : MOST_COLUMNS) - (int)round;
        size_t count = 0;
        for (int i = 0; i < columns; i++)
            x[i] = random_real(&seed);
        for (int row = rows - 1; row >= 0; row--) {
            expected[row] = 0;
            const int length = row_length(round % 11, row, rows, &seed);
            for (int i = 0; i < length; i++, count++) {
                rows_of[count] = row;
                columns_of[count] =
                    round % 11 == 10 ? i : (int)random_below(&seed, (uint32_t)columns);
                values[count] = random_real(&seed);
                expected[row] += values[count] * x[columns_of[count]];
            }
        }
        spate_csr matrix;
        assert_ok(spate_csr_from_entries(&matrix, rows, columns, count, rows_of, columns_of, values,
                                         &error));
        const spate_type type = round % 2 ? SPATE_TYPE_FLOAT32 : SPATE_TYPE_FLOAT64;
        spate_context *context = open_variant(round / 22);
        spate_spmv *spmv = NULL;
        assert_ok(spate_spmv_create(&spmv, context, &matrix, type, &error));
        spate_csr_clear(&matrix);
        vector in = vector_of(context, type, x, (size_t)columns),
               out = vector_of(context, type, x, (size_t)rows);
        assert_ok(spate_spmv_apply(spmv, in.data, out.data, in.memory, &error));
        vector_take(&in, NULL);
        vector_take(&out, y);
        for (int row = 0; row < rows; row++)
            if (!(fabs(y[row] - expected[row]) < (round % 2 ? 1e-3 : 1e-11)))
                cr_assert_fail("round %u: row %d is %g, not %g", round, row, y[row], expected[row]);
        spate_spmv_destroy(spmv);
        spate_context_destroy(context);
    }
}

/* n masses in a row, each tied to its neighbours or a wall, with `diagonal` - 2 to the ground. */
static spate_csr chain(int n, double diagonal)
{
    size_t count = 0;
    for (int i = 0; i < n; i++) {
        for (int j = spate_max(i - 1, 0); j <= spate_min(i + 1, n - 1); j++, count++) {
            rows_of[count] = i;
            columns_of[count] = j;
            values[count] = i == j ? diagonal : -1;
        }
    }
    spate_csr matrix;
    assert_ok(spate_csr_from_entries(&matrix, n, n, count, rows_of, columns_of, values, &error));
    return matrix;
}

static spate_status solve_chain(spate_type type, int n, double diagonal, int most,
                                spate_convergence *reached, spate_error *failure)
{
    spate_context *context = open_context(test_params());
    spate_csr matrix = chain(n, diagonal);
    spate_cg *cg = NULL;
    assert_ok(spate_cg_create(&cg, context, &matrix, type, &error));
    for (int i = 0; i < n; i++) {
        x[i] = 0.5;
        y[i] = 2;
    }
    vector b = vector_of(context, type, y, (size_t)n), u = vector_of(context, type, x, (size_t)n);
    spate_convergence_params limits = spate_convergence_defaults();
    limits.max_iterations = most;
    const spate_status status =
        spate_cg_solve(cg, b.data, u.data, b.memory, &limits, reached, failure);
    vector_take(&b, NULL);
    vector_take(&u, x);
    spate_cg_destroy(cg);
    spate_csr_clear(&matrix);
    spate_context_destroy(context);
    return status;
}

Test(sparse, cg_finds_a_hanging_chain_s_parabola)
{
    spate_convergence reached;
    for (int n = 21; n < 1000; n *= 20) {
        assert_ok(solve_chain(n == 21 ? SPATE_TYPE_FLOAT32 : SPATE_TYPE_FLOAT64, n, 2, 0, &reached,
                              &error));
        cr_assert(reached.iterations >= n / 2 && reached.iterations <= n);
        for (int i = 0; i < n; i++)
            cr_assert_float_eq(x[i], (i + 1) * (n - i), 1e-2);
    }
}

Test(sparse, cg_fails_with_its_true_residual_or_the_cause)
{
    spate_convergence reached;
    assert_fails(solve_chain(SPATE_TYPE_FLOAT64, 400, 2, 37, &reached, &error),
                 SPATE_ERROR_CONVERGENCE, "after 37 iterations");
    double left_over = 0;
    for (int i = 0; i < 400; i++)
        left_over += pow(2 - 2 * x[i] + (i ? x[i - 1] : 0) + (i < 399 ? x[i + 1] : 0), 2);
    cr_assert_float_eq(reached.residual, sqrt(left_over / 400) / 2, 1e-9);
    assert_fails(solve_chain(SPATE_TYPE_FLOAT64, 400, 1.9, 0, &reached, &error),
                 SPATE_ERROR_CONVERGENCE, "indefinite");
    cr_assert(isfinite(x[7]));
}

/* Springs in a row between two walls, of whole stiffnesses, so that the loads for a whole x are
 * exact. Some are `contrast` times as stiff as the rest, and each unknown has its own unit. */
static void assert_springs(spate_type type, double contrast, int spread, uint32_t *seed)
{
    const int n = spate_max((int)random_below(seed, 62), 2);
    double springs[64], units[64];
    for (int i = 0; i <= n; i++) {
        springs[i] = (1 + random_below(seed, 4)) * (random_below(seed, 3) ? 1 : contrast);
        units[i] = exp2(round(spread * random_real(seed)));
        expected[i] = i < n ? 1 + random_below(seed, 8) : 0;
    }
    spate_csr matrix = chain(n, 0);
    for (int row = 0; row < n; row++) {
        x[row] = y[row] = 0;
        for (int i = matrix.offsets[row]; i < matrix.offsets[row + 1]; i++) {
            const int column = matrix.indices[i];
            const double k =
                column == row ? springs[row] + springs[row + 1] : -springs[spate_max(row, column)];
            matrix.values[i] = k * units[row] * units[column];
            y[row] += k * units[row] * expected[column];
        }
    }
    spate_context *context = open_variant((int)random_below(seed, 2));
    spate_cg *cg = NULL;
    assert_ok(spate_cg_create(&cg, context, &matrix, type, &error));
    vector b = vector_of(context, type, y, (size_t)n), u = vector_of(context, type, x, (size_t)n);
    assert_ok(spate_cg_solve(cg, b.data, u.data, b.memory, NULL, NULL, &error));
    vector_take(&b, NULL);
    vector_take(&u, x);
    for (int i = 0; i < n; i++)
        cr_assert_float_eq(x[i] * units[i], expected[i], type == SPATE_TYPE_FLOAT32 ? 2e-3 : 1e-6,
                           "row %d of %d, at a contrast of %g", i, n, contrast);
    spate_cg_destroy(cg);
    spate_csr_clear(&matrix);
    spate_context_destroy(context);
}

Test(sparse, cg_finds_the_soft_modes_that_stiff_springs_hide)
{
    for (uint32_t round = 0, seed = 3; round < 24; round++) {
        assert_springs(SPATE_TYPE_FLOAT64, exp2(8 * (round % 6)), round % 4 ? 0 : 30, &seed);
        assert_springs(SPATE_TYPE_FLOAT32, exp2(2 * (round % 6)), round % 4 ? 0 : 15, &seed);
    }
}

Test(sparse, cg_and_newmark_can_be_cancelled)
{
    spate_context *context = open_context(test_params());
    spate_csr matrix = chain(400, 2), mass = chain(400, 4);
    spate_cg *cg = NULL;
    assert_ok(spate_cg_create(&cg, context, &matrix, SPATE_TYPE_FLOAT64, &error));
    spate_convergence_params limits = spate_convergence_defaults();
    limits.cancel = (spate_cancel){count_down, &(int){2}};
    y[0] = 401;
    assert_fails(spate_cg_solve(cg, y, x, SPATE_MEMORY_HOST, &limits, NULL, &error),
                 SPATE_ERROR_CANCELLED, "interrupted");
    assert_ok(spate_cg_solve(cg, y, x, SPATE_MEMORY_HOST, NULL, NULL, &error));
    cr_assert_float_eq(x[100], 300, 1e-5);

    spate_newmark_params params = spate_newmark_defaults();
    params.cancel = limits.cancel;
    assert_fails(spate_newmark_create(&(spate_newmark *){NULL}, context, &mass, &matrix, NULL,
                                      SPATE_TYPE_FLOAT64, 1, 0, &params, &error),
                 SPATE_ERROR_CANCELLED, "interrupted");
    spate_cg_destroy(cg);
    spate_csr_clear(&matrix);
    spate_csr_clear(&mass);
    spate_context_destroy(context);
}

Test(sparse, a_file_holds_a_matrix_exactly)
{
    char folder[] = "/tmp/spate-XXXXXX", path[64];
    snprintf(path, sizeof(path), "%s/a.mtx", mkdtemp(folder));
    spate_csr written = chain(9, M_PI), read;
    assert_ok(spate_csr_write(&written, path, &error));
    assert_ok(spate_csr_read(&read, path, &error));
    cr_assert_arr_eq(read.offsets, written.offsets, 10 * sizeof(int));
    cr_assert_arr_eq(read.indices, written.indices, 25 * sizeof(int));
    cr_assert_arr_eq(read.values, written.values, 25 * sizeof(double));

    written.indices[3] = 0;
    assert_fails(spate_csr_write(&written, path, &error), SPATE_ERROR_ARGUMENT, "row 1");
    assert_fails(spate_csr_from_entries(&(spate_csr){0}, 9, 9, (size_t)1 << 31, rows_of, columns_of,
                                        values, &error),
                 SPATE_ERROR_LIMIT, "2147483648 entries");
    spate_csr_clear(&read);
    spate_csr_clear(&written);
    cr_assert(unlink(path) == 0 && rmdir(folder) == 0);
}

/* With no damping, a sudden steady push gives u = (cos(w t) - 1) / w^2. */
Test(sparse, newmark_follows_a_step_in_both_precisions)
{
    spate_context *context = open_context(test_params());
    spate_csr mass = chain(1, 2), stiffness = chain(1, 18);
    spate_newmark_params params = spate_newmark_defaults();
    params.damping = 0;
    for (int round = 0; round < 4; round++) {
        const spate_type type = round % 2 ? SPATE_TYPE_FLOAT32 : SPATE_TYPE_FLOAT64;
        params.substeps = round < 2 ? 20 : 0;
        spate_newmark *newmark = NULL;
        assert_ok(spate_newmark_create(&newmark, context, &mass, &stiffness, NULL, type, 0.1, 1,
                                       &params, &error));
        for (int step = 1; step <= 20; step++) {
            union {
                float narrow;
                double wide;
            } u;
            assert_ok(spate_newmark_advance(newmark, 1, &error));
            assert_ok(spate_newmark_read(newmark, &u, NULL, NULL, &error));
            cr_assert_float_eq(type == SPATE_TYPE_FLOAT32 ? u.narrow : u.wide,
                               (cos(0.3 * step) - 1) / 9, 1e-4);
        }
        cr_assert_float_eq(spate_newmark_describe(newmark)->peak, 2.0 / 9, 1e-4);
        cr_assert_float_eq(spate_newmark_describe(newmark)->peak_time, M_PI / 3, 1e-2);
        spate_newmark_destroy(newmark);
    }
    spate_csr_clear(&mass);
    spate_csr_clear(&stiffness);
    spate_context_destroy(context);
}
