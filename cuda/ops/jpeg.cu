#include "ops/jpeg/kernels.h"
