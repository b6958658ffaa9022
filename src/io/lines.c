#include "io/lines.h"

#include <errno.h>

enum {
    HEAD_BYTES = 1 << 18,
};

static spate_status begin(spate_lines *self, size_t size, spate_error *error)
{
    if (memchr(self->text, 0, size))
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "it is not plain text: unpack it, or save it as UTF-8");
    self->next = self->text + (strncmp(self->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    self->end = self->text + size;
    return SPATE_OK;
}

spate_status spate_lines_open(spate_lines *self, const char *path, spate_error *error)
{
    *self = (spate_lines){0};
    g_autoptr(GError) reason = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &self->text, &size, &reason))
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s", reason->message);
    return begin(self, size, error);
}

bool spate_lines_open_head(spate_lines *self, const char *path)
{
    *self = (spate_lines){0};
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    self->text = g_malloc(HEAD_BYTES + 1);
    size_t size = fread(self->text, 1, HEAD_BYTES, file);
    while (!feof(file) && size > 0 && !strchr("\r\n", self->text[size - 1]))
        size--;
    fclose(file);
    self->text[size] = '\0';
    return begin(self, size, NULL) == SPATE_OK;
}

int64_t spate_count_lines(const char *path, int64_t enough)
{
    FILE *file = fopen(path, "rbe");
    char block[1 << 16];
    int64_t count = 0;
    for (size_t size; file && count < enough && (size = fread(block, 1, sizeof(block), file));) {
        uint32_t feeds = 0, returns = 0;
        for (size_t i = 0; i < size; i++) {
            feeds += block[i] == '\n';
            returns += block[i] == '\r';
        }
        count += feeds ? feeds : returns;
    }
    if (file)
        fclose(file);
    return count;
}

void spate_lines_clear(spate_lines *self)
{
    g_clear_pointer(&self->text, g_free);
}

char *spate_lines_next(spate_lines *self)
{
    while (self->next < self->end) {
        char *line = self->next + strspn(self->next, " "), *stop = line + strcspn(line, "\r\n");
        self->next = stop + (*stop != '\0') + (stop[0] == '\r' && stop[1] == '\n');
        self->number++;
        for (self->end_tabs = 0; stop > line && strchr(" \t\f\x1a", stop[-1]); stop--)
            self->end_tabs += stop[-1] == '\t' && self->end_tabs < G_MAXINT16;
        *stop = '\0';
        if (*line)
            return line;
    }
    return NULL;
}

bool spate_parse_number(const char *text, double *value)
{
    if (!*text || text[strspn(text, "0123456789+-.eEdD")])
        return false;
    char *end = NULL;
    g_autofree char *plain = strpbrk(text, "dD") ? g_strdelimit(g_strdup(text), "dD", 'e') : NULL;
    *value = g_ascii_strtod(plain ? plain : text, &end);
    return !*end && isfinite(*value);
}

bool spate_parse_size(const char *text, int *width, int *height)
{
    g_auto(GStrv) sides = g_strsplit_set(text, "xX", 3);
    guint64 across = 0, down = 0;
    if (g_strv_length(sides) != 2 ||
        !g_ascii_string_to_unsigned(g_strstrip(sides[0]), 10, 0, G_MAXINT, &across, NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(sides[1]), 10, 0, G_MAXINT, &down, NULL))
        return false;
    *width = (int)across;
    *height = (int)down;
    return true;
}

char *spate_format_number(char text[G_ASCII_DTOSTR_BUF_SIZE], double value)
{
    if (g_ascii_strtod(g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", value), NULL) !=
        value)
        g_ascii_formatd(text, G_ASCII_DTOSTR_BUF_SIZE, "%.17g", value);
    return text;
}

void spate_print_number(FILE *stream, double value, char after)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    fputs(spate_format_number(text, value), stream);
    fputc(after, stream);
}

spate_status spate_open_written(FILE **stream, const char *path, spate_error *error)
{
    if (!(*stream = fopen(path, "wb")))
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write it: %s", g_strerror(errno));
    return SPATE_OK;
}

spate_status spate_close_written(FILE *stream, spate_error *error)
{
    const bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed)
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write it: %s", g_strerror(errno));
    return SPATE_OK;
}
