#include "signal/recordings/header.h"

const char *spate_header_text(GHashTable *keys, const char *key)
{
    /* psrdada's templates have "unset" until a value is filled in. */
    const char *text = g_hash_table_lookup(keys, key);
    return text && *text && !g_str_equal(text, "unset") ? text : NULL;
}

spate_status spate_header_number(double *number, GHashTable *keys, const char *key, double least,
                                 double most, bool whole, spate_error *error)
{
    const char *text = spate_header_text(keys, key);
    if (!text)
        return isnan(*number) ? SPATE_BAD_FILE(error, "its header has no %s", key) : SPATE_OK;
    char *end = NULL;
    const double found = g_ascii_strtod(text, &end);
    if (end == text || *end || !(found >= least && found <= most) ||
        (whole && found != floor(found)))
        return SPATE_BAD_FILE(error, "%s is '%.40s', not a %snumber from %.10g to %.10g", key, text,
                              whole ? "whole " : "", least, most);
    *number = found;
    return SPATE_OK;
}

/* Parses a number with optional minutes and seconds, or gives NaN. -00:30 is negative. */
static double parse_sexagesimal(const char *text)
{
    if (!text ||
        !g_regex_match_simple("^[-+]?\\d+([: ]\\d+){0,2}(\\.\\d*)?$", text, G_REGEX_RAW, 0))
        return NAN;
    g_auto(GStrv) parts = g_strsplit_set(text, ": ", 0);
    double value = 0;
    for (int i = 0; parts[i]; i++)
        value += fabs(g_ascii_strtod(parts[i], NULL)) / pow(60, i);
    return *text == '-' ? -value : value;
}

static int telescope_id_of(const char *name)
{
    static const struct {
        const char *name;
        int id;
    } known[] = {
        {"Arecibo", 1}, {"AO", 1},      {"Ooty", 2}, {"Nancay", 3},     {"Parkes", 4},
        {"PKS", 4},     {"Jodrell", 5}, {"GBT", 6},  {"GMRT", 7},       {"Effelsberg", 8},
        {"ATA", 9},     {"140FT", 9},   {"SRT", 10}, {"Leuschner", 11}, {"MeerKAT", 64},
    };
    for (size_t i = 0; name && i < G_N_ELEMENTS(known); i++)
        if (g_ascii_strcasecmp(name, known[i].name) == 0)
            return known[i].id;
    return name ? -1 : 0;
}

void spate_describe_source(spate_tuning *tuning, const char *source, const char *right_ascension,
                           const char *declination, const char *telescope)
{
    g_strlcpy(tuning->source, source ? source : "", sizeof(tuning->source));
    tuning->telescope = telescope_id_of(telescope);
    const double hours = parse_sexagesimal(right_ascension),
                 degrees = parse_sexagesimal(declination);
    if (hours >= 0 && hours <= 24 && fabs(degrees) <= 90) {
        tuning->right_ascension = 15 * hours;
        tuning->declination = degrees;
    }
}

int64_t spate_parse_time(const char *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, utc) : NULL;
    return time ? g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time)
                : 0;
}

int spate_leap_seconds(int64_t seconds)
{
    /* The midnights that followed one: January 2006 and 2009, July 2012 and 2015, January 2017. */
    static const int64_t after[] = {1136073600, 1230768000, 1341100800, 1435708800, 1483228800};
    int count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(after); i++)
        count += seconds >= after[i];
    return count;
}
