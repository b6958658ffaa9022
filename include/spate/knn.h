/* Exact nearest neighbours, by a KD-tree. Distances are Euclidean, and are computed in double
 * whatever the points' type. */
#ifndef SPATE_KNN_H
#define SPATE_KNN_H

#include <spate/array.h>
#include <spate/convergence.h>

#define SPATE_KNN_MAX_DIMENSIONS 8
#define SPATE_KNN_MAX_K 1024
#define SPATE_KNN_MAX_RESULTS 250000000

/* Destroy it before its context. */
typedef struct spate_knn spate_knn;

/* Copies `count` points of 2 to 8 coordinates each, as FLOAT32 or FLOAT64, and builds the tree.
 * Coordinates must be within 1e150 of zero, and unless all are 0, not all within 1e-130. */
SPATE_API spate_status spate_knn_create(spate_knn **knn, spate_context *context, const void *points,
                                        spate_type type, spate_memory memory, int count,
                                        int dimensions, spate_error *error);
SPATE_API void spate_knn_destroy(spate_knn *knn);

/* For the searches that follow, on the CPU. */
SPATE_API void spate_knn_set_cancel(spate_knn *knn, spate_cancel cancel);

/* Gives k neighbours and k distances for each query, nearest first. Queries have the points' type.
 * With NULL for them, they are the points themselves, and none is its own neighbour. Which of two
 * at one distance comes first is not specified. All three arrays are in `memory`. */
SPATE_API spate_status spate_knn_search(spate_knn *knn, const void *queries, int count, int k,
                                        int *neighbors, double *distances, spate_memory memory,
                                        spate_error *error);

#endif
