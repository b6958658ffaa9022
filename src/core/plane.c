#include "core/plane.h"

#include <spate/image.h>

/* Keeps every row's offset far inside ptrdiff_t, and inside what a CUDA copy accepts. */
#define MAX_STRIDE INT32_MAX

spate_status spate_check_size(int width, int height, const char *role, spate_error *error)
{
    SPATE_REQUIRE(width > 0 && height > 0, error, "%s is %dx%d, and has no pixels", role, width,
                  height);
    if (width > SPATE_MAX_SIDE || height > SPATE_MAX_SIDE ||
        (int64_t)width * height > SPATE_MAX_PIXELS)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "%s is %dx%d, past the limit of %d pixels and %d a side", role, width,
                          height, SPATE_MAX_PIXELS, SPATE_MAX_SIDE);
    return SPATE_OK;
}

spate_status spate_plane_check(const spate_plane *plane, size_t sample_bytes, const char *role,
                               spate_error *error)
{
    SPATE_REQUIRE(plane->stride >= -MAX_STRIDE && plane->stride <= MAX_STRIDE, error,
                  "%s has a stride of %td, past the limit of %d", role, plane->stride, MAX_STRIDE);
    SPATE_REQUIRE(spate_plane_pitch(plane) >= plane->row_bytes, error,
                  "%s has a stride of %td, shorter than its rows of %zu bytes", role, plane->stride,
                  plane->row_bytes);
    SPATE_REQUIRE(((uintptr_t)plane->data | spate_plane_pitch(plane)) % sample_bytes == 0, error,
                  "%s has %zu-bit samples at an odd address or stride", role, 8 * sample_bytes);
    return SPATE_OK;
}

bool spate_planes_overlap(spate_plane a, spate_plane b)
{
    const bool ordered = (uintptr_t)spate_plane_base(&a) <= (uintptr_t)spate_plane_base(&b);
    const spate_plane *low = ordered ? &a : &b, *high = ordered ? &b : &a;
    const size_t gap = (uintptr_t)spate_plane_base(high) - (uintptr_t)spate_plane_base(low);
    const size_t pitch = spate_plane_pitch(low);
    if (gap >= pitch * (size_t)(low->rows - 1) + low->row_bytes)
        return false;
    /* Two windows side by side in one frame interleave without touching. */
    const size_t column = gap % pitch;
    return pitch != spate_plane_pitch(high) || column < low->row_bytes ||
           column + high->row_bytes > pitch;
}
