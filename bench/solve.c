/* Times the solvers in double, on data in the backend's own memory.
 *
 *     bench-solve BACKEND THREADS sor SIDE              prints the seconds of a sweep
 *     bench-solve BACKEND THREADS multigrid SIDE        of a solve from zero, and its cycles
 *     bench-solve BACKEND THREADS spmv MATRIX.raw       of a product, and of the set-up
 *     bench-solve BACKEND THREADS cg SIDE               of a first solve and of a later one, and
 * its iterations, on a grid's Laplacian bench-solve BACKEND THREADS knn POINTS.raw        of a
 * build with its search, and of the search
 *
 * BACKEND is the enum's number. The points have three coordinates; matrix_file.h has the other. */
#include <spate/solve.h>
#include <string.h>

#include "checks.h"
#include "matrix_file.h"
#include "timing.h"

static spate_context *context;
static spate_memory memory;

static void *resident(const void *data, size_t size)
{
    void *copy = NULL;
    check(spate_alloc(context, memory, size, &copy, &error));
    if (data)
        check(spate_copy(context, copy, memory, data, SPATE_MEMORY_HOST, size, &error));
    return copy;
}

static struct {
    spate_poisson *poisson;
    spate_array f, u;
    void *zeros;
    spate_convergence_params limits;
    spate_convergence reached;
} grid;

static void solve_from_zero(void *data, int calls)
{
    for (int i = 0; i < calls; i++) {
        check(spate_copy(context, grid.u.data, memory, grid.zeros, memory,
                         (size_t)(grid.u.stride * grid.u.height), &error));
        const spate_status status = spate_poisson_solve(grid.poisson, &grid.f, NULL, &grid.u,
                                                        &grid.limits, &grid.reached, &error);
        check(grid.limits.max_iterations && status == SPATE_ERROR_CONVERGENCE ? SPATE_OK : status);
    }
}

static void time_poisson(int side, bool is_sor)
{
    const size_t cells = (size_t)side * (size_t)side, size = sizeof(double) * cells;
    double *values = calloc(cells, sizeof(double));
    grid.zeros = resident(values, size);
    for (size_t i = 0; i < cells; i++)
        values[i] = 1 + sin((double)i * (double)i);
    grid.f = (spate_array){SPATE_TYPE_FLOAT64,
                           side,
                           side,
                           memory,
                           resident(values, size),
                           (ptrdiff_t)sizeof(double) * side};
    grid.u = grid.f;
    grid.u.data = resident(NULL, size);
    spate_poisson_params params = spate_poisson_defaults();
    params.method = is_sor ? SPATE_POISSON_SOR : SPATE_POISSON_AUTO;
    check(spate_poisson_create(&grid.poisson, context, SPATE_TYPE_FLOAT64, side, side, &params,
                               &error));
    grid.limits = spate_convergence_defaults();
    grid.limits.max_iterations = is_sor ? 32 : 0;
    const double seconds = median_time(solve_from_zero, NULL, 1);
    if (is_sor) {
        /* The difference leaves in the checks of convergence, and only those. */
        grid.limits.max_iterations += 64;
        printf("%.9g\n", (median_time(solve_from_zero, NULL, 1) - seconds) / 64);
    } else {
        printf("%.9g %d\n", seconds, grid.reached.iterations);
    }
}

static struct {
    spate_spmv *spmv;
    void *x, *y;
} product;

static void multiply(void *data, int calls)
{
    for (int i = 0; i < calls; i++)
        check(spate_spmv_apply(product.spmv, product.x, product.y, memory, &error));
    check(spate_context_wait(context, 0, &error));
}

static void time_spmv(const char *path)
{
    const matrix_file file = read_matrix_file(path);
    const spate_csr matrix = {file.rows, file.rows, file.offsets, file.indices, file.values};
    product.x = resident(file.x, sizeof(double) * (size_t)file.rows);
    product.y = resident(NULL, sizeof(double) * (size_t)file.rows);
    const double start = seconds_now();
    check(spate_spmv_create(&product.spmv, context, &matrix, SPATE_TYPE_FLOAT64, &error));
    const double set_up = seconds_now() - start;
    printf("%.9g %.9g\n", median_time(multiply, NULL, 1), set_up);
}

