#include "core/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#define UNAVAILABLE(error, ...) SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, __VA_ARGS__)

/* Its address tells dladdr() which library we are. */
static const char module_name[] = "libspate-cuda.so";

spate_status spate_cuda_module_load(const spate_cuda_module **module, spate_error *error)
{
    if (!SPATE_HAVE_CUDA)
        return UNAVAILABLE(error, "this Spate was built without CUDA");
    if (!dlopen("libcuda.so.1", RTLD_LAZY))
        return UNAVAILABLE(error, "no NVIDIA driver: %s", dlerror());

    Dl_info library;
    const char *slash = dladdr(module_name, &library) ? strrchr(library.dli_fname, '/') : NULL;
    if (!slash)
        return UNAVAILABLE(error, "cannot tell which folder holds libspate and %s", module_name);
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%.*s/%s", (int)(slash - library.dli_fname), library.dli_fname,
             module_name);

    void *handle = dlopen(path, RTLD_NOW);
    *module = handle ? dlsym(handle, "spate_cuda_entry") : NULL;
    if (!*module)
        return UNAVAILABLE(error, "cannot load the CUDA module: %s", dlerror());
    if (strcmp((*module)->version, SPATE_VERSION) != 0)
        return UNAVAILABLE(error, "the CUDA module is of Spate %s, not " SPATE_VERSION,
                           (*module)->version);
    return SPATE_OK;
}
