/* Finds a GeoJSON vertex such as null, for which GDAL silently drops the ring or polygon. It scans
 * a file that GDAL has accepted as JSON, without holding it in memory. */
#include "geo/sandbox/input.h"

enum {
    MAX_NESTING = 31,
    MAX_WORD = 16,
};

/* What has been seen of one JSON object. A value's nesting is the number of lists around it. */
typedef struct object {
    char key[MAX_WORD];
    int wanted_nesting; /* of a polygon's numbers, or 0 */
    int nesting, count; /* of the open list in "coordinates", and of the numbers in it */
    uint32_t number_nestings, empty_nestings;
    bool has_other; /* a value that is not a number, or a position of one number */
} object;

typedef struct scanner {
    object objects[MAX_NESTING + 1];
    int depth;
    char word[MAX_WORD]; /* the start of the last string */
    size_t length;
    bool is_quoted, is_escaped;
    char last; /* outside strings, and not a space */
} scanner;

static bool is_broken(const object *self)
{
    const uint32_t wanted = 1u << self->wanted_nesting;
    return self->wanted_nesting && (self->has_other || (self->number_nestings & ~wanted) ||
                                    (self->empty_nestings & wanted));
}

static void scan_coordinates(object *self, char c, char last)
{
    const uint32_t nesting = 1u << CLAMP(self->nesting, 0, MAX_NESTING);
    if (c == '[') {
        self->nesting++;
        self->count = 0;
    } else if (c == ']') {
        self->empty_nestings |= last == '[' ? nesting : 0;
        self->has_other |= self->count == 1;
        self->nesting--;
        self->count = 0;
    } else if (c != ',' && self->nesting > 0 && (last == '[' || last == ',')) {
        self->has_other |= c != '-' && !g_ascii_isdigit(c);
        self->number_nestings |= nesting;
        self->count++;
    }
}

static void scan_string(scanner *self, object *top, char c)
{
    self->is_quoted = self->is_escaped || c != '"';
    self->is_escaped = !self->is_escaped && c == '\\';
    if (self->is_quoted && self->length < MAX_WORD - 1)
        self->word[self->length++] = c;
    self->word[self->length] = '\0';
    if (!self->is_quoted && self->last == ':' && EQUAL(top->key, "type"))
        top->wanted_nesting = EQUAL(self->word, "Polygon")        ? 3
                              : EQUAL(self->word, "MultiPolygon") ? 4
                                                                  : 0;
}

/* Returns false at the end of a broken polygon. */
static bool scan(scanner *self, char c)
{
    object *top = &self->objects[CLAMP(self->depth, 0, MAX_NESTING)];
    if (self->is_quoted) {
        scan_string(self, top, c);
        return true;
    }
    if (g_ascii_isspace(c))
        return true;
    if (c == ':')
        memcpy(top->key, self->word, MAX_WORD);
    else if (EQUAL(top->key, "coordinates"))
        scan_coordinates(top, c, self->last);

    if (c == '"') {
        self->is_quoted = true;
        self->length = 0;
        return true;
    }
    self->last = c;
    self->depth += (c == '{') - (c == '}');
    if (c == '{')
        self->objects[CLAMP(self->depth, 0, MAX_NESTING)] = (object){0};
    return c != '}' || !is_broken(top);
}

bool spate_has_broken_polygon(const char *path)
{
    g_autoptr(VSILFILE) file = VSIFOpenL(path, "rb");
    scanner self = {0};
    char chunk[1 << 14];
    for (size_t size; file && (size = VSIFReadL(chunk, 1, sizeof(chunk), file)) > 0;)
        for (size_t i = 0; i < size; i++)
            if (!scan(&self, chunk[i]))
                return true;
    return false;
}
