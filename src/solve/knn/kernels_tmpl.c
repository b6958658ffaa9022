/* Builds a KD-tree on the CPU, by splitting each node at the median of its widest axis. */
#include "solve/knn/kernels.h"

SPATE_INLINE void swap_points(const spate_tree *tree, ptrdiff_t i, ptrdiff_t j, int dimensions)
{
    for (int axis = 0; axis < dimensions; axis++) {
        const double kept = tree->points[i * dimensions + axis];
        tree->points[i * dimensions + axis] = tree->points[j * dimensions + axis];
        tree->points[j * dimensions + axis] = kept;
    }
    const int origin = tree->origins[i];
    tree->origins[i] = tree->origins[j];
    tree->origins[j] = origin;
}

/* Hoare's selection, which splits equal keys evenly. Random pivots keep it linear on sorted
 * input. */
SPATE_INLINE void select_middle(const spate_tree *tree, int axis, ptrdiff_t low, ptrdiff_t high,
                                ptrdiff_t middle, int dimensions)
{
    const double *keys = tree->points + axis;
    for (uint64_t seed = (uint64_t)low; low < high;) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        const ptrdiff_t chosen = low + (ptrdiff_t)((seed >> 32) * (uint64_t)(high - low + 1) >> 32);
        const double pivot = keys[chosen * dimensions];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (keys[i * dimensions] < pivot)
                i++;
            while (keys[j * dimensions] > pivot)
                j--;
            if (i <= j)
                swap_points(tree, i++, j--, dimensions);
        }
        low = middle > j ? i : low;
        high = middle < i ? j : high;
    }
}

SPATE_INLINE void split_node(const spate_tree *tree, int depth, int index, int dimensions)
{
    const int first = first_point(tree->count, depth, index);
    const int end = first_point(tree->count, depth, index + 1);
    double box[2 * SPATE_KNN_MAX_DIMENSIONS];
    for (int axis = 0; axis < dimensions; axis++) {
        box[axis] = INFINITY;
        box[dimensions + axis] = -INFINITY;
    }
    for (ptrdiff_t i = first; i < end; i++) {
        for (int axis = 0; axis < dimensions; axis++) {
            const double value = tree->points[i * dimensions + axis];
            box[axis] = value < box[axis] ? value : box[axis];
            box[dimensions + axis] =
                value > box[dimensions + axis] ? value : box[dimensions + axis];
        }
    }
    memcpy(box_of(tree, (1 << depth) + index, dimensions), box,
           2 * sizeof(*box) * (size_t)dimensions);
    if (depth < tree->height)
        select_middle(tree, widest_axis(box, dimensions), first, end - 1,
                      first_point(tree->count, depth + 1, 2 * index + 1), dimensions);
}

static void build_tree(spate_solver *solver, const spate_tree *given, const void *points,
                       bool is_float)
{
    const spate_tree tree = *given;
    FOR_EACH(solver, tree.count, i, {
        tree.origins[i] = (int)i;
        for (ptrdiff_t at = i * tree.dimensions; at < (i + 1) * tree.dimensions; at++)
            tree.points[at] = coordinate_at(points, is_float, at);
    });
    for (int depth = 0; depth <= tree.height; depth++) {
#pragma omp parallel for num_threads(threads_for(solver, pieces_for(tree.count)))
        for (int index = 0; index < 1 << depth; index++) {
            if (tree.dimensions == 3)
                split_node(&tree, depth, index, 3);
            else
                split_node(&tree, depth, index, tree.dimensions);
        }
    }
}

const spate_knn_kernels SPATE_KERNELS(knn) = {build_tree, search_tree, .batch_neighbors = 16384};
