/* The output files of a front-tracking run. */
#ifndef SPATE_CLI_SOLVE_FTM_FILES_H
#define SPATE_CLI_SOLVE_FTM_FILES_H

#include <spate/ftm.h>

#include "cli/solve/numbers.h"

typedef spate_status ftm_writer(FILE *stream, spate_ftm *ftm, const spate_ftm_params *params,
                                spate_error *error);

/* The time series so far as CSV, and the current state as legacy VTK. */
ftm_writer write_series, write_vtk_fields, write_vtk_front;

#endif
