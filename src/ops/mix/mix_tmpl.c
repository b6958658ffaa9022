#include "ops/mix/mix.h"
#include "pixel/point.h"

SPATE_POINT_KERNELS(mix, spate_mix_plan, 2, spate_mix_stage);
