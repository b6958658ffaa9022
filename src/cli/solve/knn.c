#include "cli/solve/numbers.h"

typedef struct request {
    const char *queries;
    int k;
} request;

static const spate_option knn_options[] = {
    {"k", "Neighbours for each point", SPATE_INT(request, k, 1, SPATE_KNN_MAX_K)},
    {"queries", "Points to find neighbours for, in place of the points themselves",
     SPATE_TEXT(request, queries), .unit = SPATE_FILE},
    {0},
};

static void set_defaults(void *asked)
{
    *(request *)asked = (request){.k = 1};
}

static const spate_schema schema = {"knn", sizeof(request), set_defaults, knn_options};

static gboolean write_neighbors(task *job, int count, int k, const int *neighbors,
                                const double *distances, GError **error)
{
    FILE *stream = open_output(job, error);
    if (!stream)
        return FALSE;
    fputs("point,neighbor,distance\n", stream);
    for (int i = 0; i < count * k; i++) {
        fprintf(stream, "%d,%d,", i / k, neighbors[i]);
        spate_print_number(stream, distances[i], '\n');
    }
    return close_output(stream, error);
}

static gboolean search(task *job, spate_knn *knn, const double *queries, int count, int k,
                       GError **error)
{
    /* The library refuses a count past its limit before it touches these. */
    const gsize results = MIN((gsize)count * (gsize)k, SPATE_KNN_MAX_RESULTS);
    g_autofree int *neighbors = g_try_new(int, results);
    g_autofree double *distances = g_try_new(double, results);
    if (!neighbors || !distances)
        return FAIL(error, "out of memory for %zu neighbours", results);
    spate_error reason;
    return SUCCEEDS(spate_knn_search(knn, queries, count, k, neighbors, distances,
                                     SPATE_MEMORY_HOST, &reason),
                    error) &&
           write_neighbors(job, count, k, neighbors, distances, error);
}

static gboolean search_file(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    g_auto(spate_table) points = {0};
    g_auto(spate_table) queries = {0};
    spate_context *context = NULL;
    if (!read_table(&points, NULL, job->item->input, error) ||
        (asked->queries && !read_table(&queries, "--queries", asked->queries, error)) ||
        !(context = task_context(job, error)))
        return FALSE;
    if (asked->queries && queries.columns != points.columns)
        return FAIL(error, "its points have %d coordinates, but those of --queries have %d",
                    points.columns, queries.columns);
    json_object_set_int_member(job->figures, "points", points.rows);
    json_object_set_int_member(job->figures, "dimensions", points.columns);

    spate_error reason;
    spate_knn *knn = NULL;
    const gboolean done =
        SUCCEEDS(spate_knn_create(&knn, context, points.values, SPATE_TYPE_FLOAT64,
                                  SPATE_MEMORY_HOST, (int)points.rows, points.columns, &reason),
                 error) &&
        search(job, knn, queries.values, (int)(asked->queries ? queries.rows : points.rows),
               asked->k, error);
    spate_knn_destroy(knn);
    return done;
}

static int run(const command *self, int argc, char **argv)
{
    static const char *const formats[] = {"csv", NULL};
    static const file_kinds kinds = {is_table_extension, formats};
    request asked;
    g_auto(flags) options = {0};
    if (!flags_parse(&options, self, argc, argv, (flag_set[]){{&schema, &asked}, {0}}))
        return EXIT_USAGE;
    return run_on_files(self, &options, &kinds, search_file, &asked);
}

const command knn_command = {
    .name = "knn",
    .operands = "POINTS OUT.csv",
    .summary = "The exact nearest neighbours of points in 2 to 8 dimensions",
    .formats = "For a folder: csv",
    .examples = "  spate knn survey.xyz nearest.csv -k 1\n"
                "  spate knn towns.csv nearest.csv -k 3 --queries farms.npy",
    .run = run,
};
