/* A codestream has no field for its colours, so any but sRGB's are named in a comment, by the code
 * points of ITU-T H.273: primaries, transfer, matrix, full range and chroma location. */
#ifndef SPATE_J2K_COLORS_H
#define SPATE_J2K_COLORS_H

#include <stdio.h>

#include "pixel/format.h"

#define J2K_COLORS_PREFIX "H.273 "

enum {
    J2K_COLORS_SIZE = 32,
};

/* By Spate's own enums. */
static const int j2k_primaries_codes[] = {2, 1, 9, 12, 6, 5};
static const int j2k_transfer_codes[] = {13, 16, 18, 8};
static const int j2k_matrix_codes[] = {0, 6, 1, 9};

/* Returns the length of the text, or 0 for sRGB. Only stored samples keep their range. */
static inline size_t j2k_print_colors(char text[J2K_COLORS_SIZE], const spate_image *src,
                                      bool is_stored, bool is_yuv)
{
    const spate_primaries primaries = spate_image_primaries(src);
    if (!is_stored && primaries == SPATE_PRIMARIES_BT709 && src->transfer == SPATE_TRANSFER_SDR)
        return 0;
    return (size_t)snprintf(text, J2K_COLORS_SIZE, J2K_COLORS_PREFIX "%d/%d/%d/%d/%d",
                            j2k_primaries_codes[primaries], j2k_transfer_codes[src->transfer],
                            j2k_matrix_codes[is_yuv ? spate_image_matrix(src) : 0],
                            !is_stored || !spate_luma_scale(src).black, (int)src->chroma_site);
}

#endif
