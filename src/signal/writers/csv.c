/* One spectrum of the whole recording, with a column for each row of it. */
#include "signal/spectrometer/details.h"
#include "signal/writers/file.h"

static int streams_of(const spate_spectrum *spectrum)
{
    return spectrum->flags ? spate_spectrum_streams(spectrum) : 0;
}

/* After the totals of power: a row of kurtosis for each stream, and then one of flags. */
static double *kurtosis_totals(const spate_spectrum_file *self)
{
    return (double *)self->state + spate_totals_count(&self->first);
}

static spate_status add(spate_spectrum_file *self, const spate_spectrum *spectrum,
                        spate_error *error)
{
    const ptrdiff_t bins = spectrum->bins, streams = streams_of(spectrum);
    SPATE_TRY(spate_spectrum_file_reserve(
        self, sizeof(double) * (spate_totals_count(spectrum) + (size_t)(2 * streams * bins)),
        error));
    spate_totals_add(self->state, spectrum);
    double *kurtosis = kurtosis_totals(self), *flagged = kurtosis + streams * bins;
    for (ptrdiff_t stream = 0; stream < streams; stream++) {
        const double weight = spate_row_weight(spectrum, (int)(stream * spectrum->rows / streams));
        for (ptrdiff_t i = stream * bins; weight > 0 && i < (stream + 1) * bins; i++) {
            kurtosis[i] += weight * (isnan(spectrum->kurtosis[i]) ? 1 : spectrum->kurtosis[i]);
            flagged[i] += weight * spectrum->flags[i];
        }
    }
    return SPATE_OK;
}

static void print_number(FILE *stream, const char *before, const char *format, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    fprintf(stream, "%s%s", before,
            isnan(number) ? "nan" : g_ascii_formatd(text, sizeof(text), format, number));
}

/* "power", "power_1" or "q_0", and where coarse channels differ, "_at_" and the centre in Hz. */
static void print_name(const spate_spectrum_file *self, const char *name, int index, int count)
{
    const int per_coarse = count / self->axis.coarse, coarse = index / per_coarse;
    fprintf(self->stream, per_coarse > 1 ? ",%s_%d" : ",%s", name, index % per_coarse);
    if (self->axis.coarse > 1)
        print_number(self->stream, "_at_", "%.15g",
                     self->axis.center + coarse * self->axis.coarse_step);
}

static spate_status finish(spate_spectrum_file *self, spate_error *error)
{
    static const char *const stokes[] = {"i", "q", "u", "v"};
    const spate_axis *axis = &self->axis;
    const int streams = streams_of(&self->first), each = self->first.is_stokes ? 4 : 1;
    fputs("frequency_hz", self->stream);
    for (int row = 0; row < axis->rows; row++)
        print_name(self, each == 4 ? stokes[row % 4] : "power", row / each, axis->rows / each);
    for (int column = 0; column < 2 * streams; column++)
        print_name(self, column < streams ? "kurtosis" : "flagged", column % streams, streams);

    const double *totals = self->state, *kurtosis = kurtosis_totals(self);
    for (int n = 0; n < axis->bins; n++) {
        print_number(self->stream, "\n", "%.15g",
                     (axis->coarse > 1 ? 0 : axis->center) + axis->lowest + n * axis->step);
        for (int row = 0; row < axis->rows; row++)
            print_number(
                self->stream, ",", "%.8g",
                spate_total_power(totals, &self->first, row, spate_axis_index(axis, row, n)));
        for (int column = 0; column < 2 * streams; column++) {
            const int row = column % streams * (axis->rows / streams);
            const double mean = kurtosis[spate_axis_index(axis, column, n)] / totals[row];
            /* One segment has no kurtosis. */
            print_number(self->stream, ",", "%.6g", self->first.segments > 1 ? mean : NAN);
        }
    }
    fputc('\n', self->stream);
    return SPATE_OK;
}

const spate_spectrum_writer spate_csv_writer = {"csv", add, finish};
