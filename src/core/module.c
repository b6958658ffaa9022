#include "core/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#define UNAVAILABLE(error, ...) SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, __VA_ARGS__)

spate_status spate_module_load(const void **entry, const char *module, const char *symbol,
                               spate_error *error)
{
    if (!SPATE_HAVE_CUDA)
        return UNAVAILABLE(error, "this Spate was built without CUDA");
    if (!dlopen("libcuda.so.1", RTLD_LAZY))
        return UNAVAILABLE(error, "no NVIDIA driver: %s", dlerror());

    Dl_info library;
    const char *slash = dladdr(spate_version(), &library) ? strrchr(library.dli_fname, '/') : NULL;
    if (!slash)
        return UNAVAILABLE(error, "cannot tell which folder holds libspate and %s.so", module);
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%.*s/spate/%s.so", (int)(slash - library.dli_fname),
             library.dli_fname, module);

    void *handle = dlopen(path, RTLD_NOW);
    *entry = handle ? dlsym(handle, symbol) : NULL;
    const char *version = *entry ? dlsym(handle, "spate_module_version") : NULL;
    if (!version)
        return UNAVAILABLE(error, "cannot load the CUDA module: %s", dlerror());
    if (strcmp(version, SPATE_VERSION) != 0)
        return UNAVAILABLE(error, "the CUDA module is of Spate %s, not " SPATE_VERSION, version);
    return SPATE_OK;
}
