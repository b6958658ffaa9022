/* Tells animations from stills by their chunk headers, without loading a decoder. */
#include "io/pictures/codecs.h"

static gboolean take(FILE *file, void *bytes, size_t count)
{
    return fread(bytes, 1, count, file) == count;
}

static gboolean skip(FILE *file, gint64 count)
{
    return fseeko(file, count, SEEK_CUR) == 0;
}

/* An APNG's acTL chunk counts its frames, and precedes the pixels. */
static gboolean png_is_animated(FILE *file)
{
    struct {
        guint32 size;
        char name[4];
        guint32 frames; /* of an acTL; any chunk has at least its checksum here */
    } chunk;
    skip(file, 8);
    while (take(file, &chunk, sizeof(chunk)) && memcmp(chunk.name, "IDAT", 4) != 0) {
        if (memcmp(chunk.name, "acTL", 4) == 0)
            return GUINT32_FROM_BE(chunk.frames) > 1;
        skip(file, GUINT32_FROM_BE(chunk.size));
    }
    return FALSE;
}

static gboolean webp_is_animated(FILE *file)
{
    struct {
        char name[4];
        guint32 size;
    } chunk;
    int frames = 0;
    skip(file, 12);
    while (frames < 2 && take(file, &chunk, sizeof(chunk))) {
        const gint64 size = GUINT32_FROM_LE(chunk.size);
        frames += memcmp(chunk.name, "ANMF", 4) == 0;
        skip(file, size + size % 2);
    }
    return frames == 2;
}

static void skip_gif_palette(FILE *file, guint8 flags)
{
    if (flags & 0x80)
        skip(file, 3 << ((flags & 7) + 1));
}

static gboolean gif_is_animated(FILE *file)
{
    guint8 screen[13], image[9], block[G_MAXUINT8];
    if (!take(file, screen, sizeof(screen)))
        return FALSE;
    skip_gif_palette(file, screen[10]);
    for (int frames = 0;;) {
        const int introducer = getc(file);
        if (introducer == ',' && take(file, image, sizeof(image))) {
            if (++frames == 2)
                return TRUE;
            skip_gif_palette(file, image[8]);
        } else if (introducer != '!') {
            return FALSE;
        }
        getc(file); /* an image's code size, or an extension's label */
        for (int size; (size = getc(file)) > 0;)
            take(file, block, (size_t)size);
    }
}

/* A HEIF may have both a still picture and a sequence. Its major brand says which is meant. */
static gboolean is_heif_sequence(const char *head)
{
    return memcmp(head + 4, "ftypavis", 8) == 0 || memcmp(head + 4, "ftypmsf1", 8) == 0 ||
           memcmp(head + 4, "ftyphevc", 8) == 0 || memcmp(head + 4, "ftyphevx", 8) == 0;
}

gboolean file_is_animated(FILE *file)
{
    char magic[12] = {0};
    rewind(file);
    take(file, magic, sizeof(magic));
    rewind(file);
    return memcmp(magic, "\x89PNG", 4) == 0 ? png_is_animated(file)
           : memcmp(magic, "GIF8", 4) == 0  ? gif_is_animated(file)
           : is_webp(magic)                 ? webp_is_animated(file)
                                            : is_heif_sequence(magic);
}

static gboolean file_is_webp(FILE *file)
{
    char magic[12];
    return take(file, magic, sizeof(magic)) && is_webp(magic);
}

static gboolean test_file(const char *path, gboolean (*test)(FILE *))
{
    /* Opening a FIFO would wait for its writer. */
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return FALSE;
    const gboolean passes = test(file);
    fclose(file);
    return passes;
}

gboolean picture_is_animated(const char *path)
{
    return test_file(path, file_is_animated);
}

gboolean picture_is_webp(const char *path)
{
    return test_file(path, file_is_webp);
}
