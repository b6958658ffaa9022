/* The search of a KD-tree. It prunes by each node's true box, so it is exact however the tree was
 * split. */
#ifndef SPATE_SOLVE_KNN_SEARCH_H
#define SPATE_SOLVE_KNN_SEARCH_H

#include "solve/loops.h"

#define WILD 1e150 /* whose square, eight times over, a double still holds */

enum {
    DEEPEST = 26,
};

SPATE_INLINE double coordinate_at(const void *numbers, bool is_float, ptrdiff_t i)
{
    return is_float ? ((const float *)numbers)[i] : ((const double *)numbers)[i];
}

static void count_wild(spate_engine *engine, ptrdiff_t n, const void *numbers, bool is_float,
                       double *total)
{
    SUM_EACH(engine, n, i, total, sum += !(fabs(coordinate_at(numbers, is_float, i)) <= WILD));
}

/* Of node `index` of a level; the next node's is its end. */
SPATE_INLINE int first_point(int count, int level, int index)
{
    return (int)((int64_t)index * count >> level);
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

/* Squared, and summed as a point's is, so that it is never the larger. */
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
typedef struct shortlist {
    int *neighbors;
    double *distances;
    int length, k;
    double bound;
} shortlist;

SPATE_INLINE void enlist(shortlist *list, int neighbor, double distance)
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
                            shortlist *list, int dimensions)
{
    const int end = first_point(tree->count, tree->depth, leaf + 1);
    for (int i = first_point(tree->count, tree->depth, leaf); i < end; i++) {
        const double *point = tree->points + (ptrdiff_t)i * dimensions;
        double distance = 0;
        for (int axis = 0; axis < dimensions; axis++)
            distance += (point[axis] - query[axis]) * (point[axis] - query[axis]);
        if (distance < list->bound && i != own)
            enlist(list, tree->origins[i], distance);
    }
}

/* A node no nearer than the bound is left out, which keeps identical points cheap. */
SPATE_INLINE void search_one(const spate_tree *tree, const spate_search *search, int index,
                             int dimensions)
{
    const int own = search->queries ? -1 : index, leaves = 1 << tree->depth;
    double query[SPATE_KNN_MAX_DIMENSIONS];
    for (int axis = 0; axis < dimensions; axis++)
        query[axis] =
            coordinate_at(own < 0 ? search->queries : tree->points, own < 0 && search->is_float,
                          (ptrdiff_t)index * dimensions + axis);
    const ptrdiff_t first = (ptrdiff_t)(own < 0 ? index : tree->origins[index]) * search->k;
    shortlist list = {search->neighbors + first, search->distances + first, 0, search->k, INFINITY};

    int waiting[DEEPEST], count = 0;
    double gaps[DEEPEST];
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

/* The points themselves are searched in the tree's order, so that neighbours share their way. */
static void search_tree(spate_engine *engine, const spate_tree *given, const spate_search *asked)
{
    const spate_tree tree = *given;
    const spate_search search = *asked;
    if (tree.dimensions == 2)
        FOR_TASKS(engine, search.count, i, search_one(&tree, &search, search.first + (int)i, 2));
    else if (tree.dimensions == 3)
        FOR_TASKS(engine, search.count, i, search_one(&tree, &search, search.first + (int)i, 3));
    else
        FOR_TASKS(engine, search.count, i,
                  search_one(&tree, &search, search.first + (int)i, tree.dimensions));
}

#endif
