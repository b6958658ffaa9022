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
        return __byte_perm(of[row].at[byte / 4], 0,
                           bytes == 1 ? 0x4440 + byte % 4 : 0x4410 + 0x11 * (byte % 4));
    }

    /* That sample and the next pixel's, in the halves of a word. */
    template <int bytes>
    __device__ __forceinline__ uint32_t get_pair(int row, int byte) const
    {
        const int next = byte + pixel_bytes, low = byte % 4, high = next % 4;
        const uint32_t first = of[row].at[byte / 4], second = of[row].at[next / 4];
        if (bytes == 1 && byte / 4 == next / 4)
            return __byte_perm(first, 0, 0x4040 | low | high << 8);
        const uint32_t both =
            __byte_perm(first, second,
                        bytes == 1 ? 0x400 | low | high << 8 : 0x5410 + 0x11 * (low | high << 8));
        return bytes == 1 ? both & 0xff00ff : both;
    }

    __device__ __forceinline__ void put(int row, int byte, uint32_t sample)
    {
        of[row].at[byte / 4] += sample << 8 * (byte % 4);
    }

    static __device__ __forceinline__ bool is_whole(const spate_graph_plane &plane, int x)
    {
        return plane.alignment >= (int)alignof(Row) && (x + 4) * pixel_bytes <= plane.row_bytes;
    }

    static __device__ __forceinline__ uint8_t *row_at(const spate_graph_plane &plane, int x, int y)
    {
        return plane.data + y * plane.stride + x * pixel_bytes;
    }

    /* For rows that are unaligned, or cut short by the edge. No load waits for another. */
    static __device__ __noinline__ Patch load_bytes(const spate_graph_plane &plane, int x, int y)
    {
        const int last = plane.row_bytes - 1 - x * pixel_bytes;
        Patch patch = {};
        SPATE_UNROLL
        for (int row = 0; row < rows; row++) {
            const uint8_t *bytes = row_at(plane, x, spate_clamp(y + row, 0, plane.rows - 1));
            SPATE_UNROLL
            for (int i = 0; i < 4 * pixel_bytes; i++)
                patch.put(row, i, bytes[spate_min(i, last)]);
        }
        return patch;
    }

    static __device__ __noinline__ void store_bytes(uint8_t *bytes, int size, Row row)
    {
        SPATE_UNROLL
        for (int i = 0; i < 4 * pixel_bytes; i++)
            if (i < size)
                bytes[i] = (uint8_t)(row.at[i / 4] >> 8 * (i % 4));
    }

    /* A place outside the plane gets samples from somewhere in it. */
    __device__ __forceinline__ void load(const spate_graph_plane &plane, int x, int y)
    {
        x = (unsigned)(x * pixel_bytes) < (unsigned)plane.row_bytes ? x : 0;
        if (!is_whole(plane, x)) {
            *this = load_bytes(plane, x, y);
            return;
        }
        SPATE_UNROLL
        for (int row = 0; row < rows; row++)
            of[row] = *reinterpret_cast<const Row *>(
                row_at(plane, x, spate_clamp(y + row, 0, plane.rows - 1)));
    }

    __device__ __forceinline__ void store(const spate_graph_plane &plane, int x, int y) const
    {
        const int size = plane.row_bytes - x * pixel_bytes;
        if (is_whole(plane, x)) {
            SPATE_UNROLL
            for (int row = 0; row < rows; row++)
                if (y + row < plane.rows)
                    *reinterpret_cast<Row *>(row_at(plane, x, y + row)) = of[row];
        } else if (size > 0) {
            SPATE_UNROLL
            for (int row = 0; row < rows; row++)
                if (y + row < plane.rows)
                    store_bytes(row_at(plane, x, y + row), size, of[row]);
        }
    }
};

template <int count>
static __device__ __forceinline__ Vector<float, count> &vector_at(float *samples)
{
    return *reinterpret_cast<Vector<float, count> *>(samples);
}

/* As pairs. */
template <int count>
static __device__ __forceinline__ Vector<uint32_t, count / 2> &vector_at(uint16_t *samples)
{
    return *reinterpret_cast<Vector<uint32_t, count / 2> *>(samples);
}

/* One axis of a tile, on some grid. */
template <int length, int halo>
struct Span {
    static constexpr int count = length + 2 * halo, outside_count = 2 * halo;
    int start, size; /* the second is the image's */

    __device__ bool passes_edge() const
    {
        return start < halo || start + length + halo > size;
    }

    /* From 0 to `count`. */
    __device__ int place(int i) const
    {
        return start - halo + i;
    }

    /* From 0 to `outside_count`: the places before the image and after it. */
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
template <int pitch, int border, class T, class Across, class Down>
static __device__ __noinline__ void extend(T *origin, Across across, Down down)
{
    const auto fill = [&](int x, int y) {
        origin[(y - down.start) * pitch + x - across.start] =
            origin[(down.source(spate_border(border), y) - down.start) * pitch +
                   across.source(spate_border(border), x) - across.start];
    };
#pragma unroll 1
    for (int i = threadIdx.x; down.passes_edge() && i < Down::outside_count * Across::count;
         i += SPATE_GRAPH_THREADS) {
        const int y = down.outside(i / Across::count);
        if (down.holds(y))
            fill(across.place(i % Across::count), y);
    }
    /* The corners belong to the rows. */
#pragma unroll 1
    for (int i = threadIdx.x; across.passes_edge() && i < Across::outside_count * Down::count;
         i += SPATE_GRAPH_THREADS) {
        const int x = across.outside(i / Down::count), y = down.place(i % Down::count);
        if (across.holds(x) && (unsigned)y < (unsigned)down.size)
            fill(x, y);
    }
}
