#include "support/canvas.h"

#include <stdlib.h>

enum {
    MARKER = 0xa5,
};

static const struct {
    const char *name;
    int depth;
    const char *planes[3];
} formats[] = {
    [SPATE_FORMAT_GRAY8] = {"GRAY8", 8, {"Y"}},
    [SPATE_FORMAT_GRAY16] = {"GRAY16_LE", 16, {"Y"}},
    [SPATE_FORMAT_RGB] = {"RGB", 8, {"RGB"}},
    [SPATE_FORMAT_BGR] = {"BGR", 8, {"BGR"}},
    [SPATE_FORMAT_RGBA] = {"RGBA", 8, {"RGBA"}},
    [SPATE_FORMAT_BGRA] = {"BGRA", 8, {"BGRA"}},
    [SPATE_FORMAT_ARGB] = {"ARGB", 8, {"ARGB"}},
    [SPATE_FORMAT_ABGR] = {"ABGR", 8, {"ABGR"}},
    [SPATE_FORMAT_RGBX] = {"RGBx", 8, {"RGBX"}},
    [SPATE_FORMAT_BGRX] = {"BGRx", 8, {"BGRX"}},
    [SPATE_FORMAT_XRGB] = {"xRGB", 8, {"XRGB"}},
    [SPATE_FORMAT_XBGR] = {"xBGR", 8, {"XBGR"}},
    [SPATE_FORMAT_RGBA64] = {"RGBA64_LE", 16, {"RGBA"}},
    [SPATE_FORMAT_NV12] = {"NV12", 8, {"Y", "UV"}},
    [SPATE_FORMAT_I420] = {"I420", 8, {"Y", "U", "V"}},
    [SPATE_FORMAT_P010] = {"P010_10LE", 10, {"Y", "UV"}},
    [SPATE_FORMAT_YUY2] = {"YUY2", 8, {"YUYV"}},
    [SPATE_FORMAT_UYVY] = {"UYVY", 8, {"UYVY"}},
    [SPATE_FORMAT_AYUV] = {"AYUV", 8, {"AYUV"}},
    [SPATE_FORMAT_I422] = {"Y42B", 8, {"Y", "U", "V"}},
    [SPATE_FORMAT_I444] = {"Y444", 8, {"Y", "U", "V"}},
};

uint32_t random_below(uint32_t *seed, uint32_t limit)
{
    *seed = *seed * 1664525 + 1013904223;
    return (uint32_t)((uint64_t)*seed * limit >> 32);
}

const char *format_name(spate_format format)
{
    return formats[format].name;
}

int format_depth(spate_format format)
{
    return formats[format].depth;
}

static int sample_bytes(spate_format format)
{
    return format_depth(format) > 8 ? 2 : 1;
}

static int plane_of(spate_format format, char channel)
{
    for (int plane = 0; plane < 3 && formats[format].planes[plane]; plane++)
        if (strchr(formats[format].planes[plane], channel))
            return plane;
    return -1;
}

bool format_has(spate_format format, char channel)
{
    return plane_of(format, channel) >= 0;
}

static bool has_pixel_pairs(spate_format format)
{
    return format == SPATE_FORMAT_YUY2 || format == SPATE_FORMAT_UYVY;
}

static bool halves_columns(spate_format format, int plane)
{
    return (plane > 0 && format != SPATE_FORMAT_I444) || has_pixel_pairs(format);
}

static bool halves_rows(spate_format format, int plane)
{
    return plane > 0 && format != SPATE_FORMAT_I422 && format != SPATE_FORMAT_I444;
}

static void *address_of(const spate_image *image, char channel, int x, int y)
{
    const int plane = plane_of(image->format, channel);
    const char *order = formats[image->format].planes[spate_max(plane, 0)];
    const int pairs = has_pixel_pairs(image->format);
    const ptrdiff_t index = (x >> halves_columns(image->format, plane)) * (ptrdiff_t)strlen(order) +
                            ((pairs && x % 2 ? strrchr : strchr)(order, channel) - order);
    return (uint8_t *)image->data[plane] +
           (y >> halves_rows(image->format, plane)) * image->stride[plane] +
           index * sample_bytes(image->format);
}

int sample_at(const spate_image *image, char channel, int x, int y)
{
    const void *address = address_of(image, channel, x, y);
    const int depth = format_depth(image->format);
    return depth == 8 ? *(const uint8_t *)address : *(const uint16_t *)address >> (16 - depth);
}

