/* What SDR programs say in the names of their files. */
#include "signal/recordings/recording.h"

/* Each pattern has a number in its first group, and perhaps an SI prefix in its second. */
#define FIGURE "(\\d+(?:\\.\\d+)?(?:e[-+]?\\d+)?)"
#define START "(?<=^|[-_ (@]|\\D\\.)"
#define END "(?=[-_. )]|$)"
#define GQRX "^gqrx_\\d+_\\d+_"
#define SATDUMP "\\dSPS_\\d+Hz[_.]"

static const char *const centers[] = {
    GQRX "(\\d+)_\\d+_fc",
    "-f" FIGURE "-s[\\d.]",                        /* osmocom_fft */
    "-" FIGURE "([kKMG]?)Hz-[\\d.]+[kKMG]?Sps",    /* Universal Radio Hacker: a bandwidth follows */
    "^\\d{8}T\\d{6}Z_(\\d+)_(?:.*_)?iq\\.",        /* kiwirecorder */
    START FIGURE "(?|(?i:([kMG]?)Hz)|([MG]))" END, /* as rtl_433 has it, a bare M is the centre */
    NULL,
};

static const char *const rates[] = {
    GQRX "\\d+_(\\d+)_fc",
    "-f[-+\\d.e]+-s" FIGURE END,
    START FIGURE "(?i)(?|([kMG]?)sps|(k))" END, /* and a bare k the rate */
    NULL,
};

static double figure_of(const GMatchInfo *match)
{
    g_autofree char *digits = g_match_info_fetch(match, 1), *prefix = g_match_info_fetch(match, 2);
    const char letter = prefix ? g_ascii_tolower(*prefix) : 0;
    return g_ascii_strtod(digits, NULL) * (letter == 'g'   ? 1e9
                                           : letter == 'm' ? 1e6
                                           : letter == 'k' ? 1e3
                                                           : 1);
}

/* The number that the first matching pattern finds: 0 if none matches, and NaN if it finds several.
 * A number equal to `doubtful` is used only if there is no other. */
static double figure_in(const char *name, const char *const *patterns, double doubtful)
{
    double found = 0;
    for (; *patterns && found == 0; patterns++) {
        g_autoptr(GRegex) regex = g_regex_new(*patterns, G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(regex, name, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            const double figure = figure_of(match);
            if (found == 0 || found == doubtful)
                found = figure <= 1e15 ? figure : 0;
            else if (figure != found && figure != doubtful)
                return NAN;
        }
    }
    return found;
}

/* The start as an MJD, if the name's time is in UTC: it has a Z, or is Gqrx's. Otherwise 0. */
static double start_in(const char *name)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "(?|(?<!\\d)(\\d{8})[T_](\\d{6})Z|^gqrx_(\\d{8})_(\\d{6})_)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, name, 0, &match))
        return 0;
    g_autofree char *text = g_match_info_expand_references(match, "\\1T\\2", NULL);
    const int64_t time = spate_parse_time(text);
    return time ? spate_mjd_of((double)time / G_USEC_PER_SEC) : 0;
}

/* Universal Radio Hacker writes a decimal point as an underscore. */
static char *name_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    if (!g_regex_match_simple("-[\\d_]+[kKMG]?Hz-[\\d_]+[kKMG]?Sps", name, G_REGEX_RAW, 0))
        return g_steal_pointer(&name);
    g_autoptr(GRegex) point = g_regex_new("-\\d+\\K_(?=\\d+[kKMG]?(Hz|Sps))", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(point, name, -1, 0, ".", 0, NULL);
}

spate_status spate_read_name(spate_recording *self, bool is_tuned, spate_error *error)
{
    g_autofree char *name = name_of(self->path);
    spate_tuning *tuning = &self->info.tuning;
    if (tuning->start == 0)
        tuning->start = start_in(name);
    if (spate_recording_rate(self) == 0)
        self->info.signal.rate = figure_in(name, rates, 0);
    SPATE_REQUIRE(!isnan(self->info.signal.rate), error,
                  "its name has several rates; --rate says which is its own");
    if (!is_tuned)
        return SPATE_OK;

    /* A WAV's chunks have 32 bits for the centre, which the name may complete. */
    const double center = figure_in(name, centers, spate_recording_rate(self));
    if (tuning->center == 0 || fmod(center, 0x1p32) == tuning->center)
        tuning->center = center;
    SPATE_REQUIRE(!isnan(tuning->center) || self->params.center != SPATE_AUTO, error,
                  "its name has several frequencies; --center says which is its centre");
    return SPATE_OK;
}

int spate_name_says_iq(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    if (g_regex_match_simple("^audio_\\d+Hz_|Hz_AF[_.]", name, G_REGEX_RAW, 0))
        return -1;
    return g_regex_match_simple(
        SATDUMP "|^baseband_|^SDRuno_\\d{8}_|_RF[_.]|(^|[-_ ])(?i:iq)[-_ .]", name, G_REGEX_RAW, 0);
}
