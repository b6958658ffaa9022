#include "io/pictures/formats/png_chunks.h"

/* It is held as 16-bit RGB, since its layout follows the picture's. */
#define BACKGROUND "bKGD"

void save_png_chunks(png_structp png)
{
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_IF_SAFE, NULL, 0);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS,
                                (png_const_bytep) "cICP\0oFFs\0pCAL\0sCAL", 4);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, (png_const_bytep) "fcTL\0fdAT", 2);
}

const png_unknown_chunk *find_png_chunk(png_structp png, png_infop info, const char *name)
{
    png_unknown_chunkp chunks = NULL;
    const int count = png_get_unknown_chunks(png, info, &chunks);
    for (int i = 0; i < count; i++)
        if (g_str_equal(chunks[i].name, name))
            return &chunks[i];
    return NULL;
}

static block_tie tie_of(const png_unknown_chunk *chunk)
{
    /* The offset, a pixel's size, ImageMagick's canvas, and Android's nine-patch. */
    static const char *const placed[] = {"oFFs", "sCAL", "caNv", "vpAg", "npTc", NULL};
    const char *name = (const char *)chunk->name;
    if (g_strv_contains(placed, name))
        return TIED_TO_PLACES;
    /* The standard's mark of a chunk that is unsafe to copy. */
    if (g_ascii_isupper(name[3]))
        return TIED_TO_SAMPLES;
    return may_be_view(chunk->data, chunk->size) ? TIED_TO_SCENE : TIED_TO_NOTHING;
}

void read_png_background(metadata *self, png_structp png, png_infop info)
{
    png_color_16p color = NULL;
    if (!png_get_bKGD(png, info, &color))
        return;
    const gboolean has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    const guint white = has_palette ? G_MAXUINT8 : (1u << png_get_bit_depth(png, info)) - 1;
    guint16 rgb[] = {color->red, color->green, color->blue};
    for (size_t i = 0; i < G_N_ELEMENTS(rgb); i++)
        rgb[i] = (guint16)sample_rescale(rgb[i], white, G_MAXUINT16);
    blocks_add(&self->chunks, BACKGROUND, TIED_TO_NOTHING, rgb, sizeof(rgb));
}

void read_png_chunks(picture *self, png_structp png, png_infop info)
{
    /* These are read elsewhere, or only describe the encoding. */
    static const char *const accounted_for[] = {"cICP", "acTL", "iDOT", NULL};
    png_unknown_chunkp chunks = NULL;
    const int count = png_get_unknown_chunks(png, info, &chunks);
    for (int i = 0; i < count; i++) {
        const char *name = (const char *)chunks[i].name;
        if (!g_strv_contains(accounted_for, name))
            blocks_add(&self->metadata.chunks, name, tie_of(&chunks[i]), chunks[i].data,
                       chunks[i].size);
    }
}

static void write_background(const GByteArray *held, png_structp png, png_infop info)
{
    const size_t count = png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR ? 3 : 1;
    const guint white = (1u << png_get_bit_depth(png, info)) - 1;
    png_byte bytes[6];
    for (size_t i = 0; i < count; i++)
        png_save_uint_16(bytes + 2 * i,
                         sample_rescale(sample_get(held->data, i, 2), G_MAXUINT16, white));
    png_write_chunk(png, (png_const_bytep)BACKGROUND, bytes, 2 * count);
}

void write_png_chunks(const picture *self, png_structp png, png_infop info)
{
    const GArray *chunks = self->metadata.chunks;
    for (guint i = 0; chunks && i < chunks->len; i++) {
        const kept_block *each = &g_array_index(chunks, kept_block, i);
        if (each->bytes && g_str_equal(each->name, BACKGROUND))
            write_background(each->bytes, png, info);
        else if (each->bytes)
            png_write_chunk(png, (png_const_bytep)each->name, each->bytes->data, each->bytes->len);
    }
}
