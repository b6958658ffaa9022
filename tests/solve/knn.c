#include "solve/support.h"

enum {
    MOST = 100000,
    QUERIES = 60,
};

static double points[MOST * 8], distances[MOST * 3];
static int neighbors[MOST * 3];

static double distance_between(const double *a, const double *b, int dimensions)
{
    double total = 0;
    for (int axis = 0; axis < dimensions; axis++)
        total += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return sqrt(total);
}

/* Right if each is distinct and as far as it is said to be, and no other point is nearer than the
 * last. */
static void assert_nearest(const double *query, int own, int count, int dimensions, int k,
                           ptrdiff_t first)
{
    static bool is_taken[MOST];
    memset(is_taken, 0, (size_t)count);
    for (ptrdiff_t i = first; i < first + k; i++) {
        const ptrdiff_t found = neighbors[i];
        if (found == own || is_taken[found] || (i > first && distances[i] < distances[i - 1]) ||
            fabs(distances[i] - distance_between(query, points + found * dimensions, dimensions)) >
                1e-14 * distances[i])
            cr_assert_fail("result %td is wrong", i);
        is_taken[found] = true;
    }
    for (ptrdiff_t i = 0; i < count; i++)
        if (i != own && !is_taken[i] &&
            distance_between(query, points + i * dimensions, dimensions) <
                distances[first + k - 1] * (1 - 1e-14))
            cr_assert_fail("point %td of %d is nearer than result %td", i, count, first);
}

/* All are whole numbers that a float holds, except the map coordinates. */
static double coordinate(uint32_t kind, uint32_t *seed)
{
    switch (kind) {
    case 0:
        return random_below(seed, 60000);
    case 1:
        return random_below(seed, 3);
    case 2:
        return ldexp(1 + random_below(seed, 9), (int)random_below(seed, 60));
    case 3:
        return 7;
    default:
        return 1e6 + random_real(seed);
    }
}

Test(knn, every_kind_of_cloud_equals_brute_force)
{
    static const int counts[] = {2, 3, 16, 17, 33, 1000, MOST};
    for (uint32_t round = 0, seed = 3; round < 35; round++) {
        const int count = counts[round % 7],
                  dimensions = 2 + (int)random_below(&seed, count == MOST ? 3 : 7);
        const int k =
            1 + (int)random_below(&seed, (uint32_t)(count == MOST ? 3 : spate_min(count - 1, 40)));
        const spate_type type =
            round % 5 < 4 && round % 2 ? SPATE_TYPE_FLOAT32 : SPATE_TYPE_FLOAT64;
        double queries[QUERIES * 8];
        for (int i = 0; i < count * dimensions; i++)
            points[i] = coordinate(round % 5, &seed);
        for (int i = 0; i < QUERIES * dimensions; i++)
            queries[i] = coordinate(i % 9 ? round % 5 : 0, &seed);

        spate_context *context = open_variant(round % 2);
        vector given = vector_of(context, type, points, (size_t)count * (size_t)dimensions);
        spate_knn *knn = NULL;
        assert_ok(spate_knn_create(&knn, context, given.data, type, given.memory, count, dimensions,
                                   &error));
        vector_take(&given, NULL);
        assert_ok(
            spate_knn_search(knn, NULL, count, k, neighbors, distances, SPATE_MEMORY_HOST, &error));
        for (ptrdiff_t i = 0; i < count; i += 1 + count / 100)
            assert_nearest(points + i * dimensions, (int)i, count, dimensions, k, i * k);

        float narrow[QUERIES * 8];
        for (int i = 0; i < QUERIES * dimensions; i++)
            narrow[i] = (float)queries[i];
        assert_ok(spate_knn_search(knn, type == SPATE_TYPE_FLOAT32 ? (void *)narrow : queries,
                                   QUERIES, k, neighbors, distances, SPATE_MEMORY_HOST, &error));
        for (ptrdiff_t i = 0; i < QUERIES; i++)
            assert_nearest(queries + i * dimensions, -1, count, dimensions, k, i * k);
        spate_knn_destroy(knn);
        spate_context_destroy(context);
    }
}

Test(knn, bad_points_are_refused)
{
    spate_context *context = open_context(test_params());
    spate_knn *knn = NULL;
    const double wild[] = {0, 1, NAN, 2, 1e200, 3};
    assert_fails(
        spate_knn_create(&knn, context, wild, SPATE_TYPE_FLOAT64, SPATE_MEMORY_HOST, 3, 2, &error),
        SPATE_ERROR_ARGUMENT, "2 coordinates");
    assert_fails(spate_knn_create(&knn, context, wild, SPATE_TYPE_FLOAT64, SPATE_MEMORY_HOST,
                                  1 << 30, 2, &error),
                 SPATE_ERROR_LIMIT, "limit");
    assert_ok(
        spate_knn_create(&knn, context, wild, SPATE_TYPE_FLOAT64, SPATE_MEMORY_HOST, 1, 2, &error));
    assert_fails(spate_knn_search(knn, NULL, 1, 1, neighbors, distances, SPATE_MEMORY_HOST, &error),
                 SPATE_ERROR_ARGUMENT, "only 0 points");
    assert_fails(spate_knn_search(knn, wild, 2, 1, neighbors, distances, SPATE_MEMORY_HOST, &error),
                 SPATE_ERROR_ARGUMENT, "of the queries");
    spate_knn_destroy(knn);
    spate_context_destroy(context);
}

Test(knn, a_search_that_may_be_cancelled_is_whole_until_it_is)
{
    spate_context *context = open_context(test_params());
    const int count = 1500, k = 40;
    for (uint32_t i = 0, seed = 1; i < 2 * count; i++)
        points[i] = random_real(&seed);
    spate_knn *knn = NULL;
    assert_ok(spate_knn_create(&knn, context, points, SPATE_TYPE_FLOAT64, SPATE_MEMORY_HOST, count,
                               2, &error));
    int calls = 1000;
    spate_knn_set_cancel(knn, (spate_cancel){count_down, &calls});
    assert_ok(
        spate_knn_search(knn, NULL, count, k, neighbors, distances, SPATE_MEMORY_HOST, &error));
    for (ptrdiff_t i = 0; i < count; i += 7)
        assert_nearest(points + 2 * i, (int)i, count, 2, k, i * k);
    calls = 0;
    assert_fails(
        spate_knn_search(knn, NULL, count, k, neighbors, distances, SPATE_MEMORY_HOST, &error),
        SPATE_ERROR_CANCELLED, "interrupted");
    spate_knn_destroy(knn);
    spate_context_destroy(context);
}
