/* Moving part of a row to and from registers, at any alignment and up to any width.
 *
 * A row has `size` bytes, and a thread's part starts `offset` bytes into it. */
#pragma once

#include <type_traits>

#include "core/common.h"

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = ~0u;

#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

template <int count>
struct Words {
    /* The widest access that divides them, in bytes. */
    static constexpr int vector = count % 4 == 0 ? 16 : count % 2 == 0 ? 8 : 4;
    uint32_t at[count];
};

template <int bytes>
using Vector = std::conditional_t<
    bytes == 16, uint4,
    std::conditional_t<bytes == 8, uint2, std::conditional_t<bytes == 4, uint32_t, uint16_t>>>;

/* Row y of a plane, whose stride fits in an int. A thread's addresses in several rows then cost one
 * instruction each. */
struct Row {
    uint8_t *top;
    int stride, y;

    __device__ Row(const uint8_t *first, ptrdiff_t step = 0, int row = 0)
        : top(const_cast<uint8_t *>(first)), stride((int)step), y(row)
    {
    }

    __device__ __forceinline__ uint8_t *operator+(int offset) const
    {
        uint8_t *address = top + offset;
        asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(address) : "r"(y), "r"(stride));
        __builtin_assume(__isGlobal(address));
        return address;
    }
};

/* Bytes outside the row come back as anything. Every access is aligned and holds a byte of the row,
 * so none can fault. If `is_aligned`, the row and the offset are multiples of `unit`. */
template <int count, bool is_aligned, int unit = Words<count>::vector>
static __device__ __forceinline__ Words<count> load_words(Row row, int offset, int size)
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

template <class Unit, int count>
static __device__ __forceinline__ void write_words(uint8_t *address, const Words<count> &words)
{
#pragma unroll
    for (int i = 0; i < 4 * count; i += sizeof(Unit)) {
        Unit unit;
        memcpy(&unit, reinterpret_cast<const uint8_t *>(words.at) + i, sizeof(Unit));
        *reinterpret_cast<Unit *>(address + i) = unit;
    }
}

/* Fewer bytes than there are. Unless that is one word, the address is aligned to a word. */
template <int count>
static __device__ __forceinline__ void write_first_bytes(uint8_t *address,
                                                         const Words<count> &words, int bytes)
{
    uint32_t last = words.at[0];
#pragma unroll
    for (int i = 1; i < count; i++)
        if (4 * i <= bytes) {
            reinterpret_cast<uint32_t *>(address)[i - 1] = words.at[i - 1];
            last = words.at[i];
        }
#pragma unroll
    for (int i = 0; i < 3; i++)
        if (i < bytes % 4)
            address[(bytes & ~3) + i] = last >> 8 * i;
}

/* A whole warp calls this with consecutive parts of one row, in a block that is WARP wide and at
 * most STAGED_WARPS high. Nothing is written past the row, or by the lanes before `first_lane`.
 *
 * Each store of a lane is a write to every sector that the warp covers, so parts that would need
 * many pass through shared memory instead. */
template <int count>
static __device__ __forceinline__ void store_words(Row row, int offset, int size,
                                                   const Words<count> &words, int first_lane = 0)
{
    static_assert(count <= STAGED_WORDS);
    constexpr int bytes = 4 * count, unit = Words<count>::vector;
    const int lane = threadIdx.x;
    uint8_t *address = row + offset;
    const unsigned skew = (uintptr_t)address % unit;
    const bool is_mine = lane >= first_lane && offset < size, is_whole = offset + bytes <= size;

    if (count % 3 && skew == 0) {
        if (is_mine && is_whole)
            write_words<Vector<unit>>(address, words);
        if (__builtin_expect(is_mine && !is_whole, 0))
            write_first_bytes(address, words, size - offset);
        return;
    }
    if (count == 1 || (count % 3 && skew % (unit / 2) == 0)) {
        if (is_mine && !is_whole) {
            write_first_bytes(address, words, size - offset);
        } else if (is_mine && skew % (unit / 2) == 0) {
            write_words<Vector<unit / 2>>(address, words);
        } else if (is_mine) {
            address[0] = words.at[0];
            *reinterpret_cast<uint16_t *>(address + 1) = words.at[0] >> 8;
            address[3] = words.at[0] >> 24;
        }
        return;
    }
    uint32_t *staged = staged_words();
    write_words<Vector<unit>>(reinterpret_cast<uint8_t *>(staged + lane * count), words);
    uint8_t *start = address - lane * bytes;
    const int left = size - (offset - lane * bytes);
    if (count == 3 && (uintptr_t)start % 16 == 0 && left >= WARP * bytes && first_lane == 0) {
        __syncwarp();
        if (lane < WARP * bytes / 16)
            reinterpret_cast<uint4 *>(start)[lane] = reinterpret_cast<uint4 *>(staged)[lane];
        __syncwarp();
    } else {
        write_staged(start, first_lane * bytes, min(left, WARP * bytes));
    }
}
