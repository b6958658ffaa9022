/* JSON beside the samples. Each capture that is read is a span. */
#include "io/json.h"
#include "signal/recordings/recording.h"

#define MAX_METADATA_MIB 256
#define LONGEST_STREAM 0x1p58 /* bytes */

typedef struct placed_span {
    int64_t offset;
    spate_span span;
} placed_span;

typedef struct sigmf {
    GArray *spans;
    guint next;
    char *sha512; /* or NULL */
} sigmf;

static void free_sigmf(gpointer data)
{
    sigmf *state = data;
    g_array_unref(state->spans);
    g_free(state->sha512);
    g_free(state);
}

static spate_status next_span(spate_recording *self, spate_span *span, spate_error *error)
{
    sigmf *state = self->state;
    spate_input *input = &self->input;
    if (state->next < state->spans->len) {
        const placed_span *next = &g_array_index(state->spans, placed_span, state->next++);
        *span = next->span;
        return spate_input_skip(input, next->offset - input->position, error);
    }
    if (!state->sha512)
        return SPATE_OK;
    SPATE_TRY(spate_input_skip(input, SPATE_TO_THE_END, error));
    /* A checksum that has given its digest takes no more data, and this may be called again. */
    g_autoptr(GChecksum) copy = g_checksum_copy(input->checksum);
    if (g_ascii_strcasecmp(g_checksum_get_string(copy), state->sha512) != 0)
        return SPATE_BAD_FILE(
            error, "its data do not match core:sha512, so they are cut short or changed");
    return SPATE_OK;
}

static JsonNode *member(JsonNode *object, const char *key)
{
    JsonNode *node = spate_json_member(object, key);
    return node && !JSON_NODE_HOLDS_NULL(node) ? node : NULL;
}

/* If the key is missing, these two leave the value unchanged. */
static spate_status read_number(double *number, JsonNode *object, const char *key, double least,
                                double most, spate_error *error)
{
    JsonNode *node = member(object, key);
    if (node)
        *number = spate_json_number(node, NAN);
    if (node && !(*number >= least && *number <= most))
        return SPATE_BAD_FILE(error, "%s is not a number from %.10g to %.10g", key, least, most);
    return SPATE_OK;
}

static spate_status read_count(int64_t *count, JsonNode *object, const char *key, int64_t least,
                               int64_t most, spate_error *error)
{
    JsonNode *node = member(object, key);
    if (!node)
        return SPATE_OK;
    const double number = spate_json_number(node, NAN);
    *count = json_node_get_value_type(node) == G_TYPE_INT64     ? json_node_get_int(node)
             : number == floor(number) && fabs(number) < 0x1p63 ? (int64_t)number
                                                                : -1;
    if (*count < least || *count > most)
        return SPATE_BAD_FILE(error, "%s is not a whole number from %lld to %lld", key,
                              (long long)least, (long long)most);
    return SPATE_OK;
}

typedef struct capture {
    int64_t start, header;
    int64_t index; /* of its first sample in the stream that was recorded, or -1 */
    double frequency;
    int64_t time;     /* in microseconds since 1970, or 0 */
    double precision; /* of the time, in seconds */
} capture;

static spate_status read_capture(capture *self, JsonNode *node, const capture *before,
                                 spate_error *error)
{
    JsonNode *datetime = member(node, "core:datetime");
    const char *text = spate_json_text(datetime), *point = text ? strchr(text, '.') : NULL;
    const double decimals = point ? (double)strspn(point + 1, G_CSET_DIGITS) : 0;
    *self = (capture){before->start,
                      0,
                      -1,
                      before->frequency,
                      spate_parse_time(text),
                      pow(10, -fmin(decimals, 5))};
    if (datetime && !self->time &&
        !(text && (!*text || g_str_has_prefix(text, "1970-01-01T00:00:00"))))
        return SPATE_BAD_FILE(error, "core:datetime is '%.40s', not such as 2024-01-31T12:00:00Z",
                              text ? text : "no text");
    SPATE_TRY(read_count(&self->start, node, "core:sample_start", before->start, INT64_MAX, error));
    SPATE_TRY(read_count(&self->header, node, "core:header_bytes", 0, (int64_t)1 << 40, error));
    SPATE_TRY(read_number(&self->frequency, node, "core:frequency", -1e15, 1e15, error));
    return read_count(&self->index, node, "core:global_index", 0, INT64_MAX, error);
}

/* Where captures fall in the stream that was recorded, in samples from the first one that is read.
 */
typedef struct timeline {
    double rate, position;
    int64_t lead;  /* the last capture's index minus its start */
    capture timed; /* the first that had a time */
    double timed_position;
} timeline;

