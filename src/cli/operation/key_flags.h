/* The flags of `spate key` that stand for its element's request pads. */
#ifndef SPATE_CLI_OPERATION_KEY_FLAGS_H
#define SPATE_CLI_OPERATION_KEY_FLAGS_H

#include <spate/key.h>

#include "cli/flags.h"

typedef struct key_flags {
    const char *background_video, *matte;
} key_flags;

extern const spate_schema key_flags_schema;

/* Fails for flags that clash or would have no effect. The params have their pictures set. */
gboolean key_flags_check(const key_flags *given, const spate_key_params *params,
                         const flags *options, GError **error);

#endif
