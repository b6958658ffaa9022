/* Lines of KEY value, padded to HDR_SIZE, and then samples by time, channel and polarisation. */
#include "signal/recording.h"

enum {
    FIRST_READ = 512, /* no header is shorter */
    MAX_HEADER = 1 << 24,
};

static GHashTable *parse_lines(const char *text)
{
    GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", 0);
    for (char **line = lines; *line; line++) {
        (*line)[strcspn(*line, "#")] = '\0';
        const size_t length = strcspn(g_strstrip(*line), " \t");
        g_hash_table_insert(keys, g_strndup(*line, length), g_strchug(g_strdup(*line + length)));
    }
    return keys;
}

/* In steps, since a pipe cannot give back what was read past the header. */
static spate_status read_header(GHashTable **keys, spate_recording *self, spate_error *error)
{
    g_autofree char *text = g_malloc0(MAX_HEADER + 1);
    double size = 4096;
    for (size_t done = 0, count = 0; (double)done < size; done += count) {
        const size_t step =
            done < 4096 ? MIN(FIRST_READ, (size_t)size - done) : (size_t)size - done;
        SPATE_TRY(spate_recording_bytes(self, text + done, step, &count, error));
        if (count < step)
            return SPATE_BAD_FILE(error, "it ends within its header, whose HDR_SIZE is %.0f", size);
        g_autofree char *whole_lines =
            g_strndup(text, strrchr(text, '\n') ? (gsize)(strrchr(text, '\n') - text) : 0);
        g_autoptr(GHashTable) so_far = parse_lines(whole_lines);
        SPATE_TRY(spate_header_number(&size, so_far, "HDR_SIZE", (double)(done + count), MAX_HEADER,
                                      true, error));
    }
    *keys = parse_lines(text);
    return SPATE_OK;
}

static double start_of(GHashTable *keys)
{
    g_autofree char *text = g_strdup(g_hash_table_lookup(keys, "UTC_START"));
    if (text && strlen(text) > strlen("yyyy-mm-dd"))
        text[strlen("yyyy-mm-dd")] = 'T';
    return spate_mjd_of(text);
}

spate_status spate_open_dada(spate_recording *self, spate_error *error)
{
    g_autoptr(GHashTable) keys = NULL;
    SPATE_TRY(read_header(&keys, self, error));
    double bits = NAN, parts = NAN, polarisations = 1, coarse = 1, period = 0, middle = 0,
           width = 0, offset = 0;
    SPATE_TRY(spate_header_number(&bits, keys, "NBIT", -32, 32, true, error));
    SPATE_TRY(spate_header_number(&parts, keys, "NDIM", 1, 2, true, error));
    SPATE_TRY(spate_header_number(&polarisations, keys, "NPOL", 1, 2, true, error));
    SPATE_TRY(spate_header_number(&coarse, keys, "NCHAN", 1, 32768, true, error));
    SPATE_TRY(spate_header_number(&period, keys, "TSAMP", 1e-9, 1e12, false, error));
    SPATE_TRY(spate_header_number(&middle, keys, "FREQ", -1e9, 1e9, false, error));
    SPATE_TRY(spate_header_number(&width, keys, "BW", -1e9, 1e9, false, error));
    SPATE_TRY(spate_header_number(&offset, keys, "OBS_OFFSET", 0, 1e19, true, error));
    const char *order = g_hash_table_lookup(keys, "ORDER");
    if (bits != 8 && bits != 16 && fabs(bits) != 32)
        return SPATE_BAD_FILE(error, "NBIT is %g, not 8, 16 or 32", bits);
    if (order && coarse * polarisations > 1 && !g_str_equal(order, "TFP") &&
        !g_str_equal(order, "TF") && !(coarse == 1 && g_str_equal(order, "FTP")))
        return SPATE_BAD_FILE(error, "ORDER is '%.40s', not TFP", order);

    self->info.format = "DADA";
    spate_signal *signal = &self->info.signal;
    *signal = (spate_signal){period > 0 ? 1e6 / period : 0,
                             fabs(bits) == 32 ? SPATE_ENCODING_FLOAT : SPATE_ENCODING_SIGNED,
                             (int)fabs(bits),
                             parts == 2,
                             .channels = (int)(coarse * polarisations),
                             .planes = 1};
    /* A real channel's 0 Hz is at its edge, and a complex one's in its middle. */
    const double step = 1e6 * width / coarse, start = start_of(keys);
    spate_tuning *tuning = &self->info.tuning;
    *tuning = (spate_tuning){middle != 0 ? 1e6 * (middle - width / 2) + (parts - 1) * step / 2 : 0,
                             coarse > 1 ? step : 0, (int)polarisations, width < 0};
    if (start > 0)
        tuning->start = start + 8 * offset / (double)spate_instant_bits(signal) * period / 86400e6;
    const char *source = g_hash_table_lookup(keys, "SOURCE");
    g_strlcpy(tuning->source, source ? source : "", sizeof(tuning->source));
    spate_read_spans(self, NULL);
    return SPATE_OK;
}