/* Finds the samples that are missing before a capture. core:global_index counts them exactly.
 * core:datetime is used if there is no index, or if the two disagree by more than clock drift
 * explains. */
static spate_status place_capture(timeline *line, const capture *next, guint number, double *lost,
                                  spate_error *error)
{
    const int64_t lead = next->index >= 0 ? next->index - next->start : MAX(line->lead, 0);
    const bool restarts = lead < line->lead;
    *lost = restarts ? 0 : (double)((uint64_t)lead - (uint64_t)line->lead);
    line->lead = lead;

    const bool is_timed = next->time && line->timed.time;
    const double late = is_timed ? (double)(next->time - line->timed.time) / G_USEC_PER_SEC -
                                       (line->position + *lost - line->timed_position) / line->rate
                                 : 0;
    if (late < -1 || (restarts && !is_timed))
        return SPATE_BAD_FILE(error,
                              "by its %s, capture %u starts before the one before it ends; "
                              "--capture picks one, from 0",
                              is_timed ? "core:datetime" : "core:global_index", number);
    const bool is_counted = next->index >= 0 && !restarts;
    if (late >= (is_counted ? 1 : fmax(next->precision, line->timed.precision)))
        *lost += round(late * line->rate);
    line->position += *lost;
    return SPATE_OK;
}

/* `before` is the number of the file's samples that come before the capture's start. */
static spate_status add_capture(spate_recording *self, timeline *line, const capture *now,
                                guint number, int64_t before, placed_span place, spate_error *error)
{
    spate_tuning *tuning = &self->info.tuning;
    const double bytes = (double)spate_instant_bits(&self->info.signal) / 8;
    double lost = 0;
    if (number == 0 || self->params.capture >= 0) {
        tuning->center = now->frequency;
        line->lead = now->index >= 0 ? now->index - now->start : 0;
    } else {
        SPATE_REQUIRE(
            now->frequency == tuning->center, error,
            "capture %u is at %.10g Hz and the first at %.10g Hz; --capture picks one, from 0",
            number, now->frequency, tuning->center);
        SPATE_TRY(place_capture(line, now, number, &lost, error));
    }
    if (line->position * bytes > LONGEST_STREAM)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "its gaps are past the limit of 2^58 bytes; --capture picks one capture");
    if (now->time && !line->timed.time) {
        line->timed = *now;
        line->timed_position = line->position + (double)before;
        tuning->start =
            spate_mjd_of((double)now->time / G_USEC_PER_SEC - line->timed_position / line->rate);
    }
    line->position += (double)place.span.size / bytes;
    self->length = line->position * bytes;
    place.span.lost = (int64_t)(lost * bytes);
    if (place.span.size || place.span.lost)
        g_array_append_val(((sigmf *)self->state)->spans, place);
    return SPATE_OK;
}

/* `origin` is the index of the file's first sample, and `end` where its samples end. */
static spate_status place_captures(spate_recording *self, JsonNode *captures, int64_t origin,
                                   int64_t end, spate_error *error)
{
    const double bytes = (double)spate_instant_bits(&self->info.signal) / 8;
    const int wanted = self->params.capture;
    SPATE_REQUIRE(wanted <= 0 || spate_json_element(captures, (guint)wanted), error,
                  "it has no capture %d", wanted);
    timeline line = {spate_recording_rate(self)};
    capture now = {.frequency = self->info.tuning.center}, next;
    SPATE_TRY(read_capture(&next, spate_json_element(captures, 0), &now, error));
    /* Some writers count from the file in spite of core:offset. */
    origin = next.start >= origin ? origin : 0;
    int64_t offset = 0;
    for (guint i = 0; i == 0 || spate_json_element(captures, i); i++) {
        now = next;
        JsonNode *following = spate_json_element(captures, i + 1);
        SPATE_TRY(read_capture(&next, following, &now, error));
        const int64_t first = i ? now.start : origin;
        offset = MIN(offset + now.header, end);
        const double stated =
            following ? (double)(next.start - first) * bytes : (double)(end - offset);
        if (stated != floor(stated))
            return SPATE_BAD_FILE(error, "capture %u ends in the middle of a byte", i);
        if (stated > (double)(end - offset))
            spate_recording_warn(self, "it is shorter than its captures say");
        const placed_span place = {offset, {.size = (int64_t)fmin(stated, (double)(end - offset))}};
        const bool is_there = i == 0 || wanted >= 0 || offset < end;
        if (is_there && (wanted < 0 || (guint)wanted == i))
            SPATE_TRY(add_capture(self, &line, &now, i, now.start - first, place, error));
        offset += place.span.size;
    }
    return SPATE_OK;
}

