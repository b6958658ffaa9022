#include "io/modules.h"

#include <dlfcn.h>
#include <spate/core.h>

static const struct module {
    const char *name, *purpose, *needs;
} modules[] = {
    {"ndvi", "the ndvi subcommand", "GDAL, libdeflate and Cairo"},
    {"spectrum", "the spectrum subcommand", "FFTW, libsndfile and Cairo"},
    {"video", "support for video files", "FFmpeg's libraries"},
    {"picture-exr", "support for OpenEXR", "OpenEXR and Little CMS"},
    {"picture-gif", "support for GIF", "giflib"},
    {"picture-heif", "support for HEIC and AVIF", "libheif"},
    {"picture-icc", "support for colour profiles", "Little CMS"},
    {"picture-libav", "support for BMP and PNM", "libavcodec"},
    {"picture-webp", "support for WebP", "libwebp"},
};

char *beside_library(const char *relative)
{
    Dl_info library = {0};
    dladdr(spate_version(), &library); /* the string lies in libspate */
    g_autofree char *folder = g_path_get_dirname(library.dli_fname);
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    return g_canonicalize_filename(path, NULL);
}

void *module_symbol(const char *name, const char *symbol, GError **error)
{
    g_autofree char *relative = g_strconcat("spate/", name, ".so", NULL);
    g_autofree char *path = beside_library(relative);
    void *handle = dlopen(path, RTLD_LAZY);
    void *found = handle ? dlsym(handle, symbol) : NULL;
    if (found)
        return found;

    for (const struct module *each = modules; each < modules + G_N_ELEMENTS(modules); each++) {
        if (g_str_equal(each->name, name) && !g_file_test(path, G_FILE_TEST_EXISTS)) {
            set_failure(error, "%s was left out of this build of Spate; it needs %s", each->purpose,
                        each->needs);
            return NULL;
        }
    }
    set_failure(error, "cannot load the module %s: %s", name, dlerror());
    return NULL;
}
