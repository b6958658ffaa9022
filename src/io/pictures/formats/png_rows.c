#include "io/pictures/formats/png_rows.h"

#include <isa-l/igzip_lib.h>
#include <zlib.h>

enum {
    IDAT_BYTES = 1 << 17,
    TRIAL_STEP = 48, /* rows */
    SPARSE_RATIO = 5,
};

struct png_rows {
    const picture *source;
    pixel_layout layout;
    size_t pixel_size, row_size;
    guint8 *spares[2], *zeros, *filtered;
    struct isal_zstream stream;
    guint8 matches[ISAL_DEF_LVL2_DEFAULT], chunk[IDAT_BYTES];
};

png_rows *png_rows_new(const picture *source, pixel_layout layout)
{
    png_rows *self = g_new(png_rows, 1);
    const size_t width = (size_t)source->image.width;
    self->source = source;
    self->layout = layout;
    self->pixel_size = (size_t)(layout.colors + layout.alpha) * (size_t)layout.sample_bytes;
    self->row_size = width * self->pixel_size;
    self->zeros = g_malloc0_n(width + 1, 32);
    self->spares[0] = self->zeros + 8 * width;
    self->spares[1] = self->zeros + 16 * width;
    self->filtered = self->zeros + 24 * width;
    return self;
}

void png_rows_free(png_rows *self)
{
    g_free(self->zeros);
    g_free(self);
}

static inline guint8 paeth(gint16 left, gint16 up, gint16 corner)
{
    const gint16 across = (gint16)(left - corner), down = (gint16)(up - corner);
    const gint16 both = (gint16)(across + down), from_corner = (gint16)ABS(both);
    const gint16 from_left = (gint16)ABS(down), from_up = (gint16)ABS(across);
    const gint16 other = (gint16)(from_up <= from_corner ? up : corner);
    return (guint8)(from_left <= MIN(from_up, from_corner) ? left : other);
}

static void subtract_predictions(guint8 *restrict out, const guint8 *row, const guint8 *above,
                                 size_t size, size_t pixel, int filter)
{
    for (size_t i = 0; i < pixel; i++)
        out[i] = (guint8)(row[i] - (filter >= PNG_FILTER_VALUE_UP ? above[i] : 0));
    if (filter == PNG_FILTER_VALUE_NONE)
        memcpy(out, row, size);
    else if (filter == PNG_FILTER_VALUE_SUB)
        for (size_t i = pixel; i < size; i++)
            out[i] = (guint8)(row[i] - row[i - pixel]);
    else if (filter == PNG_FILTER_VALUE_UP)
        for (size_t i = pixel; i < size; i++)
            out[i] = (guint8)(row[i] - above[i]);
    else
        for (size_t i = pixel; i < size; i++)
            out[i] = (guint8)(row[i] - paeth(row[i - pixel], above[i], above[i - pixel]));
}

static const guint8 *packed_row(const png_rows *self, int y)
{
    return y < 0 ? self->zeros
                 : picture_pack_row(self->source, self->layout, (guint32)y, self->spares[y % 2]);
}

/* Compresses every `step`th row. With no `png`, it only finds the size. */
static size_t deflate_rows(png_rows *self, int filter, int step, png_structp png)
{
    struct isal_zstream *stream = &self->stream;
    isal_deflate_init(stream);
    stream->level = 2;
    stream->level_buf = self->matches;
    stream->level_buf_size = sizeof(self->matches);
    stream->gzip_flag = IGZIP_ZLIB;
    stream->next_out = self->chunk;
    stream->avail_out = IDAT_BYTES;

    size_t size = 0;
    const int height = self->source->image.height;
    const guint8 *row = self->zeros;
    for (int y = MIN(step, height) / 2; y < height; y += step) {
        const guint8 *above = step == 1 ? row : packed_row(self, y - 1);
        guint8 *samples = self->filtered + 2;
        row = packed_row(self, y);
        subtract_predictions(samples, row, above, self->row_size, self->pixel_size, filter);
        for (size_t i = 0; self->layout.sample_bytes == 2 && i < self->row_size / 2; i++)
            ((guint16 *)samples)[i] = GUINT16_TO_BE(((guint16 *)samples)[i]);
        samples[-1] = (guint8)filter;

        stream->next_in = samples - 1;
        stream->avail_in = (guint32)self->row_size + 1;
        stream->end_of_stream = y + step >= height;
        for (gboolean is_taken = FALSE; !is_taken;) {
            isal_deflate(stream);
            const gboolean has_ended = stream->internal_state.state == ZSTATE_END;
            is_taken = stream->end_of_stream ? has_ended : !stream->avail_in;
            if (stream->avail_out && !has_ended)
                continue;
            const size_t filled = IDAT_BYTES - stream->avail_out;
            if (png)
                png_write_chunk(png, (png_const_bytep) "IDAT", self->chunk, filled);
            size += filled;
            stream->next_out = self->chunk;
            stream->avail_out = IDAT_BYTES;
        }
    }
    return size;
}

/* For masks and the like, zlib's runs are a quarter smaller than ISA-L's matches, and quick. */
static void write_runs(const png_rows *self, int filter, png_structp png)
{
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE << filter);
    png_set_compression_level(png, Z_BEST_SPEED);
    png_set_compression_strategy(png, Z_RLE);
    png_set_compression_buffer_size(png, IDAT_BYTES);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    for (int y = 0; y < self->source->image.height; y++)
        png_write_row(png, packed_row(self, y));
    png_write_end(png, NULL);
}

/* One filter serves the whole picture. libpng would try all five on every row, by a measure that
 * suits photographs but makes edge maps larger. */
void png_rows_write(png_rows *self, png_structp png)
{
    static const int filters[] = {PNG_FILTER_VALUE_NONE, PNG_FILTER_VALUE_SUB, PNG_FILTER_VALUE_UP,
                                  PNG_FILTER_VALUE_PAETH};
    size_t least = SIZE_MAX;
    int best = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        const size_t size = deflate_rows(self, filters[i], TRIAL_STEP, NULL);
        if (size < least)
            least = size, best = filters[i];
    }
    if (least * SPARSE_RATIO < self->stream.total_in) {
        write_runs(self, best, png);
        return;
    }
    deflate_rows(self, best, 1, png);
    png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0);
}
