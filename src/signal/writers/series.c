/* The two formats that hold every spectrum as float32: NumPy's and SIGPROC's. */
#include "io/tables/npy.h"
#include "signal/writers/file.h"

static float value_at(const spate_spectrum *spectrum, ptrdiff_t index)
{
    return spate_is_flagged(spectrum, index) ? NAN : spectrum->power[index];
}

static spate_status write_npy_header(spate_spectrum_file *self, spate_error *error)
{
    if (fseek(self->stream, 0, SEEK_SET) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write %s", self->path);
    const bool has_rows = self->axis.rows > 1;
    spate_npy_write_header(
        self->stream, "<f4", 2 + has_rows,
        (int64_t[]){self->count, has_rows ? self->axis.rows : self->axis.bins, self->axis.bins});
    return SPATE_OK;
}

static spate_status write_npy(spate_spectrum_file *self, const spate_spectrum *spectrum,
                              spate_error *error)
{
    SPATE_TRY(spate_spectrum_file_reserve(self, sizeof(float) * (size_t)spectrum->bins, error));
    if (self->count == 0)
        SPATE_TRY(write_npy_header(self, error));
    float *line = self->state;
    for (int row = 0; row < spectrum->rows; row++) {
        for (int n = 0; n < spectrum->bins; n++)
            line[n] = value_at(spectrum, spate_axis_index(&self->axis, row, n));
        fwrite(line, sizeof(float), (size_t)spectrum->bins, self->stream);
    }
    return SPATE_OK;
}

const spate_spectrum_writer spate_npy_writer = {"npy", write_npy, write_npy_header};

static void put(FILE *stream, const char *key, const void *value, size_t size)
{
    fwrite(&(int32_t){(int32_t)strlen(key)}, sizeof(int32_t), 1, stream);
    fputs(key, stream);
    if (value)
        fwrite(value, size, 1, stream);
}

/* SIGPROC writes 12:34:56.7 as 123456.7. */
static double sexagesimal(double value)
{
    const double seconds = round(fabs(value) * 3600e6) / 1e6, minutes = floor(seconds / 60);
    return copysign(floor(minutes / 60) * 1e4 + fmod(minutes, 60) * 100 + seconds - 60 * minutes,
                    value);
}

static void write_fil_header(const spate_spectrum_file *self, const spate_spectrum *first,
                             int channels)
{
    const struct {
        const char *key;
        int32_t value;
    } integers[] = {{"telescope_id", self->tuning.telescope},
                    {"machine_id", 0},
                    {"data_type", 1},
                    {"nbits", 32},
                    {"nchans", channels},
                    {"nifs", self->axis.per_coarse}};
    const struct {
        const char *key;
        double value;
    } reals[] = {
        {"fch1", spate_band_frequency(&self->axis, channels - 1) / 1e6},
        {"foff", -self->axis.step / 1e6},
        {"tstart", self->tuning.start + first->start / 86400},
        {"tsamp", first->duration},
        {"src_raj", sexagesimal(self->tuning.right_ascension / 15)},
        {"src_dej", sexagesimal(self->tuning.declination)},
    };
    g_autofree char *source = g_strndup(self->tuning.source, sizeof(self->tuning.source));
    g_strcanon(source, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-_. ", '_');
    put(self->stream, "HEADER_START", NULL, 0);
    put(self->stream, "source_name", NULL, 0);
    put(self->stream, *source ? source : "unknown", NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++)
        put(self->stream, integers[i].key, &integers[i].value, sizeof(int32_t));
    for (size_t i = 0; i < G_N_ELEMENTS(reals); i++)
        put(self->stream, reals[i].key, &reals[i].value, sizeof(double));
    put(self->stream, "HEADER_END", NULL, 0);
}

/* From the highest frequency down, and with 0 for NaN, as its readers expect. */
static spate_status write_fil(spate_spectrum_file *self, const spate_spectrum *spectrum,
                              spate_error *error)
{
    const spate_axis *axis = &self->axis;
    SPATE_REQUIRE(
        axis->is_seamless, error,
        "its coarse channels overlap or leave gaps, and a .fil has one even axis; write a .npy");
    /* Only the last may be shorter, or one that a restart of the stream cut short. */
    const double step = self->first.duration;
    SPATE_REQUIRE(spectrum->duration < 1.001 * step &&
                      (double)self->count * step - self->duration < step,
                  error, "the spectra change their duration, and a .fil has one step of time");
    const int channels = axis->coarse * axis->band_bins;
    SPATE_TRY(spate_spectrum_file_reserve(self, sizeof(float) * (size_t)channels, error));
    if (self->count == 0)
        write_fil_header(self, spectrum, channels);
    float *line = self->state;
    for (int row = 0; row < axis->per_coarse; row++) {
        for (int n = 0; n < channels; n++) {
            const float value = value_at(
                spectrum, spate_band_index(axis, n / axis->band_bins, row, n % axis->band_bins));
            line[channels - 1 - n] = isnan(value) ? 0 : value;
        }
        fwrite(line, sizeof(float), (size_t)channels, self->stream);
    }
    return SPATE_OK;
}

const spate_spectrum_writer spate_fil_writer = {"fil", write_fil};
