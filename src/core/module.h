/* CUDA code lies in modules beside libspate, so that libspate loads without a driver. */
#ifndef SPATE_CORE_MODULE_H
#define SPATE_CORE_MODULE_H

#include "core/context.h"

/* Every module has one. It must equal libspate's, since the two share private structs. */
SPATE_API const char spate_module_version[];

/* The module "cuda" exports one of these, as `spate_cuda_entry`. */
typedef struct spate_cuda_module {
    spate_status (*probe)(int cuda_device_id, spate_error *error);
    /* Fills the context's backend, or leaves the context as it was. */
    spate_status (*open)(spate_context *context, spate_error *error);
} spate_cuda_module;

/* Finds a symbol in lib/spate/MODULE.so. The module stays loaded for the life of the process, as
 * the CUDA runtime inside it requires. */
spate_status spate_module_load(const void **entry, const char *module, const char *symbol,
                               spate_error *error);

#endif
