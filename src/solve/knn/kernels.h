/* The search of a KD-tree. It prunes by each node's true box, so it is exact however the tree was
 * split. */
#ifndef SPATE_SOLVE_KNN_KERNELS_H
#define SPATE_SOLVE_KNN_KERNELS_H

#include "solve/knn/table.h"
#include "solve/loops.h"

enum {
    MAX_HEIGHT = 26,
};

SPATE_INLINE double coordinate_at(const void *numbers, bool is_float, ptrdiff_t i)
{
    return is_float ? ((const float *)numbers)[i] : ((const double *)numbers)[i];
}

/* The first point of node `index` at this depth. The next node's first point is its end. */
SPATE_INLINE int first_point(int count, int depth, int index)
{
    return (int)((int64_t)index * count >> depth);
}

SPATE_INLINE double *box_of(const spate_tree *tree, int node, int dimensions)
{
    return tree->boxes + (ptrdiff_t)node * 2 * dimensions;
}

SPATE_INLINE int widest_axis(const double *box, int dimensions)
{
    int widest = 0;
    for (int axis = 1; axis < dimensions; axis++)
        if (box[dimensions + axis] - box[axis] > box[dimensions + widest] - box[widest])
            widest = axis;
    return widest;
}

/* The squared distance. It is summed in the same order as a point's, so rounding never makes it the
 * larger. */
SPATE_INLINE double distance_to_box(const double *box, const double *query, int dimensions)
{
    double total = 0;
    for (int axis = 0; axis < dimensions; axis++) {
        const double raised = query[axis] > box[axis] ? query[axis] : box[axis];
        const double nearest = raised < box[dimensions + axis] ? raised : box[dimensions + axis];
        total += (nearest - query[axis]) * (nearest - query[axis]);
    }
    return total;
}

/* The nearest so far, in order, with squared distances. */
typedef struct neighbor_list {
    int *neighbors;
    double *distances;
    int length, k;
    double bound;
} neighbor_list;

SPATE_INLINE void insert_neighbor(neighbor_list *list, int neighbor, double distance)
{
    list->length += list->length < list->k;
    int place = list->length - 1;
    for (; place > 0 && list->distances[place - 1] > distance; place--) {
        list->distances[place] = list->distances[place - 1];
        list->neighbors[place] = list->neighbors[place - 1];
    }
    list->distances[place] = distance;
    list->neighbors[place] = neighbor;
    if (list->length == list->k)
        list->bound = place == list->k - 1 ? distance : list->distances[list->k - 1];
}

SPATE_INLINE void scan_leaf(const spate_tree *tree, int leaf, const double *query, int own,
                            neighbor_list *list, int dimensions)
{
    const int end = first_point(tree->count, tree->height, leaf + 1);
    for (int i = first_point(tree->count, tree->height, leaf); i < end; i++) {
        const double *point = tree->points + (ptrdiff_t)i * dimensions;
        double distance = 0;
        for (int axis = 0; axis < dimensions; axis++)
            distance += (point[axis] - query[axis]) * (point[axis] - query[axis]);
        if (distance < list->bound && i != own)
            insert_neighbor(list, tree->origins[i], distance);
    }
}

/* Skips every node that is no nearer than the bound, so duplicate points cost little. */
SPATE_INLINE void search_one(const spate_tree *tree, const spate_search *search, int index,
                             int dimensions)
{
    const int own = search->queries ? -1 : index, leaves = 1 << tree->height;
    double query[SPATE_KNN_MAX_DIMENSIONS];
    for (int axis = 0; axis < dimensions; axis++)
        query[axis] =
            coordinate_at(own < 0 ? search->queries : tree->points, own < 0 && search->is_float,
                          (ptrdiff_t)index * dimensions + axis);
    const ptrdiff_t first = (ptrdiff_t)(own < 0 ? index : tree->origins[index]) * search->k;
    neighbor_list list = {search->neighbors + first, search->distances + first, 0, search->k,
                          INFINITY};

    int waiting[MAX_HEIGHT], count = 0;
    double gaps[MAX_HEIGHT];
    for (int node = 1; node;) {
        while (node && node < leaves) {
            const double low =
                distance_to_box(box_of(tree, 2 * node, dimensions), query, dimensions);
            const double high =
                distance_to_box(box_of(tree, 2 * node + 1, dimensions), query, dimensions);
            const double near = high < low ? high : low, far = high < low ? low : high;
            node = 2 * node + (high < low);
            if (far < list.bound) {
                waiting[count] = node ^ 1;
                gaps[count++] = far;
            }
            node = near < list.bound ? node : 0;
        }
        if (node)
            scan_leaf(tree, node - leaves, query, own, &list, dimensions);
        for (node = 0; !node && count > 0; count--)
            node = gaps[count - 1] < list.bound ? waiting[count - 1] : 0;
    }
    for (int i = 0; i < list.k; i++)
        list.distances[i] = sqrt(list.distances[i]);
}

/* A search for the tree's own points goes in tree order, so that adjacent queries visit the same
 * nodes. */
static void search_tree(spate_solver *solver, const spate_tree *given, const spate_search *asked)
{
    const spate_tree tree = *given;
    const spate_search search = *asked;
    if (tree.dimensions == 2)
        FOR_TASKS(solver, search.count, i, search_one(&tree, &search, search.first + (int)i, 2));
    else if (tree.dimensions == 3)
        FOR_TASKS(solver, search.count, i, search_one(&tree, &search, search.first + (int)i, 3));
    else
        FOR_TASKS(solver, search.count, i,
                  search_one(&tree, &search, search.first + (int)i, tree.dimensions));
}

#endif
