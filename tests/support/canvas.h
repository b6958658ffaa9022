/* Test images, described without the library's own format table. */
#ifndef SPATE_TESTS_CANVAS_H
#define SPATE_TESTS_CANVAS_H

#include "support/backend.h"

#define FIRST_FORMAT SPATE_FORMAT_GRAY8
#define LAST_FORMAT SPATE_FORMAT_I444

typedef enum layout {
    LAYOUT_TIGHT,     /* no byte to spare, so that a sanitizer sees any stray access */
    LAYOUT_ALIGNED,   /* as vectors and textures like it */
    LAYOUT_SKEWED,    /* at odd addresses and strides */
    LAYOUT_BOTTOM_UP, /* negative strides */
    LAYOUT_COUNT,
} layout;

typedef enum pattern {
    PATTERN_NOISE,
    PATTERN_EXTREMES, /* every sample black or white */
    PATTERN_GENTLE,   /* small steps, whose gradients do not clip */
    PATTERN_COUNT,
} pattern;

/* An image in one block, whose other bytes hold a marker. */
typedef struct canvas {
    spate_image image;
    uint8_t *block;
    size_t size;
    spate_context *device; /* the owner of the block if it is on the GPU */
} canvas;

uint32_t random_below(uint32_t *seed, uint32_t limit);

canvas canvas_new(spate_format format, int width, int height, layout arrangement);
void canvas_fill(const canvas *self, pattern kind, uint32_t *seed);
void canvas_free(canvas *self);

/* Moves the whole block. */
void canvas_to_device(canvas *self, spate_context *context);
void canvas_to_host(canvas *self);

/* Channels are 'R', 'G', 'B', 'A', 'X', 'Y', 'U' and 'V'; grey is 'Y'. Values have the format's
 * depth, and x and y count pixels, not chroma samples. */
bool format_has(spate_format format, char channel);
int format_depth(spate_format format);
const char *format_name(spate_format format);
int sample_at(const spate_image *image, char channel, int x, int y);
void set_sample(const spate_image *image, char channel, int x, int y, int value);

/* Compares whole blocks, markers too. `what` is for the message. */
void assert_same_canvas(const canvas *actual, const canvas *expected, const char *what);

#endif
