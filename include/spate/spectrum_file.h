/* Writes spectra as CSV, NumPy, SIGPROC filterbank or a plot. In libspate-signal. */
#ifndef SPATE_SPECTRUM_FILE_H
#define SPATE_SPECTRUM_FILE_H

#include <spate/recording.h>

typedef struct spate_spectrum_file spate_spectrum_file;

/* The path ends in .csv, .npy, .fil or .png. Nothing is there, and what was there stays, until
 * spate_spectrum_file_finish(). tuning may be NULL. */
SPATE_API spate_status spate_spectrum_file_create(spate_spectrum_file **file, const char *path,
                                                  const spate_tuning *tuning, spate_error *error);

/* Every spectrum has the shape, scaling and hold of the first. In a .fil, all but the last also
 * have its duration. */
SPATE_API spate_status spate_spectrum_file_write(spate_spectrum_file *file,
                                                 const spate_spectrum *spectrum,
                                                 spate_error *error);

/* Fails if no spectrum had a whole segment. */
SPATE_API spate_status spate_spectrum_file_finish(spate_spectrum_file *file, spate_error *error);

/* Removes a file that was not finished. Accepts NULL. */
SPATE_API void spate_spectrum_file_destroy(spate_spectrum_file *file);

#endif
