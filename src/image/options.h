#ifndef SPATE_IMAGE_OPTIONS_H
#define SPATE_IMAGE_OPTIONS_H

#include "core/options.h"

extern const spate_schema spate_canny_schema, spate_key_schema, spate_levels_schema,
    spate_sobel_schema;

#endif
