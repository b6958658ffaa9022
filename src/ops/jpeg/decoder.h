/* Decodes the scan of a sequential Huffman-coded JPEG, with a thread for every few hundred bytes.
 *
 * nvJPEG decodes a damaged scan without complaint. This refuses any scan that does not hold exactly
 * the picture's blocks, and otherwise gives libjpeg's samples. */
#ifndef SPATE_OPS_JPEG_DECODER_H
#define SPATE_OPS_JPEG_DECODER_H

#include <spate/image.h>

/* As in a file: how many codes have 1 to 16 bits, and their symbols in order. */
typedef struct spate_jpeg_code {
    const uint8_t *counts, *symbols;
} spate_jpeg_code;

typedef struct spate_jpeg_component {
    spate_jpeg_code dc, ac;
    const uint16_t *quantizers; /* row by row */
} spate_jpeg_component;

typedef struct spate_jpeg_scan {
    const uint8_t *data; /* from after the scan's header to the end of the file */
    size_t size;
    int restart_interval;
    spate_jpeg_component components[3];
} spate_jpeg_scan;

/* Its memory lasts from one picture to the next. Start with the context and zeros. */
typedef struct spate_jpeg_decoder {
    spate_context *context;
    void *host;
    size_t host_size;
} spate_jpeg_decoder;

/* The planes are GRAY8, I420, I422 or I444 in the kernels' memory, with rows aligned to 8 bytes and
 * room for whole MCUs. `used` gets the bytes up to the end marker. A scan that is refused, with
 * SPATE_ERROR_READ or SPATE_ERROR_LIMIT, may still be readable by libjpeg. */
SPATE_API spate_status spate_private_jpeg_decode(spate_jpeg_decoder *self,
                                                 const spate_jpeg_scan *scan,
                                                 const spate_image *planes, size_t *used,
                                                 spate_error *error);

#endif
