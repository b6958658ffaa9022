#include "core/options.h"

#include <spate/image.h>
#include <stdio.h>
#include <strings.h>

const spate_option *spate_schema_find(const spate_schema *schema, const char *name)
{
    for (const spate_option *option = schema->options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static spate_status check_list(const spate_option *option, const void *params, spate_error *error)
{
    const spate_size *size = spate_option_field(option, params);
    const spate_numbers *numbers = spate_option_field(option, params);
    if (option->type == SPATE_OPTION_VALUES) {
        SPATE_REQUIRE(memchr(spate_option_field(option, params), 0, (size_t)option->max), error,
                      "%s does not end within its array", option->name);
        return SPATE_OK;
    }
    if (option->type == SPATE_OPTION_SIZE) {
        SPATE_REQUIRE((unsigned)size->width <= SPATE_MAX_SIDE &&
                          (unsigned)size->height <= SPATE_MAX_SIDE,
                      error, "%s is %dx%d, and a side must be from 0 to %d", option->name,
                      size->width, size->height, SPATE_MAX_SIDE);
        return SPATE_OK;
    }
    SPATE_REQUIRE((unsigned)numbers->count <= SPATE_MAX_NUMBERS, error, "%s has a count of %d",
                  option->name, numbers->count);
    for (int i = 0; i < numbers->count; i++)
        SPATE_REQUIRE(isfinite(numbers->at[i]), error, "%s has %g", option->name, numbers->at[i]);
    return SPATE_OK;
}

spate_status spate_schema_import(const spate_schema *schema, void *params, const void *given,
                                 spate_error *error)
{
    schema->set_defaults(params);
    if (!given)
        return SPATE_OK;

    const uint32_t size = *(const uint32_t *)given;
    SPATE_REQUIRE(size >= sizeof(size) && size % sizeof(size) == 0, error,
                  "struct_size is not set: start from spate_%s_defaults()", schema->name);
    SPATE_REQUIRE(size <= schema->size, error,
                  "spate_%s_params comes from a newer Spate than " SPATE_VERSION, schema->name);
    memcpy(params, given, size);

    for (const spate_option *option = schema->options; option->name; option++)
        SPATE_TRY(spate_option_is_list(option)
                      ? check_list(option, params, error)
                      : spate_option_check(option, spate_option_get(option, params), error));
    return schema->check ? schema->check(params, error) : SPATE_OK;
}

double spate_option_get(const spate_option *option, const void *params)
{
    const void *field = (const char *)params + option->offset;
    if (option->type == SPATE_OPTION_FLOAT)
        return *(const float *)field;
    if (option->type == SPATE_OPTION_NUMBER)
        return *(const double *)field;
    return spate_option_is_file(option) || spate_option_is_list(option) ||
                   option->type == SPATE_OPTION_TEXT
               ? 0
               : *(const int *)field;
}

void spate_option_set(const spate_option *option, void *params, double value)
{
    void *field = (char *)params + option->offset;
    if (option->type == SPATE_OPTION_FLOAT)
        *(float *)field = (float)value;
    else if (option->type == SPATE_OPTION_NUMBER)
        *(double *)field = value;
    else
        *(int *)field = (int)value;
}

bool spate_option_applies(const spate_schema *schema, const spate_option *option,
                          const void *params)
{
    if (!option->when)
        return true;
    const size_t length = strcspn(option->when, "=");
    const spate_option *other = schema->options;
    while (strncmp(other->name, option->when, length) != 0 || other->name[length])
        other++;
    if (other->type == SPATE_OPTION_TEXT) {
        const char *text = *spate_option_text(other, params);
        return text && strcmp(text, option->when + length + 1) == 0;
    }
    const spate_size *size = spate_option_field(other, params);
    if (other->type == SPATE_OPTION_SIZE)
        return size->width || size->height;
    /* Of a colour, "none" is -1 too. */
    return spate_option_get(other, params) ==
           (other->choices ? spate_option_choice(other, option->when + length + 1) : -1);
}

static size_t field_size(const spate_option *option)
{
    if (option->type == SPATE_OPTION_TEXT || spate_option_is_file(option))
        return sizeof(void *);
    return option->type == SPATE_OPTION_NUMBER    ? sizeof(double)
           : option->type == SPATE_OPTION_SIZE    ? sizeof(spate_size)
           : option->type == SPATE_OPTION_NUMBERS ? sizeof(spate_numbers)
           : option->type == SPATE_OPTION_VALUES  ? (size_t)option->max
                                                  : sizeof(int);
}

void spate_option_copy(const spate_option *option, void *to, const void *from)
{
    memcpy(spate_option_field(option, to), spate_option_field(option, from), field_size(option));
}

bool spate_schema_equal(const spate_schema *schema, const void *a, const void *b)
{
    for (const spate_option *option = schema->options; option->name; option++)
        if (!spate_option_is_file(option) &&
            memcmp(spate_option_field(option, a), spate_option_field(option, b),
                   field_size(option)) != 0)
            return false;
    return true;
}

spate_status spate_option_check(const spate_option *option, double value, spate_error *error)
{
    /* A number with no bounds takes NaN too. */
    if (option->type == SPATE_OPTION_NUMBER && (value == SPATE_AUTO || isinf(option->max)))
        return SPATE_OK;
    SPATE_REQUIRE(value >= option->min && value <= option->max, error,
                  "%s is %.10g, outside its range of %.10g to %.10g", option->name, value,
                  option->min, option->max);
    return SPATE_OK;
}

spate_status spate_check_percentiles(float low, float high, spate_error *error)
{
    SPATE_REQUIRE(low < high, error, "low-percentile is %g, and must be below high-percentile, %g",
                  low, high);
    return SPATE_OK;
}

spate_status spate_check_ends(double min, double max, spate_error *error)
{
    SPATE_REQUIRE(min == SPATE_AUTO || min < max, error, "min is %g, and must be below max, %g",
                  min, max);
    return SPATE_OK;
}

int spate_option_choice(const spate_option *option, const char *name)
{
    for (int i = 0; option->choices[i]; i++)
        if (strcasecmp(name, option->choices[i]) == 0)
            return i;
    return -1;
}

spate_status spate_option_parse_color(const spate_option *option, const char *text, int *color,
                                      spate_error *error)
{
    static const struct {
        const char *name;
        int color;
    } names[] = {
        {"", -1},           {"none", -1},        {"auto", -1},
        {"black", 0},       {"white", 0xffffff}, {"grey", 0x808080},
        {"gray", 0x808080}, {"red", 0xff0000},   {"green", 0x00ff00},
        {"blue", 0x0000ff},
    };
    for (size_t i = 0; i < SPATE_COUNT(names); i++) {
        *color = names[i].color;
        if (strcasecmp(text, names[i].name) == 0 && *color >= option->min)
            return SPATE_OK;
    }

    const char *digits = text + (*text == '#' ? 1 : strncasecmp(text, "0x", 2) == 0 ? 2 : 0);
    const bool hexadecimal = strlen(digits) == 6 && strspn(digits, "0123456789abcdefABCDEF") == 6;
    unsigned red = 0, green = 0, blue = 0;
    char excess = 0;
    const int read = hexadecimal ? sscanf(digits, "%2x%2x%2x", &red, &green, &blue)
                                 : sscanf(text, "%4u ,%4u ,%4u %c", &red, &green, &blue, &excess);
    SPATE_REQUIRE(read == 3 && (red | green | blue) <= 255, error,
                  "%s is '%s', not a colour such as #00b140, or 0,177,64 with each from 0 to 255",
                  option->name, text);
    *color = (int)(red << 16 | green << 8 | blue);
    return SPATE_OK;
}

const char *spate_option_print_color(spate_color_text text, int color)
{
    if (color < 0)
        return NULL;
    snprintf(text, sizeof(spate_color_text), "#%06x", (unsigned)color & 0xffffff);
    return text;
}
