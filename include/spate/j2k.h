/* A JPEG 2000 encoder: lossless, lossy to a size or a quality, and the digital cinema profiles. */
#ifndef SPATE_J2K_H
#define SPATE_J2K_H

#include <spate/image.h>

#define SPATE_J2K_MAX_BYTES 2000000000
#define SPATE_J2K_DEFAULT_QUALITY 45 /* dB, for a lossy picture with neither bytes nor quality */

typedef enum spate_j2k_profile {
    SPATE_J2K_LOSSLESS,
    SPATE_J2K_LOSSY,
    SPATE_J2K_CINEMA_2K,
    SPATE_J2K_CINEMA_4K,
} spate_j2k_profile;

typedef enum spate_j2k_container {
    SPATE_J2K_CODESTREAM, /* as in a .j2c or .j2k file */
    SPATE_J2K_JP2,
} spate_j2k_container;

typedef struct spate_j2k_params {
    uint32_t struct_size;
    spate_j2k_profile profile;
    /* The most bytes in the output, with every header. A cinema profile also has its own limit. */
    double bytes;
    double quality; /* the PSNR, in dB, beyond which no bytes are spent */
    int depth;      /* 8 to 16 bits, or 0 for the input's */
    int no_alpha;   /* flattens the picture onto black */

    /* For the cinema profiles. */
    double fps;   /* which sets the limits; auto is 24 */
    double gamma; /* of an SDR input; auto is sRGB's curve */
    int xyz;      /* the input is X'Y'Z' already */

    /* 9 to 16 if an I420, I422 or I444 input really has 16-bit samples, of which so many low bits
     * are used. It must then be lossless, at that depth. Otherwise 0. */
    int planar_depth;
    int is_gray; /* an RGB input's colours are equal, so that only red is coded; not for cinema */
    spate_j2k_container container;
    /* An ICC profile for a JP2 file to carry, or NULL. */
    const void *icc;
    size_t icc_size;
} spate_j2k_params;

static inline spate_j2k_params spate_j2k_defaults(void)
{
    const spate_j2k_params params = {
        sizeof(params),
        SPATE_J2K_LOSSLESS,
        SPATE_AUTO,
        SPATE_AUTO,
        0,
        0,
        SPATE_AUTO,
        SPATE_AUTO,
        0,
        0,
        0,
        SPATE_J2K_CODESTREAM,
        NULL,
        0,
    };
    return params;
}

/* The working memory for one picture at a time. It is used by its context's thread. */
typedef struct spate_j2k spate_j2k;

SPATE_API spate_status spate_j2k_create(spate_j2k **encoder, spate_context *context,
                                        spate_error *error);

/* Before its context is destroyed. Accepts NULL. */
SPATE_API void spate_j2k_destroy(spate_j2k *encoder);

/* Returns with the output complete, in host memory that the encoder owns until its next call.
 * Every backend gives the same bytes. */
SPATE_API spate_status spate_j2k_encode(spate_j2k *encoder, const spate_image *src,
                                        const spate_j2k_params *params, const uint8_t **data,
                                        size_t *size, spate_error *error);

#endif
