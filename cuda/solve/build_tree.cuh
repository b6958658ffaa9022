/* Builds a level at a time. One radix sort orders every node of the level along its own widest
 * axis, by a key of the node's number and the point's place in the node's box. */
#pragma once

#include <cub/device/device_radix_sort.cuh>

#include "loops.cuh"
#include "solve/knn/search.h"

/* Nodes above this level are measured in pieces, which are the size of its nodes. */
constexpr int piece_level = 12;

struct Points {
    const void *numbers;
    bool is_float;
    int dimensions;

    __device__ double at(int point, int axis) const
    {
        return coordinate_at(numbers, is_float, (ptrdiff_t)point * dimensions + axis);
    }
};

/* A warp for each node of `level`. Its parts are points, or else the boxes of `parts_level`. */
static __global__ void boxes_kernel(spate_tree tree, Points points, const int *order, int level,
                                    int parts_level)
{
    begin_kernel();
    const int index = (blockIdx.x * blockDim.x + threadIdx.x) / 32, dimensions = tree.dimensions;
    if (index >= 1 << level)
        return;
    const bool of_boxes = parts_level > level;
    const int count = of_boxes ? 1 << parts_level : tree.count;
    const int first = first_point(count, level, index), end = first_point(count, level, index + 1);
    for (int axis = 0; axis < dimensions; axis++) {
        double low = INFINITY, high = -INFINITY;
#pragma unroll 4
        for (int i = first + threadIdx.x % 32; i < end; i += 32) {
            const double *part = box_of(&tree, count + i, dimensions) + axis;
            const double least = of_boxes ? part[0] : points.at(order[i], axis);
            low = fmin(low, least);
            high = fmax(high, of_boxes ? part[dimensions] : least);
        }
        for (int distance = 16; distance; distance /= 2) {
            low = fmin(low, __shfl_xor_sync(~0u, low, distance));
            high = fmax(high, __shfl_xor_sync(~0u, high, distance));
        }
        if (threadIdx.x % 32 == 0) {
            box_of(&tree, (1 << level) + index, dimensions)[axis] = low;
            box_of(&tree, (1 << level) + index, dimensions)[dimensions + axis] = high;
        }
    }
}

static void measure_level(spate_engine *engine, const spate_tree &tree, Points points,
                          const int *order, int level)
{
    const int pieces = spate_max(level, spate_min(piece_level, tree.depth));
    start(engine, boxes_kernel, blocks_for(ptrdiff_t(32) << pieces), block_threads, tree, points,
          order, pieces, 0);
    if (pieces > level)
        start(engine, boxes_kernel, blocks_for(ptrdiff_t(32) << level), block_threads, tree, points,
              order, level, pieces);
}

static void make_keys(spate_engine *engine, spate_tree tree, Points points, const int *order,
                      unsigned *keys, int level, int place_bits)
{
    FOR_EACH(engine, tree.count, i, {
        const int index = (((i + 1) << level) - 1) / tree.count, dimensions = tree.dimensions;
        const double *box = box_of(&tree, (1 << level) + index, dimensions);
        const int axis = widest_axis(box, dimensions);
        const double span = box[dimensions + axis] - box[axis];
        const double share = span > 0 ? (points.at(order[i], axis) - box[axis]) / span : 0;
        keys[i] = (unsigned)index << place_bits | (unsigned)(share * ((1u << place_bits) - 1));
    });
}

static void build_tree(spate_engine *engine, const spate_tree *given, const void *numbers,
                       bool is_float)
{
    const spate_tree tree = *given;
    const Points points = {numbers, is_float, tree.dimensions};
    const cudaStream_t stream = engine->context->cuda->compute;
    cub::DoubleBuffer<unsigned> keys;
    cub::DoubleBuffer<int> order;
    size_t sort_size = 0;
    note(engine, cub::DeviceRadixSort::SortPairs(nullptr, sort_size, keys, order, tree.count, 0, 32,
                                                 stream));
    const size_t size = sizeof(int) * tree.count, sizes[] = {size, size, size, size, sort_size};
    void *parts[5];
    if (engine->failure.status || spate_buffer_divide(engine->context, &engine->context->scratch, 5,
                                                      sizes, parts, &engine->failure))
        return;
    keys = {(unsigned *)parts[0], (unsigned *)parts[1]};
    order = {(int *)parts[2], (int *)parts[3]};
    int *sorted = order.Current();
    FOR_EACH(engine, tree.count, i, sorted[i] = i);

    for (int level = 0; level < tree.depth; level++) {
        /* More places than a node has points, in whole passes of the sort. */
        const int key_bits = tree.depth <= 16 ? 24 : 32,
                  place_bits = spate_min(key_bits - level, 24);
        measure_level(engine, tree, points, order.Current(), level);
        make_keys(engine, tree, points, order.Current(), keys.Current(), level, place_bits);
        note(engine, cub::DeviceRadixSort::SortPairs(parts[4], sort_size, keys, order, tree.count,
                                                     0, level + place_bits, stream));
    }
    sorted = order.Current();
    measure_level(engine, tree, points, sorted, tree.depth);
    FOR_EACH(engine, tree.count, i, {
        tree.origins[i] = sorted[i];
        for (int axis = 0; axis < tree.dimensions; axis++)
            tree.points[i * tree.dimensions + axis] = points.at(sorted[i], axis);
    });
}
