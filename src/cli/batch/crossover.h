/* Whether a batch is long enough to repay starting a GPU. docs/performance.md has the measurements.
 */
#ifndef SPATE_CLI_BATCH_CROSSOVER_H
#define SPATE_CLI_BATCH_CROSSOVER_H

#include "cli/batch/worklist.h"

/* What the GPU takes off the cores. Reading and writing most files costs more than filtering them.
 */
typedef enum gpu_gain {
    GAINS_NOTHING = 0,
    GAINS_SPECTRA = 1 << 0,
    GAINS_HEAVY_WORK = 1 << 1, /* such as a bilateral filter, or a solver */
    GAINS_JPEG_CODECS = 1 << 2,
    GAINS_UNKNOWN = 1 << 3, /* the size of a file does not tell, so the task gets the GPU to use */
} gpu_gain;

/* It counts the items of all shards, so that they choose one backend. `threads` are one process's.
 */
gboolean gpu_is_quicker(const worklist *work, const flags *options, unsigned gains, int threads);

/* The same for one scene, with so many samples of JPEG 2000. */
gboolean gpu_decodes_quicker(double samples, int threads);

static inline gboolean backend_is_unchosen(const flags *options)
{
    return options->settings.backend == SPATE_BACKEND_AUTO && options->settings.cuda_device_id < 0;
}

#endif
