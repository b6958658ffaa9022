#include "signal/recording.h"
#include "support/json.h"

#define MAX_METADATA (256 << 20)

/* Without the key, `*number` stays as it is. */
static spate_status read_number(double *number, JsonNode *object, const char *key, double least,
                                double most, spate_error *error)
{
    JsonNode *node = spate_json_member(object, key);
    if (node && !JSON_NODE_HOLDS_NULL(node))
        *number = spate_json_number(node, NAN);
    if (node && !JSON_NODE_HOLDS_NULL(node) && !(*number >= least && *number <= most))
        return SPATE_BAD_FILE(error, "%s is not a number from %.10g to %.10g", key, least, most);
    return SPATE_OK;
}

typedef struct capture {
    double start, header, frequency;
    double index; /* of its first sample in the stream that was recorded, or -1 */
    double time;  /* as an MJD, or 0 */
} capture;

static spate_status read_capture(capture *self, JsonNode *node, const capture *before,
                                 spate_error *error)
{
    *self = (capture){before->start, 0, before->frequency, -1,
                      spate_mjd_of(spate_json_text(spate_json_member(node, "core:datetime")))};
    SPATE_TRY(read_number(&self->start, node, "core:sample_start", before->start, 1e13, error));
    SPATE_TRY(read_number(&self->header, node, "core:header_bytes", 0, 1e12, error));
    SPATE_TRY(read_number(&self->frequency, node, "core:frequency", -1e15, 1e15, error));
    return read_number(&self->index, node, "core:global_index", 0, 1e13, error);
}

static double mjd_at(const spate_recording *self, const capture *from, double sample)
{
    const double rate = spate_recording_rate(self);
    return from->time > 0 ? from->time + (sample - from->start) / rate / 86400 : 0;
}

/* `origin` is the index of the file's first sample. */
static spate_status plan_captures(spate_recording *self, GArray *spans, JsonNode *captures,
                                  double origin, int64_t end, spate_error *error)
{
    const double bytes = (double)spate_instant_bits(&self->info.signal) / 8;
    const int wanted = self->params.capture;
    capture now = {.index = -1}, next;
    int64_t offset = 0, read_to = 0, lost = 0; /* in the file, and before this capture */
    SPATE_TRY(read_capture(&next, spate_json_element(captures, 0), &now, error));
    /* Some writers count from the file in spite of core:offset. */
    origin = next.start >= origin ? origin : 0;
    for (guint i = 0; i == 0 || spate_json_element(captures, i); i++) {
        now = next;
        JsonNode *following = spate_json_element(captures, i + 1);
        SPATE_TRY(read_capture(&next, following, &now, error));
        const double first_sample = i ? now.start : origin;
        if (wanted < 0 && next.index < 0 && now.time > 0 && next.time > 0 &&
            fabs(next.time - mjd_at(self, &now, next.start)) > 1 / 86400.0)
            spate_recording_warn(
                self, "its captures are apart in time, and are joined; --capture picks one");
        offset += (int64_t)now.header;
        const int64_t stated =
            following ? (int64_t)((next.start - first_sample) * bytes) : end - offset;
        if (stated > end - offset)
            spate_recording_warn(self, "it is shorter than its captures say");
        const int64_t size = CLAMP(stated, 0, MAX(end - offset, 0));

        if (wanted < 0 || (guint)wanted == i) {
            SPATE_REQUIRE(
                spans->len == 0 || now.frequency == self->info.tuning.center, error,
                "capture %u is at %.10g Hz and the first at %.10g Hz; --capture picks one, from 0",
                i, now.frequency, self->info.tuning.center);
            if (spans->len == 0)
                self->info.tuning =
                    (spate_tuning){now.frequency, .start = mjd_at(self, &now, first_sample)};
            g_array_append_vals(spans, &(spate_span){offset - read_to, spans->len ? lost : 0, size},
                                1);
            read_to = offset + size;
        }
        offset += size;
        lost = now.index >= 0
                   ? (int64_t)(fmax(next.index - now.index - (next.start - now.start), 0) * bytes)
                   : 0;
    }
    SPATE_REQUIRE(spans->len > 0, error, "it has no capture %d", wanted);
    return SPATE_OK;
}

static spate_status read_metadata(JsonNode **root, spate_recording *self, const char *path,
                                  spate_error *error)
{
    SPATE_TRY(spate_recording_open_file(self, path, error));
    if (self->file_size > MAX_METADATA)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%s is past the limit of 256 MiB", path);
    g_autofree char *text = g_malloc0((gsize)self->file_size + 1);
    SPATE_TRY(spate_recording_bytes(self, text, (size_t)self->file_size, &(size_t){0}, error));
    fclose(g_steal_pointer(&self->file));
    return spate_json_parse(root, text, path, error);
}

spate_status spate_open_sigmf(spate_recording *self, spate_error *error)
{
    SPATE_REQUIRE(strstr(self->path, ".sigmf-") || strstr(self->path, ".SIGMF-"), error,
                  "SigMF is a pair of files, .sigmf-meta and .sigmf-data");
    const int stem = (int)(strlen(self->path) - strlen("data"));
    g_autofree char *meta = g_strdup_printf("%.*smeta", stem, self->path);
    g_autoptr(JsonNode) root = NULL;
    SPATE_TRY(read_metadata(&root, self, meta, error));

    JsonNode *global = spate_json_member(root, "global");
    const char *datatype = spate_json_text(spate_json_member(global, "core:datatype"));
    if (!datatype)
        return SPATE_BAD_FILE(error, "%s has no core:datatype", meta);
    SPATE_TRY(spate_sample_format_parse(&self->info.signal, datatype, "core:datatype", error));
    double channels = 1, trailing = 0, origin = 0;
    SPATE_TRY(read_number(&origin, global, "core:offset", 0, 1e13, error));
    SPATE_TRY(read_number(&self->info.signal.rate, global, "core:sample_rate", 1e-6, 1e15, error));
    SPATE_TRY(read_number(&channels, global, "core:num_channels", 1, 65536, error));
    SPATE_TRY(read_number(&trailing, global, "core:trailing_bytes", 0, 1e15, error));
    self->info.signal.channels = (int)channels;
    self->info.format = "SigMF";

    const char *named = spate_json_text(spate_json_member(global, "core:dataset"));
    g_autofree char *folder = g_path_get_dirname(meta),
                    *name = named ? g_path_get_basename(named) : NULL;
    g_autofree char *data = named ? g_build_filename(folder, name, NULL)
                                  : g_strdup_printf("%.*sdata", stem, self->path);
    SPATE_TRY(spate_recording_open_file(self, data, error));
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(spate_span));
    spate_read_spans(self, spans);
    return plan_captures(self, spans, spate_json_member(root, "captures"), origin,
                         self->file_size - (int64_t)trailing, error);
}
