/* Chooses a reader, and gives the readers their common parts. */
#include "signal/recordings/recording.h"

#include <errno.h>
#include <stdlib.h>

enum {
    PROBED_BYTES = 512,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_recording, spate_recording_close)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spate_input, spate_input_close)

static bool lies_in_folder_of(const char *real_path, const char *file)
{
    g_autofree char *folder = g_path_get_dirname(file), *real_folder = realpath(folder, NULL);
    g_autofree char *prefix = real_folder ? g_build_filename(real_folder, "/", NULL) : NULL;
    return prefix && g_str_has_prefix(real_path, prefix);
}

/* If the named file is a link, the folder of its target is allowed too. */
static spate_status check_part(const spate_recording *self, const char *path, spate_error *error)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        return SPATE_BAD_FILE(error, "cannot open %s: %s", path, g_strerror(errno));
    g_autofree char *real_named = realpath(self->path, NULL);
    if (!lies_in_folder_of(real, self->path) &&
        !(real_named && lies_in_folder_of(real, real_named)))
        return SPATE_BAD_FILE(
            error, "%s leads out of its folder, and only a file that you name may", path);
    if (!g_file_test(real, G_FILE_TEST_IS_REGULAR))
        return SPATE_BAD_FILE(error, "%s is not a regular file", path);
    return SPATE_OK;
}

spate_status spate_recording_open_part(spate_recording *self, spate_input *input, const char *path,
                                       spate_error *error)
{
    if (g_str_equal(path, self->path))
        return spate_input_open(input, path, error);
    SPATE_TRY(check_part(self, path, error));
    /* Here "-" is a file's name. */
    g_autofree char *plain = g_strconcat(g_str_equal(path, "-") ? "./" : "", path, NULL);
    g_ptr_array_insert(self->files, (int)self->files->len - 1, g_strdup(plain));
    return spate_input_open(input, plain, error);
}

spate_status spate_recording_load_part(spate_recording *self, char **text, const char *path,
                                       int limit_mib, spate_error *error)
{
    g_auto(spate_input) part = {0};
    SPATE_TRY(spate_recording_open_part(self, &part, path, error));
    if (part.size > (int64_t)limit_mib << 20)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "%s is past the limit of %d MiB", path,
                          limit_mib);
    g_autofree char *bytes = g_malloc0((gsize)part.size + 1);
    SPATE_TRY(spate_input_read(&part, bytes, (size_t)part.size, &(size_t){0}, error));
    *text = g_strdup(bytes + (g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0));
    return SPATE_OK;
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

static const struct {
    const char *name;
    spate_open_fn *open;
} containers[] = {
    {"dada", spate_open_dada},        {"guppi", spate_open_guppi},      {"vdif", spate_open_vdif},
    {"wav", spate_open_wav},          {"rf64", spate_open_wav},         {"w64", spate_open_wav},
    {"sigmf-data", spate_open_sigmf}, {"sigmf-meta", spate_open_sigmf}, {"sdriq", spate_open_sdriq},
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

/* Looks for a header, since many formats use .raw or a sample format as their extension. A pipe
 * with a known sample format is not probed, since that would wait for its writer. */
static spate_status probe(spate_recording *self, spate_open_fn **open, bool names_samples,
                          spate_error *error)
{
    const uint8_t *bytes = NULL;
    size_t size = 0;
    if (!(self->input.is_pipe && names_samples))
        SPATE_TRY(spate_input_peek(&self->input, PROBED_BYTES, &bytes, &size, error));
    *open = spate_is_wav(bytes, size)     ? spate_open_wav
            : spate_is_guppi(bytes, size) ? spate_open_guppi
            : spate_is_dada(bytes, size)  ? spate_open_dada
                                          : spate_open_raw;
    return SPATE_OK;
}

static spate_status open_format(spate_recording *self, spate_error *error)
{
    const char *dot = strrchr(self->path, '.'), *given = self->params.sample_format;
    spate_open_fn *open = container_named(given);
    if (!open)
        open = container_named(dot ? dot + 1 : NULL);
    if (open != spate_open_sigmf)
        SPATE_TRY(spate_input_open(&self->input, self->path, error));
    if (!open)
        SPATE_TRY(probe(self, &open,
                        given || (dot && spate_sample_format_parse(&(spate_signal){0}, dot + 1, "",
                                                                   NULL) == SPATE_OK),
                        error));
    SPATE_REQUIRE(self->params.capture <= 0 || open == spate_open_sigmf || open == spate_open_vdif,
                  error, "it has no capture %d", self->params.capture);
    SPATE_TRY(open(self, error));

    /* A WAV counts I and Q as two channels. */
    const spate_signal *signal = &self->info.signal;
    const int given_channels = self->params.channels, own = signal->channels * signal->planes;
    SPATE_REQUIRE(given_channels == 1 || given_channels == own ||
                      (open == spate_open_wav && signal->is_complex && given_channels == 2 * own),
                  error, "--channels is %d, but its header gives %d", given_channels, own);
    SPATE_REQUIRE(!self->params.iq || signal->is_complex, error,
                  "--iq has no effect on these real samples, which are not a WAV's%s",
                  open == spate_open_raw ? "; give a complex --sample-format, such as cs16" : "");
    return SPATE_OK;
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
    self->files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(self->files, g_strdup(path));
    g_ptr_array_add(self->files, NULL);
    self->input = (spate_input){self->params.should_stop, self->params.stop_data};
    self->read = spate_read_spans;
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
    if (self->length == 0)
        self->length = (double)(self->input.size - self->input.position) / info->signal.planes;
    info->is_pipe = self->input.is_pipe;
    info->duration = info->is_pipe ? 0 : self->length / spate_bytes_per_second(&info->signal);
    info->files = (const char *const *)self->files->pdata;
    *recording = g_steal_pointer(&self);
    return SPATE_OK;
}

void spate_recording_close(spate_recording *recording)
{
    if (!recording)
        return;
    if (recording->state)
        recording->free_state(recording->state);
    spate_input_close(&recording->input);
    g_clear_pointer(&recording->files, g_ptr_array_unref);
    g_free(recording);
}

const spate_recording_info *spate_recording_describe(const spate_recording *recording)
{
    return &recording->info;
}

void spate_private_recording_use_threads(spate_recording *recording, int threads)
{
    recording->input.threads = threads;
}

spate_status spate_recording_read(spate_recording *recording, void *memory, spate_samples *samples,
                                  spate_error *error)
{
    SPATE_REQUIRE(recording && memory && samples, error, "recording, memory or samples is NULL");
    *samples = (spate_samples){memory};
    return recording->read(recording, memory, samples, error);
}
