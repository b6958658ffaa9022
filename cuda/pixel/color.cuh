/* Loading and storing patches of any format, size and alignment. Each layout is a class.
 *
 * A thread reads down a column of patches: start() at the top, and then decode() each in turn.
 * fetch() is separate, so that a kernel can ask for `patches_in_flight` of them ahead of time.
 * store() takes a segment from a whole warp (see patch_x() and store_words()), and a row that is in
 * the image. */
#pragma once

#include "pixel/full_chroma.cuh"
#include "pixel/subsampled.cuh"

using Grey16 = Packed<GreyPixels<2>>;
using Rgb32 = Packed<Rgb32Pixels>;

/* Calls the generic lambda with the view's layout, on the host or in a kernel. */
#pragma nv_exec_check_disable
template <class Function>
static __host__ __device__ __forceinline__ auto with_layout(const spate_color_view &view,
                                                            Function function)
{
    switch (view.format) {
    case SPATE_FORMAT_GRAY8:
        return function(Packed<GreyPixels<1>>());
    case SPATE_FORMAT_GRAY16:
        return function(Grey16());
    case SPATE_FORMAT_RGB:
    case SPATE_FORMAT_BGR:
        return function(Packed<Rgb24Pixels>());
    case SPATE_FORMAT_RGBA64:
        return function(Packed<Rgba64Pixels>());
    case SPATE_FORMAT_NV12:
        return function(Yuv420<Interleaved<1>>());
    case SPATE_FORMAT_I420:
        return function(Yuv420<TwoPlanes>());
    case SPATE_FORMAT_P010:
        return function(Yuv420<Interleaved<2>>());
    case SPATE_FORMAT_YUY2:
    case SPATE_FORMAT_UYVY:
        return function(Packed422());
    case SPATE_FORMAT_AYUV:
        return function(Packed<AyuvPixels>());
    case SPATE_FORMAT_I422:
        return function(Planar422());
    case SPATE_FORMAT_I444:
        return function(Planar444());
    default:
        return function(Rgb32());
    }
}

template <class Layout>
static bool has_layout(const spate_color_view &view)
{
    return with_layout(view, [](auto own) { return std::is_same_v<decltype(own), Layout>; });
}

/* These two choose the layout in the kernel, where every thread takes the same branch. That costs
 * little time, but registers and much code. */

static __device__ __forceinline__ Patch load_patch(const spate_color_view &view, int x, int y)
{
    return with_layout(view, [&](auto layout) {
        const auto fetched = layout.fetch(view, x, y);
        layout.start(view, x, y);
        return layout.decode(view, fetched);
    });
}

static __device__ __forceinline__ void store_patch(const spate_color_view &view, int x, int y,
                                                   const Patch &patch)
{
    with_layout(view, [&](auto layout) { layout.store(view, x, y, patch); });
}

/* The same as a layout. */
struct AnyLayout {
    static constexpr int patches_in_flight = 1;
    using Fetched = int2;

    __device__ void start(const spate_color_view &, int, int)
    {
    }

    static __device__ Fetched fetch(const spate_color_view &, int x, int y)
    {
        return {x, y};
    }

    __device__ __forceinline__ Patch decode(const spate_color_view &view, Fetched place) const
    {
        return load_patch(view, place.x, place.y);
    }

    static __device__ __forceinline__ void store(const spate_color_view &view, int x, int y,
                                                 const Patch &patch)
    {
        store_patch(view, x, y, patch);
    }
};
