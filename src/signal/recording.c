/* Chooses a reader, and gives the readers their common parts. */
#include "signal/recording.h"

#include <errno.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_recording, spate_recording_close)

spate_status spate_recording_open_file(spate_recording *self, const char *path, spate_error *error)
{
    struct stat status;
    self->file = g_str_equal(path, "-") ? stdin : fopen(path, "rbe");
    if (!self->file || fstat(fileno(self->file), &status) != 0)
        return SPATE_BAD_FILE(error, "cannot open %s: %s", path, g_strerror(errno));
    self->file_size = S_ISREG(status.st_mode) ? status.st_size : 0;
    return SPATE_OK;
}

spate_status spate_recording_bytes(spate_recording *self, void *to, size_t size, size_t *count,
                                   spate_error *error)
{
    *count = fread(to, 1, size, self->file);
    return ferror(self->file) ? SPATE_BAD_FILE(error, "cannot read: %s", g_strerror(errno))
                              : SPATE_OK;
}

void spate_recording_warn(spate_recording *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *all = self->info.warning;
    if (*all && !strstr(all, text))
        g_strlcat(all, "; ", sizeof(self->info.warning));
    if (!strstr(all, text))
        g_strlcat(all, text, sizeof(self->info.warning));
}

double spate_recording_rate(const spate_recording *self)
{
    return self->params.rate != SPATE_AUTO ? self->params.rate : self->info.signal.rate;
}

spate_status spate_recording_need_rate(const spate_recording *self, spate_error *error)
{
    SPATE_REQUIRE(spate_recording_rate(self) > 0, error,
                  "it does not say what its sample rate is; --rate gives it");
    return SPATE_OK;
}

spate_status spate_header_number(double *number, GHashTable *keys, const char *key, double least,
                                 double most, bool whole, spate_error *error)
{
    const char *text = g_hash_table_lookup(keys, key);
    if (!text)
        return isnan(*number) ? SPATE_BAD_FILE(error, "its header has no %s", key) : SPATE_OK;
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    if (end == text || *end || !(*number >= least && *number <= most) ||
        (whole && *number != floor(*number)))
        return SPATE_BAD_FILE(error, "%s is '%.40s', not a %snumber from %.10g to %.10g", key, text,
                              whole ? "whole " : "", least, most);
    return SPATE_OK;
}

double spate_mjd_of(const char *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, utc) : NULL;
    return time ? SPATE_MJD_OF_1970 + ((double)g_date_time_to_unix(time) +
                                       g_date_time_get_microsecond(time) / 1e6) /
                                          86400
                : 0;
}

static const struct {
    const char *name;
    spate_open_fn *open;
} containers[] = {
    {"dada", spate_open_dada},        {"guppi", spate_open_guppi},      {"vdif", spate_open_vdif},
    {"wav", spate_open_wav},          {"rf64", spate_open_wav},         {"w64", spate_open_wav},
    {"sigmf-data", spate_open_sigmf}, {"sigmf-meta", spate_open_sigmf},
};

static spate_open_fn *container_named(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(containers); i++)
        if (g_ascii_strcasecmp(name, containers[i].name) == 0)
            return containers[i].open;
    return NULL;
}

int spate_is_recording(const char *extension)
{
    return extension && g_ascii_strcasecmp(extension, "sigmf-data") != 0 &&
           (container_named(extension) || g_ascii_strcasecmp(extension, "raw") == 0 ||
            spate_sample_format_parse(&(spate_signal){0}, extension, "", NULL) == SPATE_OK);
}

/* Many kinds of file are called .raw. */
static bool starts_with_card(spate_recording *self)
{
    char card[10] = {0};
    const bool found = self->file_size > 0 && fread(card, 1, 9, self->file) == 9 &&
                       g_regex_match_simple("^[A-Z][A-Z0-9_ ]{7}=", card, G_REGEX_RAW, 0);
    if (self->file_size > 0)
        rewind(self->file);
    return found;
}

static spate_status open_format(spate_recording *self, spate_error *error)
{
    const char *dot = strrchr(self->path, '.'), *given = self->params.sample_format;
    spate_open_fn *open = container_named(given);
    if (!open)
        open = container_named(dot ? dot + 1 : NULL);
    if (open != spate_open_sigmf)
        SPATE_TRY(spate_recording_open_file(self, self->path, error));
    if (!open)
        open = !given && starts_with_card(self) ? spate_open_guppi : spate_open_raw;
    return open(self, error);
}

spate_status spate_recording_open(spate_recording **recording, const char *path,
                                  const spate_recording_params *params, spate_error *error)
{
    SPATE_REQUIRE(recording, error, "recording is NULL");
    *recording = NULL;
    SPATE_REQUIRE(path && *path, error, "no file is named");
    g_autoptr(spate_recording) self = g_new0(spate_recording, 1);
    SPATE_TRY(spate_schema_import(&spate_recording_schema, &self->params, params, error));
    self->path = path;
    spate_recording_info *info = &self->info;
    *info = (spate_recording_info){.signal = {.channels = 1, .planes = 1},
                                   .read_size = SPATE_READ_SIZE};
    SPATE_TRY(open_format(self, error));
    SPATE_TRY(spate_recording_need_rate(self, error));

    info->signal.rate = spate_recording_rate(self);
    if (self->params.center != SPATE_AUTO) {
        const int coarse = info->tuning.step != 0 ? info->signal.channels * info->signal.planes /
                                                        info->tuning.per_coarse
                                                  : 1;
        info->tuning.center = self->params.center - (coarse - 1) * info->tuning.step / 2;
    }
    info->duration =
        (double)self->file_size / info->signal.planes / spate_bytes_per_second(&info->signal);
    *recording = g_steal_pointer(&self);
    return SPATE_OK;
}

void spate_recording_close(spate_recording *recording)
{
    if (!recording)
        return;
    if (recording->state)
        recording->free_state(recording->state);
    if (recording->file && recording->file != stdin)
        fclose(recording->file);
    g_free(recording);
}

const spate_recording_info *spate_recording_describe(const spate_recording *recording)
{
    return &recording->info;
}

spate_status spate_recording_read(spate_recording *recording, void *memory, spate_samples *samples,
                                  spate_error *error)
{
    SPATE_REQUIRE(recording && memory && samples, error, "recording, memory or samples is NULL");
    *samples = (spate_samples){memory};
    return recording->read(recording, memory, samples, error);
}
