#include "pixel/image.h"

_Static_assert(sizeof(spate_image) == 64 + 8 * sizeof(void *), "new fields replace reserved ones");

enum {
    ROW_ALIGNMENT = 64,
    PLANE_ALIGNMENT = 512,
};

static int plane_count(const spate_image *image)
{
    return spate_format_describe(image->format)->planes;
}

spate_status spate_image_check_description(const spate_image *image, const char *role,
                                           spate_error *error)
{
    SPATE_REQUIRE(image, error, "%s is NULL", role);
    SPATE_REQUIRE(spate_format_describe(image->format), error, "%s has the unknown format %d", role,
                  image->format);
    SPATE_REQUIRE((unsigned)image->memory <= SPATE_MEMORY_DEVICE, error,
                  "%s has the unknown memory %d", role, image->memory);
    SPATE_REQUIRE((unsigned)image->range <= SPATE_RANGE_LIMITED, error,
                  "%s has the unknown range %d", role, image->range);
    SPATE_REQUIRE((unsigned)image->matrix <= SPATE_MATRIX_BT2020, error,
                  "%s has the unknown matrix %d", role, image->matrix);
    SPATE_REQUIRE((unsigned)image->chroma_site <= SPATE_CHROMA_SITE_CENTER, error,
                  "%s has the unknown chroma site %d", role, image->chroma_site);
    SPATE_REQUIRE((unsigned)image->transfer <= SPATE_TRANSFER_LINEAR, error,
                  "%s has the unknown transfer %d", role, image->transfer);
    SPATE_REQUIRE((unsigned)image->primaries <= SPATE_PRIMARIES_BT470BG, error,
                  "%s has the unknown primaries %d", role, image->primaries);
    for (size_t i = 0; i < SPATE_COUNT(image->reserved); i++)
        SPATE_REQUIRE(image->reserved[i] == 0, error, "%s has reserved fields that are not zero",
                      role);
    return spate_check_size(image->width, image->height, role, error);
}

spate_status spate_image_check(const spate_image *image, const char *role, spate_error *error)
{
    SPATE_TRY(spate_image_check_description(image, role, error));
    const bool wide = spate_format_describe(image->format)->depth > 8;
    for (int i = 0; i < plane_count(image); i++) {
        const spate_plane plane = spate_image_plane(image, i);
        SPATE_REQUIRE(plane.data, error, "plane %d of %s is NULL", i, role);
        SPATE_TRY(spate_plane_check(&plane, wide ? 2 : 1, role, error));
    }
    return SPATE_OK;
}

spate_image spate_image_in_usual_gamut(const spate_image *image)
{
    spate_image usual = *image;
    if (image->primaries == SPATE_PRIMARIES_SMPTE170M ||
        image->primaries == SPATE_PRIMARIES_BT470BG)
        usual.primaries = SPATE_PRIMARIES_BT709;
    return usual;
}

bool spate_images_overlap(const spate_image *a, const spate_image *b)
{
    for (int i = 0; i < plane_count(a); i++)
        for (int j = 0; j < plane_count(b); j++)
            if (spate_planes_overlap(spate_image_plane(a, i), spate_image_plane(b, j)))
                return true;
    return false;
}

spate_status spate_image_check_pair(const spate_context *context, const spate_image *src,
                                    const spate_image *dst, spate_error *error)
{
    SPATE_REQUIRE(context, error, "context is NULL");
    SPATE_TRY(spate_image_check(dst, "dst", error));
    SPATE_TRY(spate_image_check(src, "src", error));
    SPATE_REQUIRE(src->width == dst->width && src->height == dst->height, error,
                  "src is %dx%d but dst is %dx%d", src->width, src->height, dst->width,
                  dst->height);
    SPATE_REQUIRE(!spate_images_overlap(src, dst), error, "src and dst overlap in memory");
    return SPATE_OK;
}

spate_status spate_image_check_same_format(const spate_image *src, const spate_image *dst,
                                           spate_error *error)
{
    SPATE_REQUIRE(src->format == dst->format, error, "src is %s but dst is %s",
                  spate_format_describe(src->format)->name,
                  spate_format_describe(dst->format)->name);
    return SPATE_OK;
}

spate_status spate_image_check_fields(const spate_image *frame, const char *role,
                                      spate_error *error)
{
    const int rows = 2 << spate_format_describe(frame->format)->halved_y;
    SPATE_REQUIRE(frame->height % rows == 0, error,
                  "%s is interlaced, so its height must be a multiple of %d and not %d; or "
                  "deinterlace it first",
                  role, rows, frame->height);
    return SPATE_OK;
}

size_t spate_image_lay_out(spate_image *image, void *data)
{
    size_t size = 0;
    for (int i = 0; i < plane_count(image); i++) {
        const spate_plane plane = spate_image_plane(image, i);
        const size_t stride = spate_align(plane.row_bytes, ROW_ALIGNMENT);
        image->stride[i] = (ptrdiff_t)stride;
        image->data[i] = data ? (uint8_t *)data + size : NULL;
        size += spate_align(stride * (size_t)plane.rows, PLANE_ALIGNMENT);
    }
    return size;
}

spate_status spate_image_copy_planes(spate_context *context, const spate_image *src,
                                     const spate_image *dst, int first, spate_error *error)
{
    for (int i = first; i < plane_count(src); i++) {
        const spate_plane from = spate_image_plane(src, i), to = spate_image_plane(dst, i);
        SPATE_TRY(context->backend.copy(context, &from, &to, error));
    }
    return SPATE_OK;
}
