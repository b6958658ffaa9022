#include "signal/waterfall/kernels.h"
