/* A dissolve between two pictures. */
#ifndef SPATE_MIX_H
#define SPATE_MIX_H

#include <spate/image.h>

typedef struct spate_mix_params {
    uint32_t struct_size;
    /* The share of the second picture; 0 to 1. Default: 0.5. */
    float amount;
} spate_mix_params;

static inline spate_mix_params spate_mix_defaults(void)
{
    const spate_mix_params params = {sizeof(params), 0.5f};
    return params;
}

/* The three images have one size and any formats, and dst has memory of its own. Each colour counts
 * as much as its alpha does. params may be NULL for the defaults. */
SPATE_API spate_status spate_mix(spate_context *context, const spate_image *src,
                                 const spate_image *second, const spate_image *dst,
                                 const spate_mix_params *params, spate_error *error);

#endif
