#include "ops/j2k/options.h"

#include "pixel/format.h"

static const char *const profiles[] = {"lossless", "lossy", "cinema2k", "cinema4k", NULL};

static const spate_option options[] = {
    {"profile", "The kind of codestream", SPATE_CHOICE(spate_j2k_params, profile, profiles)},
    {"bytes", "The most bytes in a lossy or cinema frame, such as 500k",
     SPATE_NUMBER(spate_j2k_params, bytes, 1, SPATE_J2K_MAX_BYTES), .unit = "B"},
    {"quality", "The PSNR in dB at which a frame is good enough; lossy without bytes takes 45",
     SPATE_NUMBER(spate_j2k_params, quality, 10, 100)},
    {"depth", "Bits in a sample, from 8 to 16; 0 keeps the input's",
     SPATE_INT(spate_j2k_params, depth, 0, 16)},
    {"no-alpha", "Flatten the picture onto black", SPATE_SWITCH(spate_j2k_params, no_alpha)},
    {"fps", "The frame rate that sets a cinema frame's size; auto is the video's, or 24",
     SPATE_NUMBER(spate_j2k_params, fps, 1, 120)},
    {"gamma", "For cinema, the gamma of an SDR input, such as 2.4; auto is sRGB's curve",
     SPATE_NUMBER(spate_j2k_params, gamma, 1, 3)},
    {"xyz", "For cinema, the input is X'Y'Z' already", SPATE_SWITCH(spate_j2k_params, xyz)},
    {0},
};

static spate_status check(const void *data, spate_error *error)
{
    const spate_j2k_params *params = data;
    const bool is_cinema = spate_j2k_is_cinema(params->profile);
    SPATE_REQUIRE(params->profile != SPATE_J2K_LOSSLESS ||
                      (params->bytes == SPATE_AUTO && params->quality == SPATE_AUTO),
                  error, "%s contradicts profile=lossless; set profile=lossy",
                  params->bytes == SPATE_AUTO ? "quality" : "bytes");
    SPATE_REQUIRE(!params->depth || params->depth >= 8, error, "depth is %d, outside 8 to 16",
                  params->depth);
    SPATE_REQUIRE(!is_cinema || !params->depth || params->depth == 12, error,
                  "depth is %d, and the cinema profiles have 12 bits", params->depth);
    SPATE_REQUIRE(is_cinema ||
                      (params->fps == SPATE_AUTO && params->gamma == SPATE_AUTO && !params->xyz),
                  error, "%s is only for the cinema profiles",
                  params->xyz                 ? "xyz"
                  : params->fps == SPATE_AUTO ? "gamma"
                                              : "fps");
    SPATE_REQUIRE(!params->xyz || params->gamma == SPATE_AUTO, error, "gamma contradicts xyz");
    SPATE_REQUIRE(params->profile != SPATE_J2K_CINEMA_4K || params->fps == SPATE_AUTO ||
                      params->fps <= 30,
                  error, "cinema4k has at most 30 frames a second, not %g; cinema2k has up to 120",
                  params->fps);
    SPATE_REQUIRE(!params->planar_depth || (params->planar_depth > 8 && params->planar_depth <= 16),
                  error, "planar_depth is %d, outside 9 to 16", params->planar_depth);
    SPATE_REQUIRE(!params->planar_depth || spate_j2k_takes_deep_planes(params), error,
                  "planar YUV of %d bits needs profile=lossless, and no depth",
                  params->planar_depth);
    SPATE_REQUIRE((unsigned)params->container <= SPATE_J2K_JP2, error, "container is %d",
                  params->container);
    SPATE_REQUIRE(
        params->icc ? params->icc_size >= 128 && params->icc_size <= 1 << 24 : !params->icc_size,
        error, "icc_size is %zu, which is not that of an ICC profile at icc", params->icc_size);
    SPATE_REQUIRE(!params->icc || (params->container == SPATE_J2K_JP2 && !is_cinema), error,
                  "only a lossless or lossy JP2 file can carry an ICC profile");
    return SPATE_OK;
}

