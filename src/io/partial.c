/* A partial file is named .spate-OUTPUT-HOST-PID-XXXXXX.EXTENSION.part. OUTPUT and HOST are hashes,
 * because the output's own name may be too long to add to. */
#include "io/partial.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "io/paths.h"

#define ENDING ".part"
#define ACL "system.posix_acl_access"

enum {
    STEM_LENGTH = sizeof(SPATE_HIDDEN_PREFIX) - 1 + 16,
    MAX_LINKS = 40,
    MAX_EXTENSION = 16,
    /* Each fsync() flushes the disk's cache, so from this many files on one syncfs() is quicker. */
    SYNCFS_FILES = 4,
};

/* GDAL stores what a GeoTIFF cannot hold in these files, and trusts any that it finds, even
 * stale. */
static const char *const sidecars[] = {".aux.xml", ".ovr", ".msk"};

static bool is_partial(const char *path)
{
    return g_str_has_prefix(spate_base_name(path), SPATE_HIDDEN_PREFIX) &&
           strstr(spate_base_name(path), ENDING);
}

static bool has_sidecars(const char *output)
{
    g_autofree char *extension = spate_output_extension(output);
    return g_str_equal(extension, "tif") || g_str_equal(extension, "tiff");
}

static spate_status write_failure(const char *output, spate_error *error)
{
    return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write %s: %s", output, g_strerror(errno));
}

char *spate_output_target(const char *output)
{
    char *path = g_strdup(output);
    for (int i = 0; i < MAX_LINKS; i++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(path, link, sizeof(link));
        if (length <= 0)
            break;
        g_autofree char *from = path;
        path = g_strdup_printf("%.*s%.*s", *link == '/' ? 0 : (int)(spate_base_name(from) - from),
                               from, (int)length, link);
    }
    return path;
}

char *spate_output_extension(const char *output)
{
    const char *name = spate_base_name(output);
    const char *end = is_partial(name) ? g_strrstr(name, ENDING) : name + strlen(name);
    const char *dot = memrchr(name, '.', (size_t)(end - name));
    return dot && end - dot <= MAX_EXTENSION ? g_ascii_strdown(dot + 1, end - dot - 1)
                                             : g_strdup("");
}

char *spate_output_companion(const char *output, const char *ending)
{
    g_autofree char *target = spate_output_target(output);
    const char *name = spate_base_name(target);
    g_autofree char *digest = is_partial(name)
                                  ? g_strdup(name + strlen(SPATE_HIDDEN_PREFIX))
                                  : g_compute_checksum_for_string(G_CHECKSUM_SHA1, name, -1);
    return g_strdup_printf("%.*s" SPATE_HIDDEN_PREFIX "%.16s%s", (int)(name - target), target,
                           digest, ending);
}

static bool sync_one(const char *path, dev_t *synced_device, bool whole_device)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (whole_device && status.st_dev == *synced_device)
        return true;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES; /* a folder that may be written but not read */
    /* FUSE does not pass syncfs() on. */
    struct statfs system;
    whole_device &= fstatfs(descriptor, &system) == 0 && system.f_type != FUSE_SUPER_MAGIC;
    const bool done = (whole_device ? syncfs : fsync)(descriptor) == 0 || errno == EINVAL;
    if (whole_device)
        *synced_device = status.st_dev;
    return close(descriptor) == 0 && done;
}

bool spate_sync(const char *const *paths, size_t count)
{
    dev_t synced_device = 0;
    for (size_t i = 0; i < count; i++)
        if (!sync_one(paths[i], &synced_device, count >= SYNCFS_FILES))
            return false;
    return true;
}

static bool sync_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return spate_sync((const char *[]){folder}, 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the path. */
static bool make_folder(const char *folder)
{
    if (access(folder, F_OK) == 0 || errno != ENOENT)
        return true; /* any other error shows when the file is created */
    g_autofree char *parent = g_path_get_dirname(folder);
    return !g_str_equal(parent, folder) && make_folder(parent) &&
           (mkdir(folder, 0777) == 0 || errno == EEXIST) && sync_folder_of(folder);
}

spate_status spate_partial_create(spate_partial **partial, const char *output, spate_error *error)
{
    g_autofree char *extension = spate_output_extension(output);
    g_autofree char *ending = g_strdup_printf("-%08x-%d-XXXXXX.%s" ENDING,
                                              g_str_hash(g_get_host_name()), getpid(), extension);
    g_autofree char *path = spate_output_companion(output, ending);
    g_autofree char *folder = g_path_get_dirname(path);
    /* What replaces a private file is private while it is written, too. */
    struct stat old;
    const int mode = stat(output, &old) == 0 ? (int)(old.st_mode & 0666) | 0600 : 0666;
    const int descriptor = make_folder(folder) ? g_mkstemp_full(path, O_WRONLY, mode) : -1;
    if (descriptor < 0)
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write in %s: %s", folder,
                          g_strerror(errno));
    close(descriptor);
    *partial = g_steal_pointer(&path);
    return SPATE_OK;
}

