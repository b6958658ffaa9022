#include "cli/solve/units.h"

#include "cli/solve/columns.h"

/* In g. Few earthquakes have exceeded this, but nearly every design record in m/s2 does. */
#define MOST_LIKELY_PEAK 1

#define CONTEXT 60 /* bytes before a unit that may qualify it */

#define OTHER_MOTION "(ground)?(vel|dis)[a-z0-9]*"

#define START "(?<![a-z\\x80-\\xff])"
#define END "(?![a-z0-9])"
#define SECOND "s(ec(ond)?s?)?"
/* As in m/s2, m/s^2, m s-2, mps2, m/sec/sec or with a superscript. */
#define PER_SECOND_SQUARED                                                       \
    "([ /_.*-]|\\xc2\\xb7)*(per|p)?[ _(]*" SECOND "([ ^*_({-]|\\xe2\\x81\\xbb)*" \
    "(2|\\xc2?\\xb2|squared|(/|per)? ?" SECOND ")"
/* A length, a speed or a sensor's own unit; or in brackets, any other ratio. */
#define NO_ACCELERATION                                                    \
    "(^|[([_])([mc]?m|in|ft|counts?|m?v|volts?)([/_]" SECOND ")?($|[])])|" \
    "[([]([^])]*/[^])]*[0-9]|[^])]{1,2}g(al)?)[])]|[a-z]/s"

/* Words that suggest a unit other than g, without saying that the acceleration is in it. */
#define OTHER_SYSTEM                                                                           \
    START                                                                                      \
    "((?-i:SI)|cgs|mks|metric|imperial|counts|volts?)" END "|_(si|[cm]?mss)[_.]|"              \
    "units?( of| is| are)?\\W+(si|[cm]?m|in(ch(es)?)?|ft|feet|(centi|milli)?met(er|re)s?)" END \
    "(?! g)"
#define LENGTH_IN_NAME "[([_]([cm]?m|in|ft)([/_]" SECOND ")?($|[])])"
#define VALUE_OF_G "(\\bg|gravity)[ =:(]*(9[.,]8|98[01]|32[.,][12]|386)[0-9.]*[^,;]{0,12}"
#define PEAK_IN_G "(?<![0-9.])([0-9]*\\.?[0-9]+)[ _]?g" END

typedef struct known_unit {
    const char *pattern;
    double size;
} known_unit;

static const known_unit accelerations[] = {
    {START "(mm|millimet(er|re)s?)" PER_SECOND_SQUARED END, 0.001},
    {START "((cm|centimet(er|re)s?)" PER_SECOND_SQUARED "|gals?)" END, 0.01},
    {START "(m|met(er|re)s?)" PER_SECOND_SQUARED END, 1},
    {START "(in|inch|inches)" PER_SECOND_SQUARED END, 0.0254},
    {START "(ft|feet)" PER_SECOND_SQUARED END, 0.3048},
    {START "(mg|milli[ -]?g)" END, GRAVITY / 1000},
    {"(%|percent)( of)? ?g" END, GRAVITY / 100},
    {START "(?<!^[aux]_)g" END, GRAVITY}, /* in a_g it stands for the ground */
};

static const known_unit times[] = {
    {START "(ms|msecs?|millis(ec(ond)?s?)?)($|[])])", 1e-3},
    {START "((u|\\xc2?\\xb5|\\xce\\xbc)s(ec)?|microsec(ond)?s?)($|[])])", 1e-6},
    {START "min(ute)?s?($|[])])", 60},
};

/* The size of the first unit in a text, or 0 for none. Gives NaN if a number is next to the unit:
 * in a column name that is a scale factor, and in a title it is some quantity, such as the peak. */
static double find_unit(const char *text, const known_unit *units, size_t count, bool is_title)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(spate_regex(units[i].pattern), text, 0, &match);
             g_match_info_matches(match); g_match_info_next(match, NULL)) {
            int start = 0, end = 0;
            g_match_info_fetch_pos(match, 0, &start, &end);
            g_autofree char *before =
                g_strndup(text + MAX(start - CONTEXT, 0), (gsize)MIN(start, CONTEXT));
            const bool is_announced =
                text_matches(before, "([([]|units?( of| is| are)?\\W*|\\bin )$");
            if (text_matches(text + end, "^ *[/*x] *[0-9]"))
                return NAN;
            if (text_matches(before, "[0-9] *[*x]? *$")) {
                if (!is_title || text_matches(before, "(units?|\\bin)\\b[^,;]*$"))
                    return NAN;
            } else if (!is_title || is_announced || end - start > 2) {
                return units[i].size;
            }
        }
    }
    return 0;
}

