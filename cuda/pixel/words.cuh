/* Moving part of a row to and from registers, at any alignment and up to any width.
 *
 * A row has `size` bytes, and a thread's part starts `offset` bytes into it. */
#pragma once

#include <type_traits>

#include "core/common.h"

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = ~0u;

template <int count>
struct Words {
    /* The widest access that divides them, in bytes. */
    static constexpr int vector = count % 4 == 0 ? 16 : count % 2 == 0 ? 8 : 4;
    uint32_t at[count];
};

template <int bytes>
using Vector =
    std::conditional_t<bytes == 16, uint4, std::conditional_t<bytes == 8, uint2, uint32_t>>;

/* A stride fits in an int, but the compiler would spend five instructions on this. */
static __device__ __forceinline__ uint8_t *rows_below(uint8_t *top, ptrdiff_t stride, int y)
{
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(top) : "r"(y), "r"((int)stride));
    __builtin_assume(__isGlobal(top));
    return top;
}

/* Bytes outside the row come back as anything. Every access is aligned and holds a byte of the row,
 * so none can fault. If `is_aligned`, the row and the offset are multiples of `unit`. */
template <int count, bool is_aligned, int unit = Words<count>::vector>
static __device__ __forceinline__ Words<count> load_words(const uint8_t *row, int offset, int size)
{
    const uint8_t *address = row + offset;
    Words<count> words;
    if constexpr (is_aligned) {
#pragma unroll
        for (int i = 0; i < 4 * count; i += unit) {
            Vector<unit> vector = {};
            if ((unsigned)(offset + i) < (unsigned)size)
                vector = *reinterpret_cast<const Vector<unit> *>(address + i);
            memcpy(&words.at[i / 4], &vector, unit);
        }
    } else {
        const int skew = (uintptr_t)address % 4;
        const auto *whole = reinterpret_cast<const uint32_t *>(address - skew);
        uint32_t around[count + 1];
#pragma unroll
        for (int i = 0; i <= count; i++)
            around[i] = (unsigned)(offset - skew + 4 * i + 3) < (unsigned)size + 3 ? whole[i] : 0;
#pragma unroll
        for (int i = 0; i < count; i++)
            words.at[i] = __funnelshift_r(around[i], around[i + 1], 8 * skew);
    }
    return words;
}

/* Calls the generic lambda with std::true_type or std::false_type. Put all of a thread's loads in
 * one call, so that they are in flight together. */
template <class Function>
static __device__ __forceinline__ auto with_alignment(bool is_aligned, Function function)
{
    if (is_aligned)
        return function(std::true_type());
    return function(std::false_type());
}

constexpr int STAGED_WARPS = 8, STAGED_WORDS = 8;

/* The warp's room in shared memory, with a spare word on each side. */
static __device__ __forceinline__ uint32_t *staged_words()
{
    __shared__ uint4 room[STAGED_WARPS][STAGED_WORDS * WARP / 4 + 2];
    return &room[threadIdx.y][1].x;
}

/* Writes the staged bytes from `first` to `end`: by aligned words, and singly at both ends. */
static __device__ __noinline__ void write_staged(uint8_t *address, int first, int end)
{
    __builtin_assume(__isGlobal(address));
    const uint32_t *staged = staged_words();
    const int lane = threadIdx.x, skew = (uintptr_t)address % 4;
    __syncwarp();
#pragma unroll 1
    for (int i = (first + skew + 3) / 4 + lane; 4 * i + 4 <= end + skew; i += WARP)
        reinterpret_cast<uint32_t *>(address - skew)[i] =
            __funnelshift_l(staged[i - 1], staged[i], 8 * skew);
    const int byte = lane < 3 ? first + lane : end + 2 - lane;
    if ((skew | end % 4) && lane < 6 && byte >= first && byte < end)
        address[byte] = reinterpret_cast<const uint8_t *>(staged)[byte];
    __syncwarp();
}

/* A whole warp calls this with consecutive parts of one row, in a block that is WARP wide and at
 * most STAGED_WARPS high. Nothing is written past the row, or by the lanes before `first_lane`.
 * `alignment` is a power of two that divides the row's address. */
template <int count>
static __device__ __forceinline__ void store_words(uint8_t *row, int offset, int size,
                                                   const Words<count> &words, int alignment,
                                                   int first_lane = 0)
{
    static_assert(count <= STAGED_WORDS);
    constexpr int bytes = 4 * count, unit = Words<count>::vector;
    const int lane = threadIdx.x, start = offset - lane * bytes;
    const bool is_inside = start + WARP * bytes <= size;
    const auto copy_to = [&](uint8_t *address) {
#pragma unroll
        for (int i = 0; i < bytes; i += unit) {
            Vector<unit> vector;
            memcpy(&vector, &words.at[i / 4], unit);
            *reinterpret_cast<Vector<unit> *>(address + i) = vector;
        }
    };

    /* Three words from each lane would write every sector of memory three times. */
    if (count % 3 && alignment >= unit && (size % bytes == 0 || is_inside)) {
        if (lane >= first_lane && offset < size)
            copy_to(row + offset);
        return;
    }
    uint32_t *staged = staged_words();
    copy_to(reinterpret_cast<uint8_t *>(staged + lane * count));
    if (count == 3 && alignment >= 16 && is_inside && first_lane == 0) {
        __syncwarp();
        if (lane < WARP * bytes / 16)
            reinterpret_cast<uint4 *>(row + start)[lane] = reinterpret_cast<uint4 *>(staged)[lane];
        __syncwarp();
    } else {
        write_staged(row + start, first_lane * bytes, min(size - start, WARP * bytes));
    }
}
