#include "solve/picture/kernels.h"