void set_sample(const spate_image *image, char channel, int x, int y, int value)
{
    void *address = address_of(image, channel, x, y);
    const int depth = format_depth(image->format);
    if (depth == 8)
        *(uint8_t *)address = (uint8_t)value;
    else
        *(uint16_t *)address = (uint16_t)(value << (16 - depth));
}

canvas canvas_new(spate_format format, int width, int height, layout arrangement)
{
    canvas self = {.image = {.format = format, .width = width, .height = height}};
    const size_t bytes = (size_t)sample_bytes(format);
    size_t offsets[3] = {0};
    int planes = 0;
    for (; planes < 3 && formats[format].planes[planes]; planes++) {
        const size_t rows = (size_t)(halves_rows(format, planes) ? (height + 1) / 2 : height);
        size_t stride = (size_t)(halves_columns(format, planes) ? (width + 1) / 2 : width) *
                        strlen(formats[format].planes[planes]) * bytes;
        if (arrangement == LAYOUT_SKEWED) {
            stride += 3 * bytes;
            self.size += bytes;
        } else if (arrangement != LAYOUT_TIGHT) {
            stride = spate_align(stride + 1, 64);
        }
        const bool bottom_up = arrangement == LAYOUT_BOTTOM_UP;
        offsets[planes] = self.size + (bottom_up ? (rows - 1) * stride : 0);
        self.image.stride[planes] = bottom_up ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
        self.size += rows * stride;
    }
    cr_assert_gt(self.size, 0);
    self.block = memset(malloc(self.size), MARKER, self.size);
    for (int plane = 0; plane < planes; plane++)
        self.image.data[plane] = self.block + offsets[plane];
    return self;
}

void canvas_fill(const canvas *self, pattern kind, uint32_t *seed)
{
    const spate_image *image = &self->image;
    const uint32_t levels = 1u << format_depth(image->format);
    for (const char *channel = "RGBAXYUV"; *channel; channel++) {
        if (!format_has(image->format, *channel))
            continue;
        for (int y = 0; y < image->height; y++) {
            for (int x = 0; x < image->width; x++) {
                const uint32_t value = kind == PATTERN_NOISE ? random_below(seed, levels)
                                       : kind == PATTERN_EXTREMES
                                           ? random_below(seed, 2) * (levels - 1)
                                           : levels / 3 + random_below(seed, levels / 8);
                set_sample(image, *channel, x, y, (int)value);
            }
        }
    }
}

void canvas_free(canvas *self)
{
    if (self->device)
        spate_free(self->device, SPATE_MEMORY_DEVICE, self->block);
    else
        free(self->block);
}

static void move_block(canvas *self, spate_context *context, uint8_t *block, spate_memory memory)
{
    for (size_t done = 0; done < self->size; done += SPATE_MAX_SIDE) {
        const int length =
            (int)(self->size - done < SPATE_MAX_SIDE ? self->size - done : SPATE_MAX_SIDE);
        const spate_image from = {SPATE_FORMAT_GRAY8,   length,  1, self->image.memory,
                                  {self->block + done}, {length}};
        const spate_image to = {SPATE_FORMAT_GRAY8, length, 1, memory, {block + done}, {length}};
        assert_ok(spate_image_copy(context, &from, &to, &error));
    }
    assert_ok(spate_context_wait(context, 0, &error));

    for (int plane = 0; plane < SPATE_MAX_PLANES && self->image.data[plane]; plane++)
        self->image.data[plane] = block + ((uint8_t *)self->image.data[plane] - self->block);
    canvas_free(self);
    self->block = block;
    self->image.memory = memory;
    self->device = memory == SPATE_MEMORY_DEVICE ? context : NULL;
}

void canvas_to_device(canvas *self, spate_context *context)
{
    void *block = NULL;
    assert_ok(spate_alloc(context, SPATE_MEMORY_DEVICE, self->size, &block, &error));
    move_block(self, context, block, SPATE_MEMORY_DEVICE);
}

void canvas_to_host(canvas *self)
{
    if (self->device)
        move_block(self, self->device, malloc(self->size), SPATE_MEMORY_HOST);
}

void assert_same_canvas(const canvas *actual, const canvas *expected, const char *what)
{
    cr_assert_eq(actual->size, expected->size);
    size_t i = 0;
    while (i + 1 < actual->size && actual->block[i] == expected->block[i])
        i++;
    cr_assert_eq(actual->block[i], expected->block[i], "%s: byte %zu of %zu is %d, not %d", what, i,
                 actual->size, actual->block[i], expected->block[i]);
}