static struct {
    spate_csr matrix;
    spate_cg *cg;
    void *b, *x, *zeros;
    spate_convergence reached;
} linear;

static void solve_linear(void *creates, int calls)
{
    for (int i = 0; i < calls; i++) {
        if (creates) {
            spate_cg_destroy(linear.cg);
            check(spate_cg_create(&linear.cg, context, &linear.matrix, SPATE_TYPE_FLOAT64, &error));
        }
        check(spate_copy(context, linear.x, memory, linear.zeros, memory,
                         sizeof(double) * (size_t)linear.matrix.rows, &error));
        check(spate_cg_solve(linear.cg, linear.b, linear.x, memory, NULL, &linear.reached, &error));
    }
}

static void time_cg(int side)
{
    const int rows = side * side, steps[] = {-side, -1, 0, 1, side};
    const size_t count = (size_t)rows;
    spate_csr *matrix = &linear.matrix;
    *matrix = (spate_csr){rows, rows, calloc(count + 1, sizeof(int)),
                          calloc(5 * count, sizeof(int)), calloc(5 * count, sizeof(double))};
    double *values = calloc(count, sizeof(double));
    linear.zeros = resident(values, sizeof(double) * count);
    for (int row = 0, at = 0; row < rows; matrix->offsets[++row] = at) {
        values[row] = 1 + sin((double)row * row);
        for (int i = 0; i < 5; i++) {
            const int column = row + steps[i];
            if (column >= 0 && column < rows && (i % 2 == 0 || column / side == row / side)) {
                matrix->indices[at] = column;
                matrix->values[at++] = column == row ? 4 : -1;
            }
        }
    }
    linear.b = resident(values, sizeof(double) * count);
    linear.x = resident(NULL, sizeof(double) * count);
    const double first = median_time(solve_linear, &linear, 1);
    const double later = median_time(solve_linear, NULL, 1);
    printf("%.9g %.9g %d\n", first, later, linear.reached.iterations);
}

static struct {
    spate_knn *knn;
    int count;
    void *points, *neighbors, *distances;
} cloud;

static void search(void *builds, int calls)
{
    for (int i = 0; i < calls; i++) {
        if (builds) {
            spate_knn_destroy(cloud.knn);
            check(spate_knn_create(&cloud.knn, context, cloud.points, SPATE_TYPE_FLOAT64, memory,
                                   cloud.count, 3, &error));
        }
        check(spate_knn_search(cloud.knn, NULL, cloud.count, 1, cloud.neighbors, cloud.distances,
                               memory, &error));
    }
}

static void time_knn(const char *path)
{
    size_t size = 0;
    const void *points = read_whole_file(path, &size);
    cloud.count = (int)(size / (3 * sizeof(double)));
    cloud.points = resident(points, size);
    cloud.neighbors = resident(NULL, size / 6);
    cloud.distances = resident(NULL, size / 3);
    const double both = median_time(search, &cloud, 1);
    printf("%.9g %.9g\n", both, median_time(search, NULL, 1));
}

int main(int argc, char **argv)
{
    require(argc == 5, "see the top of bench/solve.c for the arguments");
    spate_context_params settings = spate_context_defaults();
    settings.backend = (spate_backend)strtol(argv[1], NULL, 10);
    settings.threads = (int)strtol(argv[2], NULL, 10);
    settings.queue_depth = 1;
    check(spate_context_create(&context, &settings, &error));
    memory = settings.backend == SPATE_BACKEND_CUDA ? SPATE_MEMORY_DEVICE : SPATE_MEMORY_HOST;
    if (strcmp(argv[3], "spmv") == 0)
        time_spmv(argv[4]);
    else if (strcmp(argv[3], "cg") == 0)
        time_cg((int)strtol(argv[4], NULL, 10));
    else if (strcmp(argv[3], "knn") == 0)
        time_knn(argv[4]);
    else
        time_poisson((int)strtol(argv[4], NULL, 10), strcmp(argv[3], "sor") == 0);
    return EXIT_SUCCESS;
}
