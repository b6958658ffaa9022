/* Samples with no header. */
#include "signal/recordings/recording.h"

/* A PortaPack writes lines of key=value to a .TXT beside its .C8 or .C16. */
static spate_status read_portapack(spate_recording *self, const char *extension, spate_error *error)
{
    g_autofree char *path = g_strdup_printf("%.*sTXT", (int)(extension - self->path), self->path);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        g_strlcpy(strrchr(path, '.'), ".txt", sizeof(".txt"));
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return SPATE_OK;
    g_autofree char *text = NULL;
    SPATE_TRY(spate_recording_load_part(self, &text, path, 1, error));

    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", 0);
    for (char **line = lines; *line; line++) {
        char *equals = strchr(*line, '=');
        if (equals) {
            *equals = '\0';
            g_hash_table_insert(keys, g_strstrip(*line), g_strstrip(equals + 1));
        }
    }
    spate_recording_info *info = &self->info;
    SPATE_TRY(spate_header_number(&info->signal.rate, keys, "sample_rate", 1, 1e15, false, error));
    return spate_header_number(&info->tuning.center, keys, "center_frequency", 0, 1e15, false,
                               error);
}

/* In a name that says I and Q, as SatDump's do, .s16 and .f32 are complex. */
static bool parse_extension(spate_recording *self, const char *extension)
{
    g_autofree char *paired = g_strconcat("c", extension, NULL);
    return spate_sample_format_parse(&self->info.signal, extension, "", NULL) == SPATE_OK ||
           (spate_name_says_iq(self->path) > 0 && g_ascii_isalpha(*extension) &&
            spate_sample_format_parse(&self->info.signal, paired, "", NULL) == SPATE_OK);
}

spate_status spate_open_raw(spate_recording *self, spate_error *error)
{
    const char *given = self->params.sample_format, *dot = strrchr(self->path, '.');
    const char *extension = g_str_has_suffix(self->path, "_fc.raw") ? "cf32" : dot ? dot + 1 : "";
    SPATE_REQUIRE(g_ascii_strcasecmp(extension, "sigmf") != 0, error,
                  "it is a SigMF archive; tar unpacks its .sigmf-meta and .sigmf-data");
    if (given)
        SPATE_TRY(spate_sample_format_parse(&self->info.signal, given, "--sample-format", error));
    else
        SPATE_REQUIRE(
            parse_extension(self, extension), error,
            "its name does not say what its samples are; --sample-format does, such as cu8, cs16, "
            "cf32 or vdif");
    if (g_ascii_strcasecmp(extension, "c16") == 0 || g_ascii_strcasecmp(extension, "c8") == 0)
        SPATE_TRY(read_portapack(self, extension, error));
    self->info.format = "raw samples";
    self->info.signal.channels = self->params.channels;
    self->span.size = SPATE_TO_THE_END;
    return spate_read_name(self, true, error);
}