static double acceleration_unit(const char *text, bool is_title)
{
    return find_unit(text, accelerations, G_N_ELEMENTS(accelerations), is_title);
}

static spate_status take_unit(double *found, const char *text, bool is_title, spate_error *error)
{
    const double size = acceleration_unit(text, is_title);
    const bool is_other = size == 0 && !is_title &&
                          (text_matches(text, NO_ACCELERATION) || name_is(text, OTHER_MOTION));
    SPATE_REQUIRE(!isnan(size) && !is_other, error,
                  "'%.80s' is not an acceleration in a known unit: convert it, or give --units",
                  text);
    SPATE_REQUIRE(size == 0 || *found == 0 || size == *found, error,
                  "its header has more than one unit, as in '%.80s': give --units", text);
    *found = size > 0 ? size : *found;
    return SPATE_OK;
}

spate_status find_header_unit(const spate_table *table, int column, double *found,
                              spate_error *error)
{
    for (guint i = 0; table->headers && i < table->headers->len; i++)
        SPATE_TRY(take_unit(found, ((GStrv)table->headers->pdata[i])[column], false, error));
    if (*found > 0 || !table->headers || !table->titles)
        return SPATE_OK;
    for (guint i = 0; i < table->headers->len; i++) {
        g_autofree char *whole = g_strjoinv(" ", table->headers->pdata[i]);
        SPATE_TRY(take_unit(found, whole, true, error));
    }
    for (guint i = 0; i < table->titles->len; i++)
        SPATE_TRY(take_unit(found, table->titles->pdata[i], true, error));
    return SPATE_OK;
}

double find_time_unit(const spate_table *table, int column)
{
    for (guint i = 0; table->headers && i < table->headers->len; i++) {
        const double size =
            find_unit(((GStrv)table->headers->pdata[i])[column], times, G_N_ELEMENTS(times), false);
        if (size != 0)
            return size;
    }
    for (guint i = 0; table->titles && i < table->titles->len; i++)
        if (text_matches(table->titles->pdata[i],
                         "\\bt(ime)?( in |\\W+|_)(ms|msec|millis[a-z]*)\\b"))
            return 1e-3;
    return 1;
}

bool names_acceleration_unit(const char *name)
{
    return acceleration_unit(name, true) != 0;
}

/* Whether the text states a peak in g that the values match only if they are in m/s2. */
static bool states_smaller_peak(const char *text, double peak)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(spate_regex(PEAK_IN_G), text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *stated = g_match_info_fetch(match, 1);
        if (fabs(g_ascii_strtod(stated, NULL) * GRAVITY / peak - 1) < 0.1)
            return true;
    }
    return false;
}

static spate_status check_words(const char *text, double peak, spate_error *error)
{
    g_autofree char *rest =
        g_regex_replace_literal(spate_regex(VALUE_OF_G), text, -1, 0, "", 0, NULL);
    bool has_sign = text_matches(rest, OTHER_SYSTEM) || states_smaller_peak(rest, peak);
    for (size_t i = 0; i < G_N_ELEMENTS(accelerations); i++)
        has_sign |=
            accelerations[i].size != GRAVITY && text_matches(rest, accelerations[i].pattern);
    SPATE_REQUIRE(!has_sign, error,
                  "its acceleration names no unit, and '%.80s' suggests that it is not in g: give "
                  "--units",
                  text);
    return SPATE_OK;
}

spate_status check_is_in_g(const spate_table *table, int column, const char *name,
                           spate_error *error)
{
    double peak = 0;
    for (int64_t row = 0; row < table->rows; row++)
        peak = fmax(peak, fabs(spate_table_at(table, row, column)));
    SPATE_REQUIRE(
        peak <= MOST_LIKELY_PEAK, error,
        "it names no unit, and an acceleration of %g is unlikely to be in g: give --units", peak);
    SPATE_TRY(check_words(name, peak, error));
    for (guint i = 0; table->titles && i < table->titles->len; i++)
        SPATE_TRY(check_words(table->titles->pdata[i], peak, error));
    for (guint i = 0; table->remarks && i < table->remarks->len; i++)
        SPATE_TRY(check_words(table->remarks->pdata[i], peak, error));
    for (guint i = 0; table->headers && i < table->headers->len; i++) {
        for (GStrv each = table->headers->pdata[i]; *each; each++)
            SPATE_REQUIRE(!text_matches(*each, LENGTH_IN_NAME), error,
                          "its acceleration names no unit, but '%.80s' does: give --units", *each);
        g_autofree char *whole = g_strjoinv(" ", table->headers->pdata[i]);
        SPATE_TRY(check_words(whole, peak, error));
    }
    return SPATE_OK;
}
