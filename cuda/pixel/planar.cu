#include "pixel/planar_kernels.h"
