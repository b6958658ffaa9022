/* GDAL silently drops a GeoJSON ring or polygon that has a vertex such as null. This finds one, in
 * a file that GDAL has taken for JSON, without holding the file in memory. */
#include "geo/sandbox/input.h"

enum {
    MAX_LEVELS = 31,
    MAX_WORD = 16,
};

/* What has been seen of one JSON object. Levels count the lists around a value. */
typedef struct object {
    char key[MAX_WORD];
    int wanted_level; /* of a polygon's numbers, or 0 */
    int level, count; /* of the open list in "coordinates", and of the numbers in it */
    uint32_t number_levels, empty_levels;
    bool has_other; /* a value that is no number, or a position of one number */
} object;

typedef struct scanner {
    object objects[MAX_LEVELS + 1];
    int depth;
    char word[MAX_WORD]; /* the start of the last string */
    size_t length;
    bool is_quoted, is_escaped;
    char last; /* outside strings, and not a space */
} scanner;

static bool is_broken(const object *self)
{
    const uint32_t wanted = 1u << self->wanted_level;
    return self->wanted_level &&
           (self->has_other || (self->number_levels & ~wanted) || (self->empty_levels & wanted));
}

static void scan_coordinates(object *self, char c, char last)
{
    const uint32_t level = 1u << CLAMP(self->level, 0, MAX_LEVELS);
    if (c == '[') {
        self->level++;
        self->count = 0;
    } else if (c == ']') {
        self->empty_levels |= last == '[' ? level : 0;
        self->has_other |= self->count == 1;
        self->level--;
        self->count = 0;
    } else if (c != ',' && self->level > 0 && (last == '[' || last == ',')) {
        self->has_other |= c != '-' && !g_ascii_isdigit(c);
        self->number_levels |= level;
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
        top->wanted_level = EQUAL(self->word, "Polygon")        ? 3
                            : EQUAL(self->word, "MultiPolygon") ? 4
                                                                : 0;
}

/* False at the end of a polygon that is broken. */
static bool scan(scanner *self, char c)
{
    object *top = &self->objects[CLAMP(self->depth, 0, MAX_LEVELS)];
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
        self->objects[CLAMP(self->depth, 0, MAX_LEVELS)] = (object){0};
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
