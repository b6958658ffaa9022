/* What the source of source.c calls. */
#pragma once

#include "core/kernel.cuh"
#include "graph/arguments.h"
#include "pixel/color.h"
#include "pixel/power.h"

/* Values that move with one instruction, up to 16 bytes. */
template <class T, int count>
struct alignas(sizeof(T) * count % 16 == 0  ? 16
               : sizeof(T) * count % 8 == 0 ? 8
                                            : 4) Vector {
    T at[count];
};

/* The bytes of four pixels in each row. */
template <int pixel_bytes, int rows>
struct Patch {
    using Row = Vector<uint32_t, pixel_bytes>;
    Row of[rows];

    template <int bytes>
    __device__ __forceinline__ uint32_t get(int row, int byte) const
    {
        return of[row].at[byte / 4] >> 8 * (byte % 4) & ((1u << 8 * bytes) - 1);
    }

    __device__ __forceinline__ void put(int row, int byte, uint32_t sample)
    {
        of[row].at[byte / 4] += sample << 8 * (byte % 4);
    }

    static __device__ __forceinline__ bool is_whole(const spate_graph_plane &plane, int x, int y)
    {
        return plane.alignment >= (int)alignof(Row) && (x | y) >= 0 &&
               (x + 4) * pixel_bytes <= plane.row_bytes && y + rows <= plane.rows;
    }

    /* For a row that is unaligned, or not all in the plane. What is outside loads as 0. */
    static __device__ __noinline__ Row load_words(const uint8_t *bytes, int start, int size)
    {
        Row row = {};
        SPATE_UNROLL
        for (int i = 0, at = start; i < pixel_bytes; i++, at += 4) {
            if (at >= 0 && at + 4 <= size && (uintptr_t)bytes % 4 == 0)
                row.at[i] = *reinterpret_cast<const uint32_t *>(bytes + at);
            else
#pragma unroll 1
                for (int k = spate_max(-at, 0); k < spate_min(size - at, 4); k++)
                    row.at[i] |= (uint32_t)bytes[at + k] << 8 * k;
        }
        return row;
    }

    static __device__ __noinline__ void store_words(uint8_t *bytes, int start, int size, Row row)
    {
        SPATE_UNROLL
        for (int i = 0, at = start; i < pixel_bytes; i++, at += 4) {
            if (at + 4 <= size && (uintptr_t)bytes % 4 == 0)
                *reinterpret_cast<uint32_t *>(bytes + at) = row.at[i];
            else
#pragma unroll 1
                for (int k = 0; k < spate_min(size - at, 4); k++)
                    bytes[at + k] = (uint8_t)(row.at[i] >> 8 * k);
        }
    }

    static __device__ __forceinline__ int bytes_in_row(const spate_graph_plane &plane, int y)
    {
        return (unsigned)y < (unsigned)plane.rows ? plane.row_bytes : 0;
    }

    static __device__ __forceinline__ Row *row_at(const spate_graph_plane &plane, int x, int y)
    {
        return reinterpret_cast<Row *>(plane.data + y * plane.stride + x * pixel_bytes);
    }

    /* One branch, so that the rows' loads are in flight together. */
    __device__ __forceinline__ void load(const spate_graph_plane &plane, int x, int y)
    {
        if (is_whole(plane, x, y)) {
            SPATE_UNROLL
            for (int row = 0; row < rows; row++)
                of[row] = *row_at(plane, x, y + row);
        } else {
            SPATE_UNROLL
            for (int row = 0; row < rows; row++)
                of[row] = load_words(plane.data + (y + row) * plane.stride, x * pixel_bytes,
                                     bytes_in_row(plane, y + row));
        }
    }

    __device__ __forceinline__ void store(const spate_graph_plane &plane, int x, int y) const
    {
        if (is_whole(plane, x, y)) {
            SPATE_UNROLL
            for (int row = 0; row < rows; row++)
                *row_at(plane, x, y + row) = of[row];
        } else {
            SPATE_UNROLL
            for (int row = 0; row < rows; row++)
                store_words(plane.data + (y + row) * plane.stride, x * pixel_bytes,
                            bytes_in_row(plane, y + row), of[row]);
        }
    }
};

template <int count, class T>
static __device__ __forceinline__ Vector<T, count> &vector_at(T *samples)
{
    return *reinterpret_cast<Vector<T, count> *>(samples);
}

/* One axis of a tile, on some grid. */
struct Span {
    int start, length, halo, size; /* the last is the image's */

    /* From 0 to twice the halo: the places before the image and after it. */
    __device__ int outside(int i) const
    {
        return i < halo ? i - halo : size + i - halo;
    }

    __device__ bool holds(int place) const
    {
        return place >= start - halo && place < start + length + halo;
    }

    __device__ int source(spate_border border, int place) const
    {
        return spate_clamp(spate_border_index(border, place, size), start - halo,
                           start + length + halo - 1);
    }
};

/* Gives the places of a buffer that are just outside the image the values of their border. */
template <class T>
static __device__ __noinline__ void extend(T *origin, int pitch, spate_border border, Span across,
                                           Span down)
{
    const int columns = across.length + 2 * across.halo, rows = down.length + 2 * down.halo;
    const int in_rows = 2 * down.halo * columns, count = in_rows + 2 * across.halo * rows;
    for (int i = threadIdx.x; i < count; i += SPATE_GRAPH_THREADS) {
        const int x = i < in_rows ? across.start - across.halo + i % columns
                                  : across.outside((i - in_rows) / rows);
        const int y =
            i < in_rows ? down.outside(i / columns) : down.start - down.halo + (i - in_rows) % rows;
        /* The corners belong to the rows. */
        if (across.holds(x) && down.holds(y) && (i < in_rows || (unsigned)y < (unsigned)down.size))
            origin[(y - down.start) * pitch + x - across.start] =
                origin[(down.source(border, y) - down.start) * pitch + across.source(border, x) -
                       across.start];
    }
}