/* Copies owner, mode and ACL, as far as the file system and our rights allow. */
static void copy_permissions(const char *from, const char *to)
{
    struct stat old;
    if (stat(from, &old) != 0)
        return;
    const bool has_group =
        chown(to, old.st_uid, old.st_gid) == 0 || chown(to, (uid_t)-1, old.st_gid) == 0;
    /* If the group could not be kept, give the new one only the rights that others had. */
    chmod(to, old.st_mode & (has_group ? 0777 : 0707 | (old.st_mode & 07) << 3));
    char list[4096];
    const ssize_t size = getxattr(from, ACL, list, sizeof(list));
    if (size > 0 && has_group)
        setxattr(to, ACL, list, (size_t)size, 0);
}

static bool rename_if_free(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS and others lack the flag. */
    if (errno != EINVAL && errno != ENOSYS)
        return false;
    if (access(to, F_OK) != 0)
        return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}

/* a.png becomes a-1.png, or else a-2.png, and so on. */
static char *rename_beside(const char *from, const char *to)
{
    const char *dot = strrchr(spate_base_name(to), '.');
    const int stem = dot ? (int)(dot - to) : (int)strlen(to);
    for (int number = 1; errno == EEXIST; number++) {
        g_autofree char *beside = g_strdup_printf("%.*s-%d%s", stem, to, number, to + stem);
        if (rename_if_free(from, beside))
            return g_steal_pointer(&beside);
    }
    return NULL;
}

static void move_sidecars(const char *from, const char *to)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sidecars); i++) {
        g_autofree char *ours = g_strconcat(from, sidecars[i], NULL);
        g_autofree char *older = g_strconcat(to, sidecars[i], NULL);
        if (rename(ours, older) != 0)
            unlink(older);
    }
}

spate_status spate_partial_move(spate_partial **partial, const char *output, bool replaces,
                                spate_error *error)
{
    g_autofree char *target = spate_output_target(output), *beside = NULL;
    if (replaces)
        copy_permissions(target, *partial);
    /* Unlink first, because ext4 flushes a file that is renamed over another. */
    if (is_partial(target))
        unlink(target);
    if (replaces ? rename(*partial, target) != 0
                 : !rename_if_free(*partial, target) && !(beside = rename_beside(*partial, target)))
        return write_failure(output, error);
    if (has_sidecars(output))
        move_sidecars(*partial, beside ? beside : output);
    g_clear_pointer(partial, g_free);
    return beside
               ? SPATE_FAIL(error, SPATE_ERROR_WRITE,
                            "%s appeared meanwhile and is kept; the result is %s", output, beside)
               : SPATE_OK;
}

spate_status spate_partial_publish(spate_partial **partial, const char *output, spate_error *error)
{
    if (is_partial(output))
        return spate_partial_move(partial, output, true, error);
    g_autofree char *written = g_strdup(*partial);
    if (!spate_sync((const char *[]){written}, 1))
        return write_failure(output, error);
    SPATE_TRY(spate_partial_move(partial, output, true, error));
    return sync_folder_of(written) ? SPATE_OK : write_failure(output, error);
}

void spate_partial_discard(spate_partial *partial)
{
    if (partial) {
        unlink(partial);
        for (size_t i = 0; has_sidecars(partial) && i < G_N_ELEMENTS(sidecars); i++) {
            g_autofree char *sidecar = g_strconcat(partial, sidecars[i], NULL);
            unlink(sidecar);
        }
    }
    g_free(partial);
}

/* Whether the process that named this file still runs. One on another host cannot be checked, and
 * is assumed to have ended. */
static bool is_being_written(const char *name)
{
    unsigned host = 0;
    int pid = 0;
    if (strlen(name) <= STEM_LENGTH || sscanf(name + STEM_LENGTH, "-%8x-%9d-", &host, &pid) != 2 ||
        host != g_str_hash(g_get_host_name()) || pid == getpid())
        return false;
    g_autofree char *folder = g_strdup_printf("/proc/%d/cwd", pid); /* which a zombie lacks */
    return access(folder, F_OK) == 0;
}

/* Returns a table from each stem to the partial files that have it. */
static GHashTable *list_partials(const char *folder)
{
    GHashTable *found =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!is_partial(name) || is_being_written(name))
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
        g_autofree char *stem = spate_output_companion(outputs[i], "");
        g_autofree char *folder = g_path_get_dirname(stem);
        if (!g_hash_table_contains(folders, folder))
            g_hash_table_insert(folders, g_strdup(folder), list_partials(folder));
        const GPtrArray *paths =
            g_hash_table_lookup(g_hash_table_lookup(folders, folder), spate_base_name(stem));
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

void spate_partial_start_sync(const spate_partial *partial)
{
    const int descriptor = open(partial, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(descriptor);
}
