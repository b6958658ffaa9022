/* The CUDA backend is a module beside libspate, so that libspate loads without a driver. */
#ifndef SPATE_CORE_MODULE_H
#define SPATE_CORE_MODULE_H

#include "core/context.h"

/* The module exports one of these, as `spate_cuda_entry`. */
typedef struct spate_cuda_module {
    const char *version; /* must equal libspate's, since the two share private structs */
    spate_status (*probe)(int cuda_device_id, spate_error *error);
    /* Fills the context's tables, or leaves the context as it was. */
    spate_status (*open)(spate_context *context, spate_error *error);
} spate_cuda_module;

/* Finds a struct that starts with a version, in a module beside the calling library. The module
 * stays loaded for the life of the process, as the CUDA runtime inside it requires. */
spate_status spate_module_load(const void **entry, const char *file, const char *symbol,
                               spate_error *error);

static inline spate_status spate_cuda_module_load(const spate_cuda_module **module,
                                                  spate_error *error)
{
    return spate_module_load((const void **)module, "cuda.so", "spate_cuda_entry", error);
}

#endif
