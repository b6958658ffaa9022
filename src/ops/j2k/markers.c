#include "ops/j2k/markers.h"

#include "ops/j2k/colors.h"
#include "pixel/format.h"

enum {
    SOC = 0xff4f,
    SIZ = 0xff51,
    COD = 0xff52,
    TLM = 0xff55,
    QCD = 0xff5c,
    POC = 0xff5f,
    COM = 0xff64,
    SOT = 0xff90,
    SOD = 0xff93,
    EOC = 0xffd9,

    ORDER_LRCP = 0,
    ORDER_CPRL = 4,
};

/* Only counts if it has no data. */
typedef struct writer {
    uint8_t *data;
    size_t size;
} writer;

static void put(writer *out, size_t value, int bytes)
{
    for (int i = bytes - 1; i >= 0; i--, out->size++)
        if (out->data)
            out->data[out->size] = (uint8_t)(value >> 8 * i);
}

static void put_bytes(writer *out, const void *bytes, size_t size)
{
    if (out->data)
        memcpy(out->data + out->size, bytes, size);
    out->size += size;
}

/* `length` is that of what follows. */
static void start_segment(writer *out, unsigned marker, size_t length)
{
    put(out, marker, 2);
    put(out, length + 2, 2);
}

static void put_size(writer *out, const j2k_shape *shape)
{
    const spate_j2k_components *components = &shape->components;
    start_segment(out, SIZ, 36 + 3 * (size_t)components->count);
    put(out, spate_j2k_capabilities(shape->profile), 2);
    for (int i = 0; i < 2; i++) { /* the image, and its one tile */
        put(out, shape->width, 4);
        put(out, shape->height, 4);
        put(out, 0, 8);
    }
    put(out, components->count, 2);
    for (int c = 0; c < components->count; c++) {
        put(out, components->depth - 1, 1);
        put(out, 1 + (c % 3 && components->halved_x), 1);
        put(out, 1 + (c % 3 && components->halved_y), 1);
    }
}

static void put_coding_style(writer *out, const j2k_layout *layout)
{
    start_segment(out, COD, 11 + (size_t)layout->levels);
    put(out, 1, 1); /* precincts are given */
    put(out, spate_j2k_is_cinema(layout->shape.profile) ? ORDER_CPRL : ORDER_LRCP, 1);
    put(out, 1, 2); /* layers */
    put(out, layout->transforms_color, 1);
    put(out, layout->levels, 1);
    put(out, layout->block_bits - 2, 1);
    put(out, layout->block_bits - 2, 1);
    put(out, 0, 1); /* the code-blocks' style */
    put(out, layout->shape.profile == SPATE_J2K_LOSSLESS, 1);
    for (int resolution = 0; resolution <= layout->levels; resolution++)
        put(out, 0x11 * (size_t)j2k_precinct_bits(layout, resolution), 1);
}

static void put_quantization(writer *out, const j2k_layout *layout)
{
    const bool has_steps = layout->shape.profile != SPATE_J2K_LOSSLESS;
    const int bands = 3 * layout->levels + 1, bytes = 1 + has_steps;
    start_segment(out, QCD, 1 + (size_t)bands * (size_t)bytes);
    put(out, layout->guard_bits << 5 | has_steps << 1, 1);
    for (const j2k_quantizer *band = layout->bands; band < layout->bands + bands; band++)
        put(out, band->exponent << (8 * bytes - 5) | band->mantissa, bytes);
}

/* All of the 2K picture comes before the last resolution. */
static void put_4k_progression(writer *out, int levels)
{
    start_segment(out, POC, 14);
    for (int i = 0; i < 2; i++) {
        put(out, i ? levels : 0, 1);
        put(out, 0, 1);
        put(out, 1, 2);
        put(out, levels + i, 1);
        put(out, 3, 1);
        put(out, ORDER_CPRL, 1);
    }
}

static void put_part_lengths(writer *out, const j2k_file *file)
{
    start_segment(out, TLM, 2 + 5 * (size_t)file->layout->parts);
    put(out, 0, 1);
    put(out, 0x50, 1); /* a byte for the tile and four for the length */
    for (int part = 0; part < file->layout->parts; part++)
        put(out, file->part_lengths[part], 5);
}

