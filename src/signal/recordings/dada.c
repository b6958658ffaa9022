/* Lines of KEY value, padded to HDR_SIZE, and then samples by time, channel and polarisation. Some
 * instruments send heaps instead, which are by polarisation, channel and time. */
#include "signal/recordings/recording.h"

enum {
    LEAST_HEADER = 512,
    USUAL_HEADER = 4096,
    MAX_HEADER = 1 << 24,
};

typedef struct dada {
    GHashTable *first;  /* header; another header may follow each FILE_SIZE bytes */
    double next_offset; /* the next header's OBS_OFFSET if there is no gap */
    size_t polarisations, coarse, sample_size;
    size_t heap_length; /* in instants, or 0 if there are no heaps */
    size_t swap;        /* 1 if the instants of each pair are in reverse */
    uint8_t *heaps;
} dada;

static void free_dada(gpointer data)
{
    dada *state = data;
    g_clear_pointer(&state->first, g_hash_table_unref);
    g_free(state->heaps);
    g_free(state);
}

bool spate_is_dada(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = size ? g_strndup((const char *)bytes, size) : NULL;
    return text && g_regex_match_simple("^(HEADER[ \\t]+DADA|HDR_(SIZE|VERSION)[ \\t]+\\d)", text,
                                        G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* As in psrdada, a key's first line counts. */
static GHashTable *parse_lines(const uint8_t *bytes, size_t size)
{
    GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *text = g_strndup((const char *)bytes, size);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", 0);
    for (guint i = g_strv_length(lines); i-- > 0;) {
        char *line = lines[i];
        line[strcspn(line, "#")] = '\0';
        const size_t length = strcspn(g_strstrip(line), " \t");
        g_hash_table_insert(keys, g_strndup(line, length), g_strchug(g_strdup(line + length)));
    }
    return keys;
}

static spate_status read_header(GHashTable **keys, spate_input *input, spate_error *error)
{
    const uint8_t *bytes = NULL;
    size_t count = 0;
    double size = USUAL_HEADER;
    SPATE_TRY(spate_input_peek(input, USUAL_HEADER, &bytes, &count, error));
    g_autoptr(GHashTable) start = parse_lines(bytes, count);
    SPATE_TRY(spate_header_number(&size, start, "HDR_SIZE", LEAST_HEADER, MAX_HEADER, true, error));
    SPATE_TRY(spate_input_peek(input, (size_t)size, &bytes, &count, error));
    if ((double)count < size)
        return SPATE_BAD_FILE(error, "it ends within its header, whose HDR_SIZE is %.0f", size);
    *keys = parse_lines(bytes, count);
    return spate_input_skip(input, (int64_t)size, error);
}

static size_t heap_size(const dada *state)
{
    return MAX(state->heap_length, 1) * state->polarisations * state->coarse * state->sample_size;
}

/* Finds the size of the span after a header. In a later header, OBS_OFFSET shows any gap. */
static spate_status start_span(spate_recording *self, GHashTable *keys, spate_span *span,
                               spate_error *error)
{
    dada *state = self->state;
    const double unit = (double)heap_size(state),
                 instant = unit / fmax((double)state->heap_length, 1);
    double size = 0, instants = 0, offset = state->next_offset;
    SPATE_TRY(spate_header_number(&size, keys, "FILE_SIZE", 0, 1e18, true, error));
    SPATE_TRY(spate_header_number(&instants, keys, "NDAT", 0, 1e18, true, error));
    SPATE_TRY(spate_header_number(&offset, keys, "OBS_OFFSET", 0, 1e19, true, error));
    const double step = keys == state->first ? 0 : offset - state->next_offset;
    if (fmod(step, unit) != 0 || step > 1e17 || (step < 0 && -step >= size))
        return SPATE_BAD_FILE(error, "a later header's OBS_OFFSET, %.0f, does not follow on",
                              offset);
    state->next_offset = offset + size;
    *span = (spate_span){(int64_t)fmax(step, 0),
                         size > 0 ? (int64_t)(size + fmin(step, 0)) : SPATE_TO_THE_END};
    if (instants > 0 && instants * instant < (double)span->size) {
        span->size = (int64_t)(instants * instant);
        self->next_span = NULL;
    }
    return spate_input_skip(&self->input, (int64_t)-fmin(step, 0), error);
}

/* FILE_SIZE is only the intended size, so either more samples or another header may follow. */
static spate_status next_span(spate_recording *self, spate_span *span, spate_error *error)
{
    static const char *const fixed[] = {
        "NBIT", "NDIM",  "NPOL",       "NCHAN",    "TSAMP",  "FREQ",      "BW",
        "DSB",  "ORDER", "INSTRUMENT", "ENCODING", "ENDIAN", "UTC_START", "STATE",
    };
    const dada *state = self->state;
    const uint8_t *bytes = NULL;
    size_t count = 0;
    SPATE_TRY(spate_input_peek(&self->input, USUAL_HEADER, &bytes, &count, error));
    if (!spate_is_dada(bytes, count)) {
        span->size = SPATE_TO_THE_END;
        return SPATE_OK;
    }
    g_autoptr(GHashTable) keys = NULL;
    SPATE_TRY(read_header(&keys, &self->input, error));
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        if (g_strcmp0(spate_header_text(keys, fixed[i]), spate_header_text(state->first, fixed[i])))
            return SPATE_BAD_FILE(error, "%s changes in a later header", fixed[i]);
    if ((size_t)self->span_bytes % heap_size(state) != 0)
        return SPATE_BAD_FILE(error, "a later header starts in the middle of a sample");
    return start_span(self, keys, span, error);
}

/* A constant `size` makes each copy one move. */
SPATE_INLINE void interleave(uint8_t *to, size_t stride, const uint8_t *heap, const dada *state,
                             size_t size)
{
    const size_t length = state->heap_length, step = state->polarisations * size,
                 swap = state->swap;
    for (size_t polarisation = 0; polarisation < state->polarisations; polarisation++) {
        for (size_t plane = 0; plane < state->coarse; plane++, heap += length * size) {
            uint8_t *row = to + plane * stride + polarisation * size;
            for (size_t n = 0; n < length; n++)
                memcpy(row + n * step, heap + (n ^ swap) * size, size);
        }
    }
}

/* Each coarse channel becomes a plane. */
static spate_status read_heaps(spate_recording *self, uint8_t *memory, spate_samples *samples,
                               spate_error *error)
{
    const dada *state = self->state;
    const size_t heap = heap_size(state), share = heap / state->coarse;
    SPATE_TRY(spate_read_blocks(self, state->heaps, heap, samples, error));
    if (samples->size % heap != 0)
        spate_recording_warn(self, "its last heap is cut short, and is left out");
    const size_t count = samples->size / heap;
    samples->size = samples->stride = count * share;
    for (size_t i = 0; samples->data && i < count; i++) {
        uint8_t *to = memory + i * share;
        const uint8_t *from = state->heaps + i * heap;
        if (state->sample_size == 2)
            interleave(to, samples->stride, from, state, 2);
        else if (state->sample_size == 4)
            interleave(to, samples->stride, from, state, 4);
        else
            interleave(to, samples->stride, from, state, state->sample_size);
    }
    return SPATE_OK;
}

static bool is_any_of(const char *text, const char *const *names)
{
    for (; text && *names; names++)
        if (g_ascii_strcasecmp(text, *names) == 0)
            return true;
    return false;
}

#define IS_ANY_OF(text, ...) is_any_of(text, (const char *const[]){__VA_ARGS__, NULL})

/* The instruments listed here each have their own unpacker in DSPSR. */
static spate_status choose_layout(spate_signal *signal, dada *state, spate_error *error)
{
    static const struct {
        const char *name;
        int bits, is_complex, most_coarse;
        size_t heap_length, swap;
        spate_encoding encoding;
    } layouts[] = {
        {"MKBF", 8, 1, INT_MAX, 256},
        {"MKBFRo", 8, 1, INT_MAX, 256, 1},
        {"CASPSR", 8, 0, 1, 4},
        {"UWB", 16, 1, 1, 2048, 0, SPATE_ENCODING_UNSIGNED},
    };
    const char *instrument = spate_header_text(state->first, "INSTRUMENT"),
               *order = spate_header_text(state->first, "ORDER");
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        if (!IS_ANY_OF(instrument, layouts[i].name))
            continue;
        if (signal->bits != layouts[i].bits || signal->is_complex != layouts[i].is_complex ||
            (int)state->coarse > layouts[i].most_coarse)
            return SPATE_BAD_FILE(error,
                                  "INSTRUMENT is %s, which is not read with this NBIT, NDIM "
                                  "and NCHAN",
                                  layouts[i].name);
        signal->encoding = layouts[i].encoding;
        state->heap_length = layouts[i].heap_length;
        state->swap = layouts[i].swap;
        return SPATE_OK;
    }
    if (IS_ANY_OF(instrument, "APSR", "ASP", "BPSR", "COBALT", "CPSR2", "GMRT", "KPSR", "LuMP",
                  "Medusa", "Mock", "PA", "SKA1", "SPDA1K"))
        return SPATE_BAD_FILE(error, "INSTRUMENT is %s, whose layout of samples is not read",
                              instrument);

    double antennas = 1, beams = 1;
    SPATE_TRY(spate_header_number(&antennas, state->first, "NANT", 0, 1, true, error));
    SPATE_TRY(spate_header_number(&beams, state->first, "NBEAM", 0, 1, true, error));
    const bool is_banded = state->coarse > 1, is_paired = state->polarisations > 1;
    if (IS_ANY_OF(order, "TPF") && is_banded && is_paired)
        state->heap_length = 1;
    else if (order && (is_banded || is_paired) && !IS_ANY_OF(order, "TFP", "TPF", "TF") &&
             !(!is_banded && IS_ANY_OF(order, "FTP", "TP")))
        return SPATE_BAD_FILE(error, "ORDER is '%.40s', not TFP or TPF", order);
    return SPATE_OK;
}

static spate_status choose_encoding(spate_signal *signal, GHashTable *keys, spate_error *error)
{
    const char *encoding = spate_header_text(keys, "ENCODING"),
               *endian = spate_header_text(keys, "ENDIAN"),
               *kind = spate_header_text(keys, "STATE");
    if (IS_ANY_OF(encoding, "TWOSCOMPLEMENT"))
        signal->encoding = SPATE_ENCODING_SIGNED;
    else if (IS_ANY_OF(encoding, "OFFSETBINARY"))
        signal->encoding = SPATE_ENCODING_UNSIGNED;
    else if (encoding && signal->encoding != SPATE_ENCODING_FLOAT)
        return SPATE_BAD_FILE(error, "ENCODING is '%.40s', not TWOSCOMPLEMENT or OFFSETBINARY",
                              encoding);
    if (signal->encoding == SPATE_ENCODING_UNSIGNED)
        signal->zero = ldexp(1, signal->bits - 1);
    if (endian && !IS_ANY_OF(endian, "LITTLE", "BIG"))
        return SPATE_BAD_FILE(error, "ENDIAN is '%.40s', not LITTLE or BIG", endian);
    signal->is_big_endian = IS_ANY_OF(endian, "BIG");

    const char *voltages = signal->is_complex ? "Analytic" : "Nyquist";
    if (kind && !IS_ANY_OF(kind, voltages))
        return SPATE_BAD_FILE(error, "STATE is '%.40s', and voltages of its NDIM are %s", kind,
                              voltages);
    double sidebands = 1;
    SPATE_TRY(spate_header_number(&sidebands, keys, "DSB", -1, 1, true, error));
    if (signal->is_complex && sidebands == 0)
        return SPATE_BAD_FILE(error,
                              "DSB is 0, and complex samples of a single sideband are not read");
    return SPATE_OK;
}

static spate_status describe_signal(spate_signal *signal, dada *state, spate_error *error)
{
    GHashTable *keys = state->first;
    double bits = NAN, parts = NAN, polarisations = 1, coarse = 1, period = 0;
    SPATE_TRY(spate_header_number(&bits, keys, "NBIT", -32, 32, true, error));
    SPATE_TRY(spate_header_number(&parts, keys, "NDIM", 1, 2, true, error));
    SPATE_TRY(spate_header_number(&polarisations, keys, "NPOL", 1, 2, true, error));
    SPATE_TRY(spate_header_number(&coarse, keys, "NCHAN", 1, 32768, true, error));
    SPATE_TRY(spate_header_number(&period, keys, "TSAMP", 1e-9, 1e12, false, error));
    if (bits != 8 && bits != 16 && fabs(bits) != 32)
        return SPATE_BAD_FILE(error, "NBIT is %g, not 8, 16 or 32", bits);
    *signal = (spate_signal){period > 0 ? 1e6 / period : 0,
                             fabs(bits) == 32 ? SPATE_ENCODING_FLOAT : SPATE_ENCODING_SIGNED,
                             (int)fabs(bits), parts == 2};
    state->polarisations = (size_t)polarisations;
    state->coarse = (size_t)coarse;
    state->sample_size = (size_t)(parts * fabs(bits) / 8);
    SPATE_TRY(choose_layout(signal, state, error));
    signal->planes = state->heap_length ? (int)coarse : 1;
    signal->channels = (int)(coarse * polarisations) / signal->planes;
    return choose_encoding(signal, keys, error);
}

/* MJD_START stands in for UTC_START, or gives it a fraction of a second. */
static spate_status read_start(spate_recording *self, GHashTable *keys, spate_error *error)
{
    const char *utc = spate_header_text(keys, "UTC_START"),
               *mjd_text = spate_header_text(keys, "MJD_START");
    g_autofree char *iso = g_strdup(utc);
    if (iso && strlen(iso) > strlen("yyyy-mm-dd"))
        iso[strlen("yyyy-mm-dd")] = 'T';
    const int64_t time = spate_parse_time(iso);
    if (utc && !time && !g_str_has_prefix(utc, "1970-01-01"))
        return SPATE_BAD_FILE(error, "UTC_START is '%.40s', not such as 2024-01-31-12:00:00", utc);
    double mjd = 0, picoseconds = 0, offset = 0;
    SPATE_TRY(spate_header_number(&mjd, keys, "MJD_START", 0, 1e6, false, error));
    SPATE_TRY(spate_header_number(&picoseconds, keys, "PICOSECONDS", -1e15, 1e15, false, error));
    SPATE_TRY(spate_header_number(&offset, keys, "OBS_OFFSET", 0, 1e19, true, error));

    double start = time ? spate_mjd_of((double)time / G_USEC_PER_SEC) : mjd;
    const bool is_precise = mjd > 0 && strlen(mjd_text) >= strlen("60000.0000000000");
    const double instants =
        8 * offset / (double)spate_instant_bits(&self->info.signal) / self->info.signal.planes;
    const double days = (picoseconds / 1e12 + instants / spate_recording_rate(self)) / 86400;
    const bool agrees = fabs(mjd - start) < 1 / 86400.0;
    /* It may also be the time of this file's own first sample. */
    if (is_precise && !agrees && fabs(mjd - start - days) >= 1 / 86400.0)
        return SPATE_BAD_FILE(error,
                              "MJD_START and UTC_START are %.0f s apart: correct one of them",
                              fabs(mjd - start) * 86400);
    if (is_precise && agrees && picoseconds == 0)
        start = mjd;
    if (start > 0)
        self->info.tuning.start = start + days;
    return SPATE_OK;
}

static spate_status describe_tuning(spate_recording *self, const dada *state, spate_error *error)
{
    GHashTable *keys = state->first;
    const bool is_complex = self->info.signal.is_complex;
    const double coarse = (double)state->coarse;
    double middle = 0, width = 0;
    SPATE_TRY(spate_header_number(&middle, keys, "FREQ", -1e9, 1e9, false, error));
    SPATE_TRY(spate_header_number(&width, keys, "BW", -1e9, 1e9, false, error));
    if (width == 0 && middle != 0)
        width = coarse * spate_recording_rate(self) / (is_complex ? 1e6 : 2e6);

    /* A real channel's 0 Hz is at its edge, and a complex one's in its middle. */
    const double step = 1e6 * width / coarse;
    self->info.tuning =
        (spate_tuning){middle != 0 ? 1e6 * (middle - width / 2) + is_complex * step / 2 : 0,
                       coarse > 1 ? step : 0, (int)state->polarisations, width < 0};
    spate_describe_source(&self->info.tuning, spate_header_text(keys, "SOURCE"),
                          spate_header_text(keys, "RA"), spate_header_text(keys, "DEC"),
                          spate_header_text(keys, "TELESCOPE"));
    return read_start(self, keys, error);
}

spate_status spate_open_dada(spate_recording *self, spate_error *error)
{
    dada *state = self->state = g_new0(dada, 1);
    self->free_state = free_dada;
    self->next_span = next_span;
    self->info.format = "DADA";
    SPATE_TRY(read_header(&state->first, &self->input, error));
    SPATE_TRY(describe_signal(&self->info.signal, state, error));
    SPATE_TRY(spate_recording_need_rate(self, error));
    SPATE_TRY(describe_tuning(self, state, error));
    if (state->heap_length) {
        self->info.read_size = MAX(heap_size(state), SPATE_READ_SIZE);
        state->heaps = g_malloc(self->info.read_size);
        self->read = read_heaps;
    }
    SPATE_TRY(start_span(self, state->first, &self->span, error));
    const double next_offset = state->next_offset;
    if (!self->input.is_pipe)
        SPATE_TRY(spate_measure_spans(self, error));
    state->next_offset = next_offset;
    return SPATE_OK;
}
