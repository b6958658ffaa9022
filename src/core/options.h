/* One description of each parameter struct. The library checks against it, the elements make
 * properties from it and the command makes flags, so names, defaults and ranges cannot drift. */
#ifndef SPATE_CORE_OPTIONS_H
#define SPATE_CORE_OPTIONS_H

#include "core/error.h"

struct spate_array;
struct spate_image;

typedef enum spate_option_type {
    SPATE_OPTION_INT,
    SPATE_OPTION_FLOAT,
    SPATE_OPTION_NUMBER,  /* a double, or SPATE_AUTO, which is infinite */
    SPATE_OPTION_TEXT,    /* a const char *, or NULL */
    SPATE_OPTION_CHOICE,  /* an enum whose values count up from 0 */
    SPATE_OPTION_SWITCH,  /* an int of 0 or 1 */
    SPATE_OPTION_COLOR,   /* an int of 0xRRGGBB, or -1 */
    SPATE_OPTION_IMAGE,   /* a const spate_image *; a property or a flag names its file */
    SPATE_OPTION_ARRAY,   /* a const spate_array * of floats, whose file is .npy */
    SPATE_OPTION_SIZE,    /* a spate_size */
    SPATE_OPTION_NUMBERS, /* a spate_numbers; the schema's check says how many it may have */
    SPATE_OPTION_VALUES,  /* text in an array of `max` chars, so that changing it needs no memory */
} spate_option_type;

/* The size that an image option's file must have. */
typedef enum spate_fit {
    SPATE_FIT_SAME,  /* the frame's */
    SPATE_FIT_COVER, /* any, and it is scaled to cover the frame */
    SPATE_FIT_ANY,   /* any, and it stays so, in host memory */
} spate_fit;

typedef struct spate_option {
    const char *name; /* the field's, with dashes */
    const char *help;
    spate_option_type type;
    size_t offset;
    double min, max;
    const char *const *choices; /* ends with NULL */
    spate_fit fit;
    const char *unit; /* of a number, which may then have an SI prefix; or a text's form */
    const char *when; /* such as "mode=clahe" or "key-color=none", if it applies only then */
} spate_option;

typedef struct spate_schema {
    const char *name;
    size_t size;
    void (*set_defaults)(void *params);
    const spate_option *options;                                   /* ends with a NULL name */
    spate_status (*check)(const void *params, spate_error *error); /* across options, or NULL */
} spate_schema;

/* Room for any schema's struct, and the most image options that one may have. */
typedef struct __attribute__((may_alias)) spate_any_params {
    unsigned char bytes[512] __attribute__((aligned(8)));
} spate_any_params;
#define SPATE_MAX_STILLS 4

/* The `unit` of a distance in the frame, which follows the frame's size if it stops fitting. */
#define SPATE_COLUMNS "columns"
#define SPATE_ROWS "rows"
/* That of text that names an input, which the command then keeps from being overwritten. */
#define SPATE_FILE "FILE"
/* That of an image whose samples are coverage, and not colours. */
#define SPATE_MATTE "MATTE"
/* That of a list with semicolons, to which each use of the flag adds. */
#define SPATE_ASSIGNMENTS "KEY=VALUE"

/* The middle of a spate_option's initialiser. */
#define SPATE_INT(params, field, low, high) \
    SPATE_OPTION_INT, offsetof(params, field), low, high, NULL
#define SPATE_FLOAT(params, field, low, high) \
    SPATE_OPTION_FLOAT, offsetof(params, field), low, high, NULL
#define SPATE_NUMBER(params, field, low, high) \
    SPATE_OPTION_NUMBER, offsetof(params, field), low, high, NULL
#define SPATE_TEXT(params, field) SPATE_OPTION_TEXT, offsetof(params, field), 0, 0, NULL
#define SPATE_CHOICE(params, field, names) \
    SPATE_OPTION_CHOICE, offsetof(params, field), 0, (int)SPATE_COUNT(names) - 2, names
#define SPATE_SWITCH(params, field) SPATE_OPTION_SWITCH, offsetof(params, field), 0, 1, NULL
#define SPATE_COLOR(params, field) SPATE_OPTION_COLOR, offsetof(params, field), 0, 0xffffff, NULL
#define SPATE_COLOR_OR_NONE(params, field) \
    SPATE_OPTION_COLOR, offsetof(params, field), -1, 0xffffff, NULL
