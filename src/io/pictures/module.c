#include "io/pictures/module.h"

#include <dlfcn.h>

const picture_module *picture_module_load(const char *name, GError **error)
{
    Dl_info library = {0};
    dladdr(spate_version(), &library); /* the string lies in libspate */
    g_autofree char *folder = g_path_get_dirname(library.dli_fname);
    g_autofree char *path = g_strdup_printf("%s/spate/picture-%s.so", folder, name);
    void *handle = dlopen(path, RTLD_LAZY);
    const picture_module *module = handle ? dlsym(handle, "spate_picture_module") : NULL;
    if (!module)
        set_failure(error, "cannot load a module for pictures: %s", dlerror());
    else if (!g_str_equal(module->version, SPATE_VERSION))
        set_failure(error, "%s is of Spate %s, not " SPATE_VERSION, path, module->version);
    else
        return module;
    return NULL;
}
