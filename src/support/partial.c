#include "support/partial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

spate_status spate_partial_create(spate_partial **partial, const char *output, spate_error *error)
{
    g_autofree char *folder = g_path_get_dirname(output);
    g_autofree char *path = g_build_filename(folder, ".spate-XXXXXX.part", NULL);
    const int descriptor =
        g_mkdir_with_parents(folder, 0777) == 0 ? g_mkstemp_full(path, O_WRONLY, 0666) : -1;
    if (descriptor < 0)
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write in %s: %s", folder,
                          g_strerror(errno));
    close(descriptor);
    *partial = g_steal_pointer(&path);
    return SPATE_OK;
}

spate_status spate_partial_publish(spate_partial **partial, const char *output, spate_error *error)
{
    if (rename(*partial, output) != 0)
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write %s: %s", output,
                          g_strerror(errno));
    g_clear_pointer(partial, g_free);
    return SPATE_OK;
}

void spate_partial_discard(spate_partial *partial)
{
    if (partial)
        unlink(partial);
    g_free(partial);
}

spate_status spate_spare_inputs(const char *output, const char *const *inputs, spate_error *error)
{
    struct stat existing, input;
    if (stat(output, &existing) != 0)
        return SPATE_OK;
    for (const char *const *path = inputs; path && *path; path++)
        if (stat(*path, &input) == 0 && input.st_dev == existing.st_dev &&
            input.st_ino == existing.st_ino)
            return SPATE_FAIL(error, SPATE_ERROR_WRITE, "%s would overwrite an input", output);
    return SPATE_OK;
}