/* SigMF's own extensions only describe the samples. Another might change what they are. */
static spate_status check_extensions(JsonNode *global, spate_error *error)
{
    static const char *const harmless[] = {
        "adsb", "antenna", "capture_details", "signal", "spatial", "traceability", "wifi", NULL};
    JsonNode *extensions = member(global, "core:extensions"), *each = NULL;
    for (guint i = 0; (each = spate_json_element(extensions, i)); i++) {
        const char *name = spate_json_text(member(each, "name"));
        JsonNode *optional = member(each, "optional");
        if (name && optional && !spate_json_is_true(optional) && !g_strv_contains(harmless, name))
            return SPATE_BAD_FILE(error, "it requires the extension '%.40s', which is not read",
                                  name);
    }
    return SPATE_OK;
}

/* The other file of the pair, whose extension is in the same case. */
static char *path_of(const char *named, const char *lower, const char *upper)
{
    const int stem = (int)(strlen(named) - strlen(lower));
    if (g_ascii_strcasecmp(named + stem, lower) == 0)
        return g_strdup(named);
    return g_strdup_printf("%.*s%s", stem, named, g_ascii_isupper(named[stem + 1]) ? upper : lower);
}

static spate_status open_dataset(spate_recording *self, JsonNode *global, spate_error *error)
{
    const char *dataset = spate_json_text(member(global, "core:dataset"));
    if (!dataset && spate_json_is_true(member(global, "core:metadata_only")))
        return SPATE_BAD_FILE(error, "it has no samples: core:metadata_only is true");
    /* It should be a bare name. Some writers leave the folder that it had on their machine. */
    g_autofree char *name = dataset ? g_path_get_basename(dataset) : NULL;
    const char *slash = strrchr(self->path, '/');
    g_autofree char *path =
        name
            ? g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - self->path) : 0, self->path, name)
            : path_of(self->path, "data", "DATA");
    SPATE_TRY(spate_recording_open_part(self, &self->input, path, error));

    sigmf *state = self->state = g_new0(sigmf, 1);
    state->spans = g_array_new(FALSE, FALSE, sizeof(placed_span));
    self->free_state = free_sigmf;
    self->next_span = next_span;
    const char *sha512 = spate_json_text(member(global, "core:sha512"));
    if (sha512 && *sha512) {
        state->sha512 = g_strdup(sha512);
        self->input.checksum = g_checksum_new(G_CHECKSUM_SHA512);
    }
    return SPATE_OK;
}

spate_status spate_open_sigmf(spate_recording *self, spate_error *error)
{
    SPATE_REQUIRE(g_regex_match_simple("(?i)\\.sigmf-(meta|data)$", self->path, G_REGEX_RAW, 0),
                  error, "SigMF is a pair of files, .sigmf-meta and .sigmf-data");
    g_autofree char *meta = path_of(self->path, "meta", "META"), *text = NULL;
    SPATE_TRY(spate_recording_load_part(self, &text, meta, MAX_METADATA_MIB, error));
    g_autoptr(JsonNode) root = NULL;
    SPATE_TRY(spate_json_parse(&root, text, meta, error));

    JsonNode *global = member(root, "global"), *captures = member(root, "captures");
    const char *datatype = spate_json_text(member(global, "core:datatype"));
    if (!datatype)
        return SPATE_BAD_FILE(error, "%s has no core:datatype", meta);
    if (captures && !JSON_NODE_HOLDS_ARRAY(captures))
        return SPATE_BAD_FILE(error, "its captures are not an array");
    SPATE_TRY(spate_sample_format_parse(&self->info.signal, datatype, "core:datatype", error));
    int64_t channels = 1, trailing = 0, origin = 0;
    SPATE_TRY(read_count(&origin, global, "core:offset", 0, INT64_MAX, error));
    SPATE_TRY(read_number(&self->info.signal.rate, global, "core:sample_rate", 1e-6, 1e15, error));
    SPATE_TRY(read_count(&channels, global, "core:num_channels", 1, 65536, error));
    SPATE_TRY(read_count(&trailing, global, "core:trailing_bytes", 0, INT64_MAX, error));
    /* Some writers put it here, rather than in a capture. */
    SPATE_TRY(read_number(&self->info.tuning.center, global, "core:frequency", -1e15, 1e15, error));
    self->info.signal.channels = (int)channels;
    self->info.format = "SigMF";

    SPATE_TRY(check_extensions(global, error));
    SPATE_TRY(open_dataset(self, global, error));
    SPATE_TRY(spate_recording_need_rate(self, error));
    return place_captures(self, captures, origin, MAX(self->input.size - trailing, 0), error);
}
