#include "geo/sandbox/proj_paths.h"

#include <glib.h>
#include <string.h>

static bool names_file(const spate_proj_scanner *self)
{
    /* The last two are common words outside PROJ's strings. */
    return g_str_has_suffix(self->word, "init") || g_str_has_suffix(self->word, "grids") ||
           (self->has_proj &&
            (g_str_has_suffix(self->word, "file") || g_str_has_suffix(self->word, "model")));
}

/* Keeps the last letters of the current word. A line break does not end it, since some drivers join
 * lines. */
static void follow_word(spate_proj_scanner *self, char c)
{
    const bool is_letter = g_ascii_islower(c) || c == '_';
    if (c == '\n' || c == '\r')
        return;
    if (is_letter ? self->word_ended : !g_ascii_isspace(c))
        self->word_length = 0;
    if (is_letter && self->word_length == sizeof(self->word) - 1)
        memmove(self->word, self->word + 1, --self->word_length);
    if (is_letter)
        self->word[self->word_length++] = c;
    self->word_ended = g_ascii_isspace(c);
}

/* Any other name is looked up only among PROJ's own files. */
static bool take_character(spate_proj_scanner *self, char c)
{
    const bool is_space = g_ascii_isspace(c);
    if ((self->at_item && (c == '/' || c == '.' || c == '~')) ||
        (self->in_list && self->after_slash && c == '.'))
        return true;
    self->after_slash = c == '/';
    self->at_item =
        (self->at_item && (is_space || c == '"' || c == '@')) || (self->in_list && c == ',');
    self->in_list &= self->at_item || !(is_space || c == '"' || c == '<');

    if (c == '=') {
        self->word[self->word_length] = '\0';
        self->has_proj |= g_str_has_suffix(self->word, "proj");
        self->in_list |= self->at_item = names_file(self);
    }
    follow_word(self, c);
    return false;
}

/* Returns the character that an escape stands for, -1 if it is unfinished, or 0 if it is
 * invalid. */
static int unescape(const char *text, size_t length)
{
    const char last = text[length - 1];
    if (*text == '\\' && length == 2 && last != 'u')
        return strchr("nrtf", last) ? ' ' : last & 0x7f;
    if (*text == '\\' && length == 6 && g_ascii_isxdigit(last))
        return (int)MIN(g_ascii_strtoull(text + 2, NULL, 16), 0x7f);
    if (*text == '&' && last == ';' && text[1] == '#')
        return (int)MIN(g_ascii_tolower(text[2]) == 'x' ? g_ascii_strtoull(text + 3, NULL, 16)
                                                        : g_ascii_strtoull(text + 2, NULL, 10),
                        0x7f);
    if (*text == '&' && last == ';')
        return g_ascii_strcasecmp(text, "&quot;") == 0 ? '"' : '<';
    return g_ascii_isalnum(last) || last == '#' ? -1 : 0;
}

static bool take_byte(spate_proj_scanner *self, char c)
{
    if (self->escape_length) {
        /* XML allows any number of leading zeros. */
        if (c == '0' && self->escape_length == 4 && *self->escape == '&' &&
            self->escape[3] == '0' && strchr("0xX", self->escape[2]))
            return false;
        self->escape[self->escape_length++] = c;
        self->escape[self->escape_length] = '\0';
        const int meant = unescape(self->escape, self->escape_length);
        if (meant < 0 && self->escape_length < sizeof(self->escape) - 1)
            return false;
        self->escape_length = 0;
        if (meant > 0)
            return take_character(self, (char)meant);
    }
    if (c != '\\' && c != '&')
        return take_character(self, c);
    self->escape[self->escape_length++] = c;
    return false;
}

/* Entities are refused, because they could assemble a path from any number of pieces. */
static bool declares_entity(spate_proj_scanner *self, char c)
{
    static const char keyword[] = "<!ENTITY";
    self->keyword_length = c == keyword[self->keyword_length] ? self->keyword_length + 1 : c == '<';
    return !keyword[self->keyword_length];
}

bool spate_proj_scan(spate_proj_scanner *self, const char *bytes, size_t count)
{
    /* Skip zeros, so that UTF-16 reads as ASCII. */
    for (size_t i = 0; i < count; i++)
        if (bytes[i] && (declares_entity(self, bytes[i]) || take_byte(self, bytes[i])))
            return true;
    return false;
}

bool spate_proj_text_has_path(const char *text)
{
    return text && spate_proj_scan(&(spate_proj_scanner){0}, text, strlen(text));
}
