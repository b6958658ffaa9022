#include "ops/colormap/kernels.h"
