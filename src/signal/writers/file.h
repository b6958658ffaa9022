/* The inside of a spectrum file. Each format has a writer; file.c checks for stdio's errors. */
#ifndef SPATE_SIGNAL_WRITERS_FILE_H
#define SPATE_SIGNAL_WRITERS_FILE_H

#include <spate/spectrum_file.h>
#include <stdio.h>

#include "io/partial.h"
#include "signal/writers/axis.h"

typedef struct spate_spectrum_writer {
    const char *extension;
    spate_status (*write)(spate_spectrum_file *self, const spate_spectrum *spectrum,
                          spate_error *error);
    spate_status (*finish)(spate_spectrum_file *self, spate_error *error); /* may be NULL */
} spate_spectrum_writer;

extern const spate_spectrum_writer spate_csv_writer, spate_fil_writer, spate_npy_writer,
    spate_png_writer;

struct spate_spectrum_file {
    const spate_spectrum_writer *writer;
    char *path;
    spate_partial *partial;
    FILE *stream;
    spate_tuning tuning;

    spate_spectrum first; /* without its arrays */
    spate_axis axis;
    int64_t count; /* of spectra before the current one */
    double duration;
    bool has_segments;
    void *state; /* the writer's, in one block */
};

/* The number of whole segments in a row of power. */
static inline double spate_row_weight(const spate_spectrum *spectrum, int row)
{
    const int plane = row / (spectrum->rows / spectrum->planes);
    return (double)spectrum->whole_segments[plane];
}

/* The largest such number of any row. */
int64_t spate_most_whole_segments(const spate_spectrum *spectrum);

/* Totals over many spectra hold each row's weight, followed by each row's bins. */
static inline size_t spate_totals_count(const spate_spectrum *spectrum)
{
    return (size_t)spectrum->rows * (1 + (size_t)spectrum->bins);
}

void spate_totals_add(double *totals, const spate_spectrum *spectrum);

/* The mean or the maximum, or NaN for a row that had no segment. */
double spate_total_power(const double *totals, const spate_spectrum *shape, int row,
                         ptrdiff_t index);

spate_status spate_spectrum_file_reserve(spate_spectrum_file *self, size_t size,
                                         spate_error *error);

#endif
