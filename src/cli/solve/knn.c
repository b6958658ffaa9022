#include "cli/solve/points.h"

typedef struct request {
    const char *queries, *columns, *query_columns;
    int k;
} request;

static const spate_option knn_options[] = {
    {"k", "Neighbours for each point", SPATE_INT(request, k, 1, SPATE_KNN_MAX_K)},
    {"queries", "Points to find neighbours for, in place of the points themselves",
     SPATE_TEXT(request, queries), .unit = SPATE_FILE},
    {"columns", "The coordinates, by name or counted from 1; by default, as the header shows",
     SPATE_TEXT(request, columns), .unit = "X,Y,..."},
    {"query-columns", "The same for the queries; by default, as --columns",
     SPATE_TEXT(request, query_columns), .unit = "X,Y,..."},
    {0},
};

static void set_defaults(void *asked)
{
    *(request *)asked = (request){.k = 1};
}

static const spate_schema schema = {"knn", sizeof(request), set_defaults, knn_options};

/* The arc in degrees for a chord of the unit sphere. */
static double arc_of(double chord)
{
    return asin(fmin(chord / 2, 1)) * 360 / G_PI;
}

static gboolean write_neighbors(task *job, int count, int k, const int *neighbors,
                                const double *distances, bool are_chords, GError **error)
{
    FILE *stream = open_output(job, error);
    if (!stream)
        return FALSE;
    fputs("point,neighbor,distance\n", stream);
    for (int i = 0; i < count * k && !interrupted(); i++) {
        fprintf(stream, "%d,%d,", i / k, neighbors[i]);
        spate_print_number(stream, are_chords ? arc_of(distances[i]) : distances[i], '\n');
    }
    return close_output(stream, error) && (!interrupted() || FAIL(error, "interrupted"));
}

static gboolean search(task *job, spate_knn *knn, const double *queries, int count, int k,
                       bool is_on_sphere, GError **error)
{
    /* The library refuses a count past its limit before it touches these. */
    const gsize results = MIN((gsize)count * (gsize)k, SPATE_KNN_MAX_RESULTS);
    g_autofree int *neighbors = g_try_new(int, results);
    g_autofree double *distances = g_try_new(double, results);
    if (!neighbors || !distances)
        return FAIL(error, "out of memory for %zu neighbours", results);
    spate_error reason;
    spate_knn_set_cancel(knn, on_interruption);
    return SUCCEEDS(spate_knn_search(knn, queries, count, k, neighbors, distances,
                                     SPATE_MEMORY_HOST, &reason),
                    error) &&
           write_neighbors(job, count, k, neighbors, distances, is_on_sphere, error);
}

static gboolean read_queries(const request *asked, const cloud *points, cloud *queries,
                             GError **error)
{
    if (!cloud_read(queries, "--queries", asked->queries, "--query-columns",
                    asked->query_columns ? asked->query_columns : asked->columns, error))
        return FALSE;
    if (queries->table.columns != points->table.columns)
        return FAIL(error, "its points have %d coordinates, but those of --queries have %d",
                    points->table.columns, queries->table.columns);
    return asked->columns || asked->query_columns || cloud_align(queries, points, error);
}

/* Queries without such column names are taken to be in the points' order. */
static gboolean put_on_sphere(cloud *points, cloud *queries, GError **error)
{
    const int latitude = cloud_latitude(points), own = cloud_latitude(queries);
    if (!cloud_put_on_sphere(points, latitude < 0 ? own : latitude, error))
        return FALSE;
    if (queries->table.values && !cloud_put_on_sphere(queries, own < 0 ? latitude : own, error)) {
        g_prefix_error(error, "--queries: ");
        return FALSE;
    }
    return TRUE;
}

static void describe(task *job, const cloud *points)
{
    JsonArray *columns = json_array_new();
    for (int i = 0; i < points->table.columns; i++)
        json_array_add_int_element(columns, points->sources[i] + 1);
    json_object_set_int_member(job->figures, "points", points->table.rows);
    json_object_set_int_member(job->figures, "dimensions", points->table.columns);
    json_object_set_array_member(job->figures, "columns", columns);
}

static gboolean search_file(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_auto(cloud) points = {0};
    g_auto(cloud) queries = {0};
    spate_context *context = NULL;
    if (!cloud_read(&points, NULL, job->item->input, "--columns", asked->columns, error) ||
        (asked->queries && !read_queries(asked, &points, &queries, error)) ||
        !(context = task_context(job, error)))
        return FALSE;
    describe(job, &points);
    const bool is_on_sphere = cloud_latitude(&points) >= 0 || cloud_latitude(&queries) >= 0;
    json_object_set_boolean_member(job->figures, "great_circle", is_on_sphere);
    if (is_on_sphere && !put_on_sphere(&points, &queries, error))
        return FALSE;

    const spate_table *table = &points.table;
    spate_error reason;
    spate_knn *knn = NULL;
    const gboolean done =
        SUCCEEDS(spate_knn_create(&knn, context, table->values, SPATE_TYPE_FLOAT64,
                                  SPATE_MEMORY_HOST, (int)table->rows, table->columns, &reason),
                 error) &&
        search(job, knn, queries.table.values,
               (int)(asked->queries ? queries.table.rows : table->rows), asked->k, is_on_sphere,
               error);
    spate_knn_destroy(knn);
    return done;
}

static int is_cloud_extension(const char *extension)
{
    return is_table_extension(extension) ||
           extension_is_in(extension, EXTENSIONS("ply", "pts", "xyzn", "xyzrgb"));
}

static int run(const command *self, int argc, char **argv)
{
    static const char *const formats[] = {"csv", NULL};
    static const file_kinds kinds = {is_cloud_extension, formats};
    request asked;
    g_auto(flags) options = {0};
    if (!flags_parse(&options, self, argc, argv, (flag_set[]){{&schema, &asked}, {0}}))
        return EXIT_USAGE;
    if (asked.query_columns && !asked.queries)
        return usage_error(self, "--query-columns has no effect without --queries");
    return run_on_files(self, &options, &kinds,
                        &(batch){search_file, .data = &asked, .gpu_gains = GAINS_HEAVY_WORK});
}

const command knn_command = {
    .name = "knn",
    .operands = "POINTS OUT.csv",
    .summary = "The exact nearest neighbours of points in 2 to 8 dimensions",
    .formats = "For a folder: csv",
    .examples = "  spate knn survey.xyz nearest.csv -k 1\n"
                "  spate knn trees.csv nearest.csv --columns east,north\n"
                "  spate knn towns.csv nearest.csv -k 3 --queries farms.npy",
    .run = run,
};
