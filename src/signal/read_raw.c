/* Samples with no header, and the plain stretches of formats that have one. */
#include "signal/recording.h"

typedef struct spans {
    GArray *list;
    guint next;
    int64_t given; /* bytes */
} spans;

static void free_spans(gpointer data)
{
    g_array_unref(((spans *)data)->list);
    g_free(data);
}

/* A pipe is read a twentieth of a second at a time, so that a live display keeps moving. */
static size_t piece_size(const spate_recording *self)
{
    const double live = spate_bytes_per_second(&self->info.signal) / 20;
    return self->file_size ? SPATE_READ_SIZE : (size_t)fmin(live + 64, SPATE_READ_SIZE) / 16 * 16;
}

static spate_status read_spans(spate_recording *self, uint8_t *memory, spate_samples *samples,
                               spate_error *error)
{
    spans *state = self->state;
    for (; state->next < state->list->len; state->next++) {
        spate_span *span = &g_array_index(state->list, spate_span, state->next);
        if (span->skipped && fseeko(self->file, span->skipped, SEEK_CUR) != 0)
            return SPATE_BAD_FILE(error, "cannot seek to a capture");
        span->skipped = 0;
        if (span->lost) {
            *samples = (spate_samples){NULL, (size_t)span->lost};
            span->lost = 0;
            return SPATE_OK;
        }
        SPATE_TRY(spate_recording_bytes(self, memory, MIN(piece_size(self), (size_t)span->size),
                                        &samples->size, error));
        span->size -= (int64_t)samples->size;
        state->given += (int64_t)samples->size;
        if (samples->size)
            return SPATE_OK;
    }
    if (8 * state->given % spate_instant_bits(&self->info.signal) >= 8)
        spate_recording_warn(self, "it ends in the middle of a sample, which is left out");
    return SPATE_OK;
}

void spate_read_spans(spate_recording *self, GArray *list)
{
    if (!list)
        list = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(spate_span)),
                                   &(spate_span){.size = INT64_MAX}, 1);
    self->state = g_memdup2(&(spans){list}, sizeof(spans));
    self->free_state = free_spans;
    self->read = read_spans;
}

/* The number in the first group, times the prefix in the second; or 0. */
static double figure_in(const char *name, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, name, 0, &match))
        return 0;
    g_autofree char *digits = g_match_info_fetch(match, 1), *prefix = g_match_info_fetch(match, 2);
    const char letter = prefix ? g_ascii_tolower(*prefix) : 0;
    return g_ascii_strtod(digits, NULL) * (letter == 'g'   ? 1e9
                                           : letter == 'm' ? 1e6
                                           : letter == 'k' ? 1e3
                                                           : 1);
}

#define NUMBER "(?:^|[-_])(\\d+(?:\\.\\d+)?)"
#define END "(?=[-_.]|$)"
#define GQRX "^gqrx_\\d+_\\d+_"
#define RATE NUMBER "(?|([kKMG]?)[sS]ps|(k))" END

/* Universal Radio Hacker writes a decimal point as an underscore. */
static char *name_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    if (!g_regex_match_simple("-[\\d_]+[kKMG]?Hz-[\\d_]+[kKMG]?Sps", name, G_REGEX_RAW, 0))
        return g_steal_pointer(&name);
    g_autoptr(GRegex) point = g_regex_new("-\\d+\\K_(?=\\d+[kKMG]?(Hz|Sps))", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(point, name, -1, 0, ".", 0, NULL);
}

/* As rtl_433 has it, a bare M is the centre and a bare k the rate. Two rates are none. */
void spate_read_name(spate_recording *self)
{
    g_autofree char *name = name_of(self->path);
    self->info.tuning.center = figure_in(name, NUMBER "(?|([kKMG]?)Hz|([MG]))" END) +
                               figure_in(name, GQRX "(\\d+)_\\d+_fc");
    if (self->info.signal.rate == 0 && figure_in(name, RATE ".*" RATE) == 0)
        self->info.signal.rate = figure_in(name, RATE) + figure_in(name, GQRX "\\d+_(\\d+)_fc");
}

spate_status spate_open_raw(spate_recording *self, spate_error *error)
{
    const char *given = self->params.sample_format, *dot = strrchr(self->path, '.');
    const char *extension = g_str_has_suffix(self->path, "_fc.raw") ? "cf32" : dot ? dot + 1 : "";
    if (given)
        SPATE_TRY(spate_sample_format_parse(&self->info.signal, given, "--sample-format", error));
    else
        SPATE_REQUIRE(
            spate_sample_format_parse(&self->info.signal, extension, "", NULL) == SPATE_OK, error,
            "its name does not say what its samples are; --sample-format does, such as cu8, cs16, "
            "cf32 or vdif");
    self->info.format = "raw samples";
    self->info.signal.channels = self->params.channels;
    spate_read_name(self);
    spate_read_spans(self, NULL);
    return SPATE_OK;
}
