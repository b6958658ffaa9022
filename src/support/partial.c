#include "support/partial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX ".spate-"

enum {
    STEM_LENGTH = sizeof(PREFIX) - 1 + 16,
};

/* How the names of an output's partial files start. Its own name may be too long to add to. */
static char *stem_of(const char *output)
{
    g_autofree char *name = g_path_get_basename(output);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, name, -1);
    return g_strdup_printf(PREFIX "%.16s", digest);
}

spate_status spate_partial_create(spate_partial **partial, const char *output, spate_error *error)
{
    g_autofree char *folder = g_path_get_dirname(output);
    g_autofree char *stem = stem_of(output);
    g_autofree char *path = g_strconcat(folder, "/", stem, "-XXXXXX.part", NULL);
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

/* From a stem to the paths that have it. */
static GHashTable *list_partials(const char *folder)
{
    GHashTable *found =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, PREFIX) || !strstr(name, ".part"))
            continue;
        g_autofree char *stem = g_strndup(name, STEM_LENGTH);
        if (!g_hash_table_contains(found, stem))
            g_hash_table_insert(found, g_strdup(stem), g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(g_hash_table_lookup(found, stem), g_build_filename(folder, name, NULL));
    }
    return found;
}

void spate_partials_sweep(const char *const *outputs, size_t count)
{
    g_autoptr(GHashTable) folders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *folder = g_path_get_dirname(outputs[i]), *stem = stem_of(outputs[i]);
        if (!g_hash_table_contains(folders, folder))
            g_hash_table_insert(folders, g_strdup(folder), list_partials(folder));
        const GPtrArray *paths = g_hash_table_lookup(g_hash_table_lookup(folders, folder), stem);
        for (guint j = 0; paths && j < paths->len; j++)
            unlink(paths->pdata[j]);
    }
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
