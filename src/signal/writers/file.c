#include "signal/writers/file.h"

#include <errno.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_spectrum_file, spate_spectrum_file_destroy)

static spate_status write_failure(const spate_spectrum_file *self, spate_error *error)
{
    return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write %s: %s", self->path,
                      g_strerror(errno));
}

int64_t spate_most_whole_segments(const spate_spectrum *spectrum)
{
    int64_t most = 0;
    for (int plane = 0; plane < spectrum->planes; plane++)
        most = MAX(most, spectrum->whole_segments[plane]);
    return most;
}

void spate_totals_add(double *totals, const spate_spectrum *spectrum)
{
    const ptrdiff_t bins = spectrum->bins;
    double *power = totals + spectrum->rows;
    for (int row = 0; row < spectrum->rows; row++) {
        const double weight = spate_row_weight(spectrum, row);
        totals[row] += weight;
        for (ptrdiff_t i = row * bins; weight > 0 && i < (row + 1) * bins; i++)
            power[i] = spectrum->holds_max ? fmax(power[i], spectrum->power[i])
                                           : power[i] + weight * spectrum->power[i];
    }
}

double spate_total_power(const double *totals, const spate_spectrum *shape, int row,
                         ptrdiff_t index)
{
    return totals[shape->rows + index] / (shape->holds_max ? totals[row] > 0 : totals[row]);
}

spate_status spate_spectrum_file_reserve(spate_spectrum_file *self, size_t size, spate_error *error)
{
    if (!self->state && !(self->state = g_try_malloc0(size)))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %zu bytes", size);
    return SPATE_OK;
}

spate_status spate_spectrum_file_create(spate_spectrum_file **file, const char *path,
                                        const spate_tuning *tuning, spate_error *error)
{
    static const spate_spectrum_writer *const writers[] = {&spate_csv_writer, &spate_fil_writer,
                                                           &spate_npy_writer, &spate_png_writer};
    SPATE_REQUIRE(file && path, error, "file or path is NULL");
    *file = NULL;
    g_autoptr(spate_spectrum_file) self = g_new0(spate_spectrum_file, 1);
    g_autofree char *extension = spate_output_extension(path);
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        if (g_str_equal(extension, writers[i]->extension))
            self->writer = writers[i];
    SPATE_REQUIRE(self->writer, error, "the extension of %s must be csv, npy, fil or png", path);
    if (tuning)
        self->tuning = *tuning;
    self->path = g_strdup(path);
    SPATE_TRY(spate_partial_create(&self->partial, path, error));
    if (!(self->stream = fopen(self->partial, "r+be")))
        return write_failure(self, error);
    *file = g_steal_pointer(&self);
    return SPATE_OK;
}

spate_status spate_spectrum_file_write(spate_spectrum_file *file, const spate_spectrum *spectrum,
                                       spate_error *error)
{
    SPATE_REQUIRE(file && file->stream && spectrum, error,
                  "the file is not open, or spectrum is NULL");
    if (file->count == 0) {
        file->first = *spectrum;
        file->axis = spate_axis_of(spectrum, &file->tuning);
    }
    SPATE_REQUIRE(spectrum->bins == file->first.bins && spectrum->rows == file->first.rows &&
                      spectrum->frequency_step == file->first.frequency_step &&
                      !spectrum->flags == !file->first.flags,
                  error, "the spectra change shape, and %s holds one", file->path);
    SPATE_REQUIRE(spectrum->scaling == file->first.scaling &&
                      spectrum->holds_max == file->first.holds_max,
                  error, "the spectra change their scaling or hold, and %s has one", file->path);
    SPATE_TRY(file->writer->write(file, spectrum, error));
    file->count++;
    file->duration += spectrum->duration;
    file->has_segments |= spate_most_whole_segments(spectrum) > 0;
    return ferror(file->stream) ? write_failure(file, error) : SPATE_OK;
}

spate_status spate_spectrum_file_finish(spate_spectrum_file *file, spate_error *error)
{
    SPATE_REQUIRE(file && file->stream, error, "the file is not open");
    SPATE_REQUIRE(file->has_segments, error, "%s; a smaller --fft needs fewer samples in a row",
                  file->count ? "every segment touches samples that are lost, NaN or infinite"
                              : "there are too few samples for one segment");
    if (file->writer->finish)
        SPATE_TRY(file->writer->finish(file, error));
    const bool failed = ferror(file->stream);
    if (fclose(g_steal_pointer(&file->stream)) != 0 || failed)
        return write_failure(file, error);
    return spate_partial_publish(&file->partial, file->path, error);
}

void spate_spectrum_file_destroy(spate_spectrum_file *file)
{
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    spate_partial_discard(file->partial);
    g_free(file->state);
    g_free(file->path);
    g_free(file);
}
