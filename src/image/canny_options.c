#include <spate/canny.h>

#include "image/options.h"

static const spate_option options[] = {
    {"low", "An edge goes on while its gradient exceeds this",
     SPATE_FLOAT(spate_canny_params, low, 0, 2040)},
    {"high", "An edge starts where its gradient exceeds this",
     SPATE_FLOAT(spate_canny_params, high, 0, 2040)},
    {"blur", "The deviation in pixels of a Gaussian blur that comes first",
     SPATE_FLOAT(spate_canny_params, blur, 0, 10)},
    {0},
};

SPATE_DEFINE_SCHEMA(canny, blur, options);
