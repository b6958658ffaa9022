#include "solve/knn/table.h"

enum {
    LEAF_POINTS = 16,
    LEAST_BATCH = 256, /* queries for each thread */
};

/* With smaller coordinates, squared distances would underflow. */
#define LEAST_EXTENT 1e-130

struct spate_knn {
    spate_solver solver;
    const spate_knn_kernels *kernels;
    spate_tree tree;
    bool is_float;
    double *out_of_range;
};

static size_t coordinates_size(const spate_knn *self, int count)
{
    return (self->is_float ? sizeof(float) : sizeof(double)) * (size_t)count *
           (size_t)self->tree.dimensions;
}

static spate_status check_count(int count, int each, const char *role, spate_error *error)
{
    SPATE_REQUIRE(count > 0, error, "there are no %s", role);
    if ((int64_t)count * each > SPATE_KNN_MAX_RESULTS)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "%d %s with %d numbers each are past the limit of %d in all", count, role,
                          each, SPATE_KNN_MAX_RESULTS);
    return SPATE_OK;
}

static spate_status check_coordinates(spate_knn *self, const void *numbers, int count,
                                      const char *role, spate_error *error)
{
    SPATE_RUN_VECTOR(&self->solver, count_out_of_range, (ptrdiff_t)count * self->tree.dimensions,
                     numbers, self->is_float, self->out_of_range);
    const double out_of_range = spate_solver_read(&self->solver, self->out_of_range);
    SPATE_REQUIRE(out_of_range == 0, error, "%.0f coordinates of the %s are NaN, or beyond 1e150",
                  out_of_range, role);
    return SPATE_OK;
}

static spate_status check_extent(spate_knn *self, const void *points, spate_error *error)
{
    const ptrdiff_t n = (ptrdiff_t)self->tree.count * self->tree.dimensions;
    const double most = self->is_float ? 0 : spate_solver_largest(&self->solver, n, points, NULL);
    SPATE_REQUIRE(most == 0 || most >= LEAST_EXTENT, error,
                  "the points' largest coordinate is %g, and must be 1e-130 or more", most);
    return SPATE_OK;
}

static spate_status set_up(spate_knn *self, const void *points, spate_type type,
                           spate_memory memory, int count, int dimensions, spate_error *error)
{
    SPATE_REQUIRE(points && (type == SPATE_TYPE_FLOAT32 || type == SPATE_TYPE_FLOAT64), error,
                  "points must be float32 or float64, and not NULL");
    SPATE_REQUIRE(dimensions >= 2 && dimensions <= SPATE_KNN_MAX_DIMENSIONS, error,
                  "a point has %d coordinate%s, and must have 2 to %d", dimensions,
                  dimensions == 1 ? "" : "s", SPATE_KNN_MAX_DIMENSIONS);
    SPATE_TRY(check_count(count, dimensions, "points", error));
    spate_solver *solver = &self->solver;
    spate_tree *tree = &self->tree;
    SPATE_TRY(SPATE_FIND_KERNELS(&self->solver, knn, &self->kernels, error));
    *tree = (spate_tree){count, dimensions};
    while (LEAF_POINTS << tree->height < count)
        tree->height++;
    self->is_float = type == SPATE_TYPE_FLOAT32;

    spate_plane plane = spate_bytes_read(points, coordinates_size(self, count), memory);
    SPATE_TRY(spate_solver_begin(solver, &plane, 1, error));
    /* One allocation, since on a GPU each takes as long as several passes of the build. */
    const size_t coordinates = (size_t)count * (size_t)dimensions;
    const size_t sides = (size_t)dimensions * 4 << tree->height;
    self->out_of_range = spate_solver_alloc(solver, sizeof(double) * (1 + coordinates + sides) +
                                                        sizeof(int) * (size_t)count);
    spate_status status = check_coordinates(self, plane.data, count, "points", error);
    if (status == SPATE_OK)
        status = check_extent(self, plane.data, error);
    if (status == SPATE_OK) {
        tree->points = self->out_of_range + 1;
        tree->boxes = tree->points + coordinates;
        tree->origins = (int *)(tree->boxes + sides);
        SPATE_RUN(self, build_tree, tree, plane.data, self->is_float);
    }
    return spate_solver_finish(solver, status, error);
}

spate_status spate_knn_create(spate_knn **knn, spate_context *context, const void *points,
                              spate_type type, spate_memory memory, int count, int dimensions,
                              spate_error *error)
{
    SPATE_CREATE(knn, context, SPATE_TYPE_FLOAT64, error,
                 set_up(*knn, points, type, memory, count, dimensions, error));
}

void spate_knn_destroy(spate_knn *knn)
{
    spate_solver_free(knn);
}

void spate_knn_set_cancel(spate_knn *knn, spate_cancel cancel)
{
    if (knn)
        knn->solver.cancel = cancel;
}

static void search_in_batches(spate_knn *self, spate_search search)
{
    spate_solver *solver = &self->solver;
    const int count = search.count, neighbors = self->kernels->batch_neighbors;
    const int batch =
        solver->cancel.is_wanted && neighbors
            ? solver->context->params.threads * spate_max(neighbors / search.k, LEAST_BATCH)
            : count;
    for (; search.first < count && spate_solver_may_continue(solver); search.first += batch) {
        search.count = spate_min(batch, count - search.first);
        SPATE_RUN(self, search_tree, &self->tree, &search);
    }
}

spate_status spate_knn_search(spate_knn *knn, const void *queries, int count, int k, int *neighbors,
                              double *distances, spate_memory memory, spate_error *error)
{
    SPATE_REQUIRE(knn && neighbors && distances, error, "knn, neighbors or distances is NULL");
    const int candidates = knn->tree.count - !queries;
    SPATE_REQUIRE(queries || count == knn->tree.count, error,
                  "count is %d, and with no queries must be the points', %d", count,
                  knn->tree.count);
    SPATE_REQUIRE(k >= 1 && k <= SPATE_KNN_MAX_K, error, "k is %d, outside its range of 1 to %d", k,
                  SPATE_KNN_MAX_K);
    SPATE_REQUIRE(k <= candidates, error, "k is %d, but there are only %d points to choose from", k,
                  candidates);
    SPATE_TRY(check_count(count, spate_max(k, knn->tree.dimensions), "queries", error));

    const size_t results = (size_t)count * (size_t)k;
    spate_plane planes[] = {
        spate_bytes_written(neighbors, sizeof(int) * results, memory),
        spate_bytes_written(distances, sizeof(double) * results, memory),
        spate_bytes_read(queries, coordinates_size(knn, count), memory),
    };
    SPATE_TRY(spate_solver_begin(&knn->solver, planes, queries ? 3 : 2, error));
    const spate_search search = {
        planes[2].data, knn->is_float, count, k, (int *)planes[0].data, (double *)planes[1].data,
    };
    const spate_status status =
        queries ? check_coordinates(knn, search.queries, count, "queries", error) : SPATE_OK;
    if (status == SPATE_OK)
        search_in_batches(knn, search);
    return spate_solver_finish(&knn->solver, status, error);
}
