#include "solve/blend/kernels.h"
