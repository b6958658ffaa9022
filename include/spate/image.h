/* A description of pixels that the caller owns. */
#ifndef SPATE_IMAGE_H
#define SPATE_IMAGE_H

#include <spate/core.h>

#define SPATE_MAX_SIDE 1000000
#define SPATE_MAX_PIXELS 268435456 /* 16384 x 16384 */
#define SPATE_MAX_PLANES 4

/* Letters give the order of samples in memory. 16-bit samples are in the host's byte order. */
typedef enum spate_format {
    SPATE_FORMAT_GRAY8 = 1,
    SPATE_FORMAT_GRAY16,
    SPATE_FORMAT_RGB,
    SPATE_FORMAT_BGR,
    SPATE_FORMAT_RGBA,
    SPATE_FORMAT_BGRA,
    SPATE_FORMAT_ARGB,
    SPATE_FORMAT_ABGR,
    SPATE_FORMAT_RGBX,
    SPATE_FORMAT_BGRX,
    SPATE_FORMAT_XRGB,
    SPATE_FORMAT_XBGR,
    SPATE_FORMAT_RGBA64,
    SPATE_FORMAT_NV12, /* planes Y and UV, 4:2:0 */
    SPATE_FORMAT_I420, /* planes Y, U and V, 4:2:0 */
    SPATE_FORMAT_P010, /* NV12 with 10 bits at the top of 16 */
    SPATE_FORMAT_YUY2, /* Y U Y V, 4:2:2 */
    SPATE_FORMAT_UYVY,
    SPATE_FORMAT_AYUV,
    SPATE_FORMAT_I422, /* planes Y, U and V */
    SPATE_FORMAT_I444,
} spate_format;

typedef enum spate_range {
    SPATE_RANGE_DEFAULT = 0, /* limited for YUV, full for grey and RGB */
    SPATE_RANGE_FULL,
    SPATE_RANGE_LIMITED, /* black is 16 and white is 235, times 256 at 16 bits */
} spate_range;

typedef enum spate_matrix {
    SPATE_MATRIX_DEFAULT = 0, /* BT.601 up to 576 rows, and BT.709 above */
    SPATE_MATRIX_BT601,
    SPATE_MATRIX_BT709,
    SPATE_MATRIX_BT2020,
} spate_matrix;

/* Where a chroma sample lies across its two pixels. Down, it lies between them. */
typedef enum spate_chroma_site {
    SPATE_CHROMA_SITE_LEFT = 0, /* on the first, as in MPEG-2 and later video */
    SPATE_CHROMA_SITE_CENTER,   /* between them, as in JPEG */
} spate_chroma_site;

/* How samples stand for light. */
typedef enum spate_transfer {
    SPATE_TRANSFER_SDR = 0, /* sRGB, BT.709 and their like */
    SPATE_TRANSFER_PQ,
    SPATE_TRANSFER_HLG,
    SPATE_TRANSFER_LINEAR,
} spate_transfer;

typedef enum spate_primaries {
    SPATE_PRIMARIES_DEFAULT = 0, /* BT.2020 for PQ and HLG, and otherwise BT.709 */
    SPATE_PRIMARIES_BT709,       /* which are sRGB's */
    SPATE_PRIMARIES_BT2020,
    SPATE_PRIMARIES_P3,        /* with a white of D65 */
    SPATE_PRIMARIES_SMPTE170M, /* 525-line video */
    SPATE_PRIMARIES_BT470BG,   /* 625-line video */
} spate_primaries;

/* Set it with designated initialisers: zero is the default of every optional field. */
typedef struct spate_image {
    spate_format format;
    int width, height;
    spate_memory memory;
    void *data[SPATE_MAX_PLANES]; /* the top row of each plane */
    /* Bytes from a row to the one below: a row's length or more, and negative for a bottom-up
     * picture. With 16-bit samples, pointers and strides must be even. */
    ptrdiff_t stride[SPATE_MAX_PLANES];
    spate_range range;
    spate_matrix matrix;           /* for YUV */
    spate_chroma_site chroma_site; /* for YUV */
    spate_transfer transfer;
    spate_primaries primaries;
    uint32_t reserved[7]; /* must be zero; later versions take new fields from here */
} spate_image;

/* Sets data and stride for the image's format, size and memory, through spate_alloc(). */
SPATE_API spate_status spate_image_alloc(spate_context *context, spate_image *image,
                                         spate_error *error);

/* Frees what spate_image_alloc() gave, if anything, and clears the pointers. */
SPATE_API void spate_image_free(spate_context *context, spate_image *image);

/* Copies pixels between images of one format and size, each in host or device memory. */
SPATE_API spate_status spate_image_copy(spate_context *context, const spate_image *src,
                                        const spate_image *dst, spate_error *error);

#endif