SPATE_DEFINE_SCHEMA(j2k, icc_size, options, check);

spate_j2k_components spate_j2k_components_of(const spate_image *src, const spate_j2k_params *params)
{
    if (spate_j2k_is_cinema(params->profile))
        return (spate_j2k_components){3, 12};
    const spate_format_info *format = spate_format_describe(src->format);
    const int depth = params->depth ? params->depth : format->depth;
    const bool has_alpha = format->alpha && !params->no_alpha;
    const bool is_stored = params->profile == SPATE_J2K_LOSSLESS && depth == format->depth &&
                           has_alpha == format->alpha &&
                           (format->yuv || spate_luma_scale(src).black) && !params->is_gray;
    return (spate_j2k_components){
        .count = (src->format <= SPATE_FORMAT_GRAY16 || params->is_gray ? 1 : 3) + has_alpha,
        .depth = params->planar_depth ? params->planar_depth : depth,
        .has_alpha = has_alpha,
        .is_stored = is_stored,
        .is_yuv = is_stored && format->yuv,
        .halved_x = is_stored && format->halved_x,
        .halved_y = is_stored && format->halved_y,
    };
}

spate_status spate_j2k_check_picture(const spate_image *src, const spate_j2k_params *params,
                                     spate_error *error)
{
    const spate_format_info *format = spate_format_describe(src->format);
    SPATE_REQUIRE(!params->planar_depth || format->planes == 3, error,
                  "planar_depth is for I420, I422 and I444, and src is %s", format->name);
    SPATE_REQUIRE(!params->is_gray || !format->yuv, error, "is_gray is for RGB, and src is %s",
                  format->name);
    if (!spate_j2k_is_cinema(params->profile))
        return SPATE_OK;
    const int k = params->profile == SPATE_J2K_CINEMA_4K ? 2 : 1;
    const int width = 2048 * k, height = 1080 * k;
    const bool is_scope = src->width > 2.1 * src->height;
    SPATE_REQUIRE(src->width <= width && src->height <= height &&
                      (src->width == width || src->height == height),
                  error,
                  "the picture is %dx%d, and %s needs one that fits in %dx%d and fills its width "
                  "or its height; fit it with spate convert --size %dx%d --mode fit",
                  src->width, src->height, profiles[params->profile], width, height,
                  k * (is_scope ? 2048 : 1998), k * (is_scope ? 858 : 1080));
    SPATE_REQUIRE(spate_min(src->width, src->height) >= 64, error,
                  "the picture is %dx%d, and %s needs 64 pixels a side; fit it with spate convert "
                  "--size %dx%d --mode fit",
                  src->width, src->height, profiles[params->profile], width, height);
    SPATE_REQUIRE(params->gamma == SPATE_AUTO || src->transfer == SPATE_TRANSFER_SDR, error,
                  "gamma is for SDR, and the picture is HDR or linear");
    return SPATE_OK;
}

spate_status spate_j2k_check_frame(const spate_view *frame, const spate_j2k_params *params,
                                   spate_error *error)
{
    SPATE_TRY(spate_j2k_check_picture(&frame->image, params, error));
    SPATE_REQUIRE(!frame->is_interlaced || !spate_format_describe(frame->image.format)->halved_y ||
                      spate_j2k_components_of(&frame->image, params).is_stored,
                  error,
                  "the frames are interlaced 4:2:0, whose fields would mix as RGB; deinterlace "
                  "them, or convert them to 4:2:2");
    const double aspect = spate_view_aspect(frame);
    const int k = params->profile == SPATE_J2K_CINEMA_4K ? 2 : 1;
    SPATE_REQUIRE(!spate_j2k_is_cinema(params->profile) || fabs(aspect - 1) < 0.005, error,
                  "its pixels are %.3g times as wide as high, and cinema's are square; fit it with "
                  "spate convert --size %dx%d --mode fit",
                  aspect, 1998 * k, 1080 * k);
    return SPATE_OK;
}
