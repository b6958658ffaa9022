#ifndef SPATE_IMAGE_OPTIONS_H
#define SPATE_IMAGE_OPTIONS_H

#include <spate/key.h>

#include "core/options.h"

extern const spate_schema spate_canny_schema, spate_key_schema, spate_levels_schema,
    spate_sobel_schema;

/* What the user should be told about a keyed frame, or NULL. */
const char *spate_key_warning(const spate_key_params *params, const spate_key_report *report);

#endif