static void put_colors(writer *out, const spate_image *src, const spate_j2k_components *components)
{
    char text[J2K_COLORS_SIZE];
    const size_t length = j2k_print_colors(text, src, components->is_stored, components->is_yuv);
    if (!length)
        return;
    start_segment(out, COM, 2 + length);
    put(out, 1, 2); /* Latin text */
    put_bytes(out, text, length);
}

static void put_main_header(writer *out, const j2k_file *file)
{
    const j2k_layout *layout = file->layout;
    put(out, SOC, 2);
    put_size(out, &layout->shape);
    put_coding_style(out, layout);
    put_quantization(out, layout);
    if (layout->shape.profile == SPATE_J2K_CINEMA_4K)
        put_4k_progression(out, layout->levels);
    if (spate_j2k_is_cinema(layout->shape.profile))
        put_part_lengths(out, file);
    else
        put_colors(out, file->src, &layout->shape.components);
}

/* `length` is that of its contents. */
static void start_box(writer *out, const char *type, size_t length)
{
    put(out, length + 8, 4);
    put_bytes(out, type, 4);
}

static void put_jp2_header_contents(writer *out, const j2k_file *file)
{
    const j2k_shape *shape = &file->layout->shape;
    const spate_j2k_components *components = &shape->components;
    const spate_j2k_params *params = file->params;
    char text[J2K_COLORS_SIZE];
    const bool is_known = params->icc || (!spate_j2k_is_cinema(shape->profile) &&
                                          !j2k_print_colors(text, file->src, components->is_stored,
                                                            components->is_yuv));
    start_box(out, "ihdr", 14);
    put(out, shape->height, 4);
    put(out, shape->width, 4);
    put(out, components->count, 2);
    put(out, components->depth - 1, 1);
    put(out, 7, 1); /* the compression */
    put(out, !is_known, 1);
    put(out, 0, 1);

    enum {
        SRGB = 16,
        GREY,
        SYCC
    };
    start_box(out, "colr", 3 + (params->icc ? params->icc_size : 4));
    put(out, params->icc ? 2 : 1, 1);
    put(out, 0, 2);
    if (params->icc)
        put_bytes(out, params->icc, params->icc_size);
    else
        put(out, components->is_yuv ? SYCC : components->count < 3 ? GREY : SRGB, 4);

    if (!components->has_alpha)
        return;
    start_box(out, "cdef", 2 + 6 * (size_t)components->count);
    put(out, components->count, 2);
    for (int c = 0; c < components->count; c++) {
        const bool is_alpha = c == components->count - 1;
        put(out, c, 2);
        put(out, is_alpha, 2);
        put(out, is_alpha ? 0 : c + 1, 2);
    }
}

static void put_boxes(writer *out, const j2k_file *file)
{
    start_box(out, "jP  ", 4);
    put(out, 0x0d0a870a, 4);
    start_box(out, "ftyp", 12);
    put_bytes(out, "jp2 \0\0\0\0jp2 ", 12);

    writer contents = {0};
    put_jp2_header_contents(&contents, file);
    start_box(out, "jp2h", contents.size);
    put_jp2_header_contents(out, file);

    writer codestream = {NULL, J2K_TRAILER};
    put_main_header(&codestream, file);
    for (int part = 0; part < file->layout->parts; part++)
        codestream.size += file->part_lengths[part];
    start_box(out, "jp2c", codestream.size);
}

static void put_header(writer *out, const j2k_file *file)
{
    if (file->params->container == SPATE_J2K_JP2)
        put_boxes(out, file);
    put_main_header(out, file);
}

size_t j2k_header_size(const j2k_file *file)
{
    writer out = {0};
    put_header(&out, file);
    return out.size;
}

void j2k_write_markers(const j2k_file *file, uint8_t *output)
{
    writer out = {output};
    put_header(&out, file);
    for (int part = 0; part < file->layout->parts; part++) {
        start_segment(&out, SOT, 8);
        put(&out, 0, 2); /* the tile */
        put(&out, file->part_lengths[part], 4);
        put(&out, part, 1);
        put(&out, file->layout->parts, 1);
        put(&out, SOD, 2);
        out.size += file->part_lengths[part] - J2K_PART_HEADER;
    }
    put(&out, EOC, 2);
}
