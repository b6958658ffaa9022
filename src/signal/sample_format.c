#include "signal/sample_format.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char *const aliases[][2] = {
    {"complex16s", "cs8"}, {"complex16u", "cu8"}, {"complex32s", "cs16"}, {"complex32u", "cu16"},
    {"complex", "cf32"},   {"cfile", "cf32"},     {"fc32", "cf32"},       {"sc16", "cs16"},
    {"sc8", "cs8"},        {"fc64", "cf64"},      {"c16", "cs16"},        {"c8", "cs8"},
};

spate_status spate_sample_format_parse(spate_signal *signal, const char *name, const char *what,
                                       spate_error *error)
{
    const char *text = name;
    for (size_t i = 0; i < SPATE_COUNT(aliases); i++)
        if (strcasecmp(name, aliases[i][0]) == 0)
            text = aliases[i][1];
    char *order = NULL;
    const int kind = tolower((unsigned char)text[0]),
              type = kind ? tolower((unsigned char)text[1]) : 0;
    const long bits = type && isdigit((unsigned char)text[2]) ? strtol(text + 2, &order, 10) : 0;
    const bool fits = type == 'f' ? bits == 32 || bits == 64
                                  : bits > 0 && bits <= 32 && (bits % 8 == 0 || 8 % bits == 0);
    SPATE_REQUIRE(order && fits && strchr("cr", kind) && strchr("isuf", type) &&
                      (!*order || strcasecmp(order, "_le") == 0 || strcasecmp(order, "_be") == 0),
                  error, "%s is '%.40s', not a sample format such as cu8, cs16, cf32 or ri16_be",
                  what, name);

    const double half = ldexp(1, (int)bits - 1);
    signal->is_complex = kind == 'c';
    signal->encoding = type == 'f'   ? SPATE_ENCODING_FLOAT
                       : type == 'u' ? SPATE_ENCODING_UNSIGNED
                                     : SPATE_ENCODING_SIGNED;
    signal->bits = (int)bits;
    signal->is_big_endian = strcasecmp(order, "_be") == 0;
    signal->zero = type == 'u' ? half - 0.5 : 0;
    signal->scale = type == 'f' ? 1 : 1 / (type == 'u' ? half - 0.5 : half);
    return SPATE_OK;
}

const char *spate_sample_format_print(spate_sample_format_name name, const spate_signal *signal)
{
    snprintf(name, sizeof(spate_sample_format_name), "%c%c%u%s", signal->is_complex ? 'c' : 'r',
             "iuf"[signal->encoding], (unsigned)signal -> bits % 100,
             signal -> bits <= 8               ? ""
                       : signal->is_big_endian ? "_be"
                                               : "_le");
    return name;
}
