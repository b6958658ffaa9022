#include "ops/warp/kernels.h"
