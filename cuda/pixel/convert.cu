#include "pixel/convert.h"
#include "pixel/point.h"

SPATE_POINT_KERNELS(convert, spate_convert_plan, 1, spate_convert_stage);