#define SPATE_IMAGE(params, field, fit) SPATE_OPTION_IMAGE, offsetof(params, field), 0, 0, NULL, fit
#define SPATE_ARRAY_OPTION(params, field) SPATE_OPTION_ARRAY, offsetof(params, field), 0, 0, NULL
#define SPATE_SIZE(params, field) \
    SPATE_OPTION_SIZE, offsetof(params, field), 0, 0, NULL, .unit = "WIDTHxHEIGHT"
#define SPATE_NUMBERS(params, field, form) \
    SPATE_OPTION_NUMBERS, offsetof(params, field), 0, 0, NULL, .unit = form
#define SPATE_VALUES(params, field)                                                      \
    SPATE_OPTION_VALUES, offsetof(params, field), 0, sizeof(((params *)0)->field), NULL, \
        .unit = SPATE_ASSIGNMENTS

/* Defines spate_NAME_schema from its options and any check. A field appended into tail padding
 * would not change struct_size, and would be read from an older caller's garbage: hence the
 * assertion. */
#define SPATE_DEFINE_SCHEMA(name, last_field, ...)                                          \
    _Static_assert(offsetof(spate_##name##_params, last_field) +                            \
                           sizeof(((spate_##name##_params *)0)->last_field) ==              \
                       sizeof(spate_##name##_params),                                       \
                   "a parameter struct must end without padding");                          \
    _Static_assert(sizeof(spate_##name##_params) <= sizeof(spate_any_params), "too large"); \
    static void set_##name##_defaults(void *params)                                         \
    {                                                                                       \
        *(spate_##name##_params *)params = spate_##name##_defaults();                       \
    }                                                                                       \
    const spate_schema spate_##name##_schema = {#name, sizeof(spate_##name##_params),       \
                                                set_##name##_defaults, __VA_ARGS__}

/* The second leaves out what only the library's callers set. */
extern const spate_schema spate_context_schema, spate_settings_schema;

/* Makes the backend the one that the chosen kernels need, or fails if it was set to the other. */
spate_status spate_settings_resolve(spate_context_params *settings, spate_error *error);

/* NULL if there is none of that name. */
const spate_option *spate_schema_find(const spate_schema *schema, const char *name);

/* Fills params from the defaults and the caller's struct, which may be NULL or of an older
 * version, and checks every option's range. */
spate_status spate_schema_import(const spate_schema *schema, void *params, const void *given,
                                 spate_error *error);

/* What is not one number reads as 0. */
double spate_option_get(const spate_option *option, const void *params);
void spate_option_set(const spate_option *option, void *params, double value);
spate_status spate_option_check(const spate_option *option, double value, spate_error *error);

/* Whether its `when` holds. */
bool spate_option_applies(const spate_schema *schema, const spate_option *option,
                          const void *params);

/* Copies its field. */
void spate_option_copy(const spate_option *option, void *to, const void *from);

/* The value of a choice's name in either case, or -1. */
int spate_option_choice(const spate_option *option, const char *name);

/* A property or a flag is the path of its file. */
static inline bool spate_option_is_file(const spate_option *option)
{
    return option->type == SPATE_OPTION_IMAGE || option->type == SPATE_OPTION_ARRAY;
}

/* See io/option_text.h. */
static inline bool spate_option_is_list(const spate_option *option)
{
    return option->type == SPATE_OPTION_SIZE || option->type == SPATE_OPTION_NUMBERS ||
           option->type == SPATE_OPTION_VALUES;
}

static inline void *spate_option_field(const spate_option *option, const void *params)
{
    return (char *)params + option->offset;
}

static inline const struct spate_array **spate_option_array(const spate_option *option,
                                                            void *params)
{
    return spate_option_field(option, params);
}

static inline const struct spate_image **spate_option_image(const spate_option *option,
                                                            void *params)
{
    return spate_option_field(option, params);
}

static inline const char **spate_option_text(const spate_option *option, const void *params)
{
    return spate_option_field(option, params);
}

/* Text is compared by address, so it must be interned. Files are not compared. */
bool spate_schema_equal(const spate_schema *schema, const void *a, const void *b);

/* For the options low-percentile and high-percentile, and for min and max, which may be auto. */
spate_status spate_check_percentiles(float low, float high, spate_error *error);
spate_status spate_check_ends(double min, double max, spate_error *error);

/* "#rrggbb", "0xrrggbb", "rrggbb", "r,g,b" or a basic name; "none", "auto" and "" give -1, if
 * the option allows that. */
spate_status spate_option_parse_color(const spate_option *option, const char *text, int *color,
                                      spate_error *error);

/* "#rrggbb" in `text`, or NULL for -1. */
typedef char spate_color_text[sizeof("#rrggbb")];
const char *spate_option_print_color(spate_color_text text, int color);

#endif
