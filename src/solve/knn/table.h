/* A KD-tree, and the kernels that build and search it. */
#ifndef SPATE_SOLVE_KNN_TABLE_H
#define SPATE_SOLVE_KNN_TABLE_H

#include "solve/solver.h"

/* Node i at depth d is node 2^d + i of the tree. Its first point is i * count / 2^d. */
typedef struct spate_tree {
    int count, dimensions, height;
    double *points; /* in the tree's order */
    int *origins;   /* each one's index as given */
    double *boxes;  /* for each node, its lows and then its highs */
} spate_tree;

typedef struct spate_search {
    const void *queries; /* or NULL for the tree's own points */
    bool is_float;
    int count, k;
    int *neighbors;
    double *distances;
    int first; /* of the `count` queries */
} spate_search;

typedef struct spate_knn_kernels {
    void (*build_tree)(spate_solver *solver, const spate_tree *tree, const void *points,
                       bool is_float);
    void (*search_tree)(spate_solver *solver, const spate_tree *tree, const spate_search *search);
    /* Neighbours for a thread to find between checks for cancellation, or 0 for no checks. */
    int batch_neighbors;
} spate_knn_kernels;

SPATE_DECLARE_KERNELS(knn, spate_knn_kernels);

#endif
