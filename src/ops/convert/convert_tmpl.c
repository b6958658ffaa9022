#include "ops/convert/kernels.h"
