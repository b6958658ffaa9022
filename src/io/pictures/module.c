#include "io/pictures/module.h"

#include "io/modules.h"

const picture_module *picture_module_load(const char *name, GError **error)
{
    g_autofree char *whole = g_strconcat("picture-", name, NULL);
    const picture_module *module = module_symbol(whole, "spate_picture_module", error);
    if (!module || g_str_equal(module->version, SPATE_VERSION))
        return module;
    set_failure(error, "the module %s belongs to Spate %s, not " SPATE_VERSION, whole,
                module->version);
    return NULL;
}
