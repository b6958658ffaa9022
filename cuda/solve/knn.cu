/* Builds a KD-tree, one depth at a time. A single radix sort orders every node at that depth along
 * its own widest axis. The key is the node's number, and then the point's position in the node's
 * box. */
#include <cub/device/device_radix_sort.cuh>

#include "solve/knn/kernels.h"

/* The boxes of shallower nodes are merged from the boxes at this depth. */
constexpr int piece_depth = 12;

struct Points {
    const void *numbers;
    bool is_float;
    int dimensions;

    __device__ double at(int point, int axis) const
    {
        return coordinate_at(numbers, is_float, (ptrdiff_t)point * dimensions + axis);
    }
};

/* Finds each node's box with one warp, from its points or from the boxes at `parts_depth`. */
static __global__ void boxes_kernel(spate_tree tree, Points points, const int *order, int depth,
                                    int parts_depth)
{
    begin_kernel();
    const int index = (blockIdx.x * blockDim.x + threadIdx.x) / 32, dimensions = tree.dimensions;
    if (index >= 1 << depth)
        return;
    const bool of_boxes = parts_depth > depth;
    const int count = of_boxes ? 1 << parts_depth : tree.count;
    const int first = first_point(count, depth, index), end = first_point(count, depth, index + 1);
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
            box_of(&tree, (1 << depth) + index, dimensions)[axis] = low;
            box_of(&tree, (1 << depth) + index, dimensions)[dimensions + axis] = high;
        }
    }
}

static void measure_nodes(spate_solver *solver, const spate_tree &tree, Points points,
                          const int *order, int depth)
{
    const int pieces = spate_max(depth, spate_min(piece_depth, tree.height));
    start(solver, boxes_kernel, blocks_for(ptrdiff_t(32) << pieces), block_threads, tree, points,
          order, pieces, 0);
    if (pieces > depth)
        start(solver, boxes_kernel, blocks_for(ptrdiff_t(32) << depth), block_threads, tree, points,
              order, depth, pieces);
}

static void make_keys(spate_solver *solver, spate_tree tree, Points points, const int *order,
                      unsigned *keys, int depth, int place_bits)
{
    FOR_EACH(solver, tree.count, i, {
        const int index = (((i + 1) << depth) - 1) / tree.count, dimensions = tree.dimensions;
        const double *box = box_of(&tree, (1 << depth) + index, dimensions);
        const int axis = widest_axis(box, dimensions);
        const double span = box[dimensions + axis] - box[axis];
        const double share = span > 0 ? (points.at(order[i], axis) - box[axis]) / span : 0;
        keys[i] = (unsigned)index << place_bits | (unsigned)(share * ((1u << place_bits) - 1));
    });
}

static void build_tree(spate_solver *solver, const spate_tree *given, const void *numbers,
                       bool is_float)
{
    const spate_tree tree = *given;
    const Points points = {numbers, is_float, tree.dimensions};
    const cudaStream_t stream = solver->context->cuda->compute;
    cub::DoubleBuffer<unsigned> keys;
    cub::DoubleBuffer<int> order;
    size_t sort_size = 0;
    check_cuda(solver, cub::DeviceRadixSort::SortPairs(nullptr, sort_size, keys, order, tree.count,
                                                       0, 32, stream));
    const size_t size = sizeof(int) * tree.count, sizes[] = {size, size, size, size, sort_size};
    void *parts[5];
    if (solver->failure.status || spate_buffer_divide(solver->context, &solver->context->scratch, 5,
                                                      sizes, parts, &solver->failure))
        return;
    keys = {(unsigned *)parts[0], (unsigned *)parts[1]};
    order = {(int *)parts[2], (int *)parts[3]};
    int *sorted = order.Current();
    FOR_EACH(solver, tree.count, i, sorted[i] = i);

    for (int depth = 0; depth < tree.height; depth++) {
        /* Use more positions than a node has points, and a whole number of sort passes. */
        const int key_bits = tree.height <= 16 ? 24 : 32,
                  place_bits = spate_min(key_bits - depth, 24);
        measure_nodes(solver, tree, points, order.Current(), depth);
        make_keys(solver, tree, points, order.Current(), keys.Current(), depth, place_bits);
        check_cuda(solver,
                   cub::DeviceRadixSort::SortPairs(parts[4], sort_size, keys, order, tree.count, 0,
                                                   depth + place_bits, stream));
    }
    sorted = order.Current();
    measure_nodes(solver, tree, points, sorted, tree.height);
    FOR_EACH(solver, tree.count, i, {
        tree.origins[i] = sorted[i];
        for (int axis = 0; axis < tree.dimensions; axis++)
            tree.points[i * tree.dimensions + axis] = points.at(sorted[i], axis);
    });
}

const spate_knn_kernels SPATE_KERNELS(knn) = {build_tree, search_tree};
