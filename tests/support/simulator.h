/* A CPU context that also runs the programs of core/program.h, so that generated CUDA is tested
 * where there is no GPU. g++ compiles each with simulated_device.cuh, and NVRTC too if it is there.
 * A kernel must be declared as `__global__ void [__launch_bounds__(N)] name(`. */
#ifndef SPATE_TESTS_SIMULATOR_H
#define SPATE_TESTS_SIMULATOR_H

#include "support/backend.h"

/* The backend under test if that is CUDA, and otherwise the simulator. */
spate_context *open_with_programs(void);

/* In this process so far. */
int simulated_builds(void);
int simulated_launches(void);

#endif
