#include "geo/sandbox/sandbox.h"

#include <errno.h>

#include "geo/sandbox/archive.h"
#include "geo/sandbox/aux_xml.h"
#include "geo/sandbox/proj_paths.h"

/* The alias SPATE_ALIASES "7/name" stands for that name in the folder of mount 7. */
typedef struct mount {
    spate_sandbox *owner;
    guint64 number;
    char *folder, *name, *alias;
    char *substitute; /* a file in memory that is read for `name`, or NULL */
    bool is_source;
} mount;

struct spate_sandbox {
    GPtrArray *mounts;
    GHashTable *files;
    char *denial; /* why the first file was denied, or NULL */
    bool reads_pixels;
};

typedef struct open_file {
    VSILFILE *file;
    spate_sandbox *owner;
    char *name;
    spate_proj_scanner scanner;
    vsi_l_offset run_start, run_end; /* the last contiguous range that was scanned */
    bool is_denied;
} open_file;

/* GDAL's file systems belong to the process, so this table must too. */
static GHashTable *mounts;
static guint64 last_number;
G_LOCK_DEFINE_STATIC(mounts);

static const mount *find_mount(const char *relative, const char **name)
{
    char *end = NULL;
    const guint64 number = g_ascii_strtoull(relative, &end, 10);
    *name = end + (*end == '/');
    G_LOCK(mounts);
    const mount *found = *end == '/' || !*end ? g_hash_table_lookup(mounts, &number) : NULL;
    G_UNLOCK(mounts);
    return found;
}

static bool has_ending(const char *name, const char *ending)
{
    const size_t length = strlen(name), tail = strlen(ending);
    return length >= tail && g_ascii_strcasecmp(name + length - tail, ending) == 0;
}

/* Hides overviews and GML schemas, which are not needed, and masks and .aux files in unexpected
 * formats. GDAL would open them with any driver that claims them, and a schema may include any
 * file. */
static bool is_visible(const mount *self, const char *name, const char *path)
{
    static const char erdas[] = "EHFA_HEADER_TAG";
    if (g_str_equal(name, self->name))
        return true;
    if (g_str_has_prefix(name, "..") || strstr(name, "/..") || strstr(name, "\\..") ||
        has_ending(name, ".ovr") || has_ending(name, ".xsd") || has_ending(name, ".gfs"))
        return false;
    if (has_ending(name, ".aux"))
        return !self->is_source && spate_file_starts_with(path, erdas, sizeof(erdas));
    return !has_ending(name, ".msk") || spate_is_tiff(path);
}

/* Returns NULL if GDAL may not see the file. */
static char *path_in(const mount *self, const char *name)
{
    g_autofree char *path = self ? g_strconcat(self->folder, *name ? "/" : "", name, NULL) : NULL;
    if (path && is_visible(self, name, path))
        return g_steal_pointer(&path);
    errno = ENOENT;
    return NULL;
}

static const char *contents_of(const mount *self, const char *name, const char *path)
{
    return self->substitute && g_str_equal(name, self->name) ? self->substitute : path;
}

static int on_stat(void *data, const char *relative, VSIStatBufL *status, int flags)
{
    const char *name = NULL;
    const mount *self = find_mount(relative, &name);
    g_autofree char *path = path_in(self, name);
    return path ? VSIStatExL(contents_of(self, name, path), status, flags) : -1;
}

static char **on_read_dir(void *data, const char *relative, int limit)
{
    const char *name = NULL;
    const mount *self = find_mount(relative, &name);
    g_autofree char *folder = path_in(self, name);
    char **names = folder ? VSIReadDirEx(folder, limit) : NULL, **kept = names;
    /* Leave a partial listing whole: GDAL detects it by its length, and then opens sidecars by
     * name. */
    if (!names || (limit > 0 && CSLCount(names) > limit))
        return names;
    for (char **each = names; *each; each++) {
        g_autofree char *path = path_in(self, *each);
        if (path)
            *kept++ = *each;
        else
            CPLFree(*each);
    }
    *kept = NULL;
    return names;
}

/* Takes the reason. */
static void deny(spate_sandbox *self, char *reason)
{
    G_LOCK(mounts);
    if (!self->denial)
        self->denial = g_steal_pointer(&reason);
    G_UNLOCK(mounts);
    g_free(reason);
}

/* If the input itself is a link, its sidecars may be beside its target too. */
static bool is_foreign_sidecar(const mount *self, const char *path)
{
    g_autofree char *input = g_strconcat(self->folder, "/", self->name, NULL);
    char target[PATH_MAX];
    if (!realpath(input, target))
        return false;
    g_autofree char *folder = g_path_get_dirname(input), *beside = g_path_get_dirname(target);
    return spate_leads_out(path, folder, spate_is_outside(input, folder)) &&
           spate_is_outside(path, beside);
}

static void *on_open(void *data, const char *relative, const char *access)
{
    const char *name = NULL;
    const mount *self = find_mount(relative, &name);
    g_autofree char *path = path_in(self, name);
    if (!path || strpbrk(access, "wa+") || !spate_is_regular(path))
        return NULL;
    if (is_foreign_sidecar(self, path)) {
        deny(self->owner,
             g_strdup_printf("%s is a link out of the folder of %s", name, self->name));
        return NULL;
    }
    if (!spate_holds_only_statistics(path))
        spate_sandbox_record(self->owner, path);
    VSILFILE *file = VSIFOpenL(contents_of(self, name, path), "rb");
    return file ? g_memdup2(&(open_file){file, self->owner, g_strdup(name)}, sizeof(open_file))
                : NULL;
}

static vsi_l_offset on_tell(void *file)
{
    return VSIFTellL(((open_file *)file)->file);
}

static int on_seek(void *file, vsi_l_offset offset, int whence)
{
    return VSIFSeekL(((open_file *)file)->file, offset, whence);
}

/* Scans each byte only once, because GDAL reads past the end of a line and then seeks back. */
static bool scan(open_file *self, const char *bytes, size_t count)
{
    const vsi_l_offset end = VSIFTellL(self->file), start = end - count;
    if (start < self->run_start || start > self->run_end)
        self->run_start = self->run_end = start;
    const size_t seen = (size_t)(MIN(end, self->run_end) - start);
    self->run_end = MAX(self->run_end, end);
    return spate_proj_scan(&self->scanner, bytes + seen, count - seen);
}

static size_t on_read(void *file, void *buffer, size_t size, size_t count)
{
    open_file *self = file;
    if (self->is_denied || size == 0)
        return 0;
    const size_t bytes = VSIFReadL(buffer, 1, size * count, self->file);
    if (self->owner->reads_pixels || !scan(self, buffer, bytes))
        return bytes / size;
    memset(buffer, 0, bytes);
    self->is_denied = true;
    deny(self->owner, g_strdup_printf("the coordinate system in %s refers to another file, or XML "
                                      "entities could make it do so",
                                      self->name));
    return 0;
}

static int on_eof(void *file)
{
    const open_file *self = file;
    return self->is_denied || VSIFEofL(self->file);
}

static int on_close(void *file)
{
    g_autofree open_file *self = file;
    g_free(self->name);
    return VSIFCloseL(self->file);
}

void spate_sandbox_install(void)
{
    mounts = g_hash_table_new(g_int64_hash, g_int64_equal);
    VSIFilesystemPluginCallbacksStruct *callbacks = VSIAllocFilesystemPluginCallbacksStruct();
    callbacks->stat = on_stat;
    callbacks->read_dir = on_read_dir;
    callbacks->open = on_open;
    callbacks->tell = on_tell;
    callbacks->seek = on_seek;
    callbacks->read = on_read;
    callbacks->eof = on_eof;
    callbacks->close = on_close;
    VSIInstallPluginHandler(SPATE_ALIASES, callbacks);
    VSIFreeFilesystemPluginCallbacksStruct(callbacks);
}

static void unmount(gpointer data)
{
    mount *self = data;
    G_LOCK(mounts);
    g_hash_table_remove(mounts, &self->number);
    G_UNLOCK(mounts);
    if (self->substitute)
        VSIUnlink(self->substitute);
    if (self->substitute && g_str_has_prefix(self->substitute, SPATE_LOADED))
        VSIRmdir(CPLGetPath(self->substitute));
    g_free(self->substitute);
    g_free(self->folder);
    g_free(self->name);
    g_free(self->alias);
    g_free(self);
}

spate_sandbox *spate_sandbox_new(void)
{
    spate_sandbox *self = g_new(spate_sandbox, 1);
    *self = (spate_sandbox){g_ptr_array_new_with_free_func(unmount),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return self;
}

void spate_sandbox_free(spate_sandbox *self)
{
    if (!self)
        return;
    g_ptr_array_unref(self->mounts);
    g_hash_table_unref(self->files);
    g_free(self->denial);
    g_free(self);
}

const char *spate_sandbox_alias(spate_sandbox *self, const char *path, const char *text,
                                bool is_source)
{
    const char *name = spate_base_name(path);
    mount *added = g_new(mount, 1);
    *added = (mount){self, .folder = g_strndup(path, (gsize)MAX(name - path - 1, 0)),
                     .name = g_strdup(name), .is_source = is_source};
    G_LOCK(mounts);
    added->number = ++last_number;
    g_hash_table_insert(mounts, &added->number, added);
    G_UNLOCK(mounts);
    g_ptr_array_add(self->mounts, added);

    added->alias = g_strdup_printf(SPATE_ALIASES "%" G_GUINT64_FORMAT "/%s", added->number, name);
    if (text) {
        added->substitute = g_strdup_printf("/vsimem/spate-%" G_GUINT64_FORMAT, added->number);
        (void)!VSIFCloseL(
            VSIFileFromMemBuffer(added->substitute, (GByte *)CPLStrdup(text), strlen(text), TRUE));
    }
    return added->alias;
}

const char *spate_sandbox_load(spate_sandbox *self, const char *path)
{
    g_autoptr(VSILFILE) file = VSIFOpenL(spate_sandbox_alias(self, path, NULL, true), "rb");
    GByte *bytes = NULL;
    vsi_l_offset size = 0;
    if (!file || !VSIIngestFile(file, NULL, &bytes, &size, -1))
        return NULL;
    mount *added = self->mounts->pdata[self->mounts->len - 1];
    added->substitute =
        g_strdup_printf(SPATE_LOADED "%" G_GUINT64_FORMAT "/%s", added->number, added->name);
    (void)!VSIFCloseL(VSIFileFromMemBuffer(added->substitute, bytes, size, TRUE));
    return added->substitute;
}

char *spate_sandbox_resolve(const char *alias)
{
    const char *name = NULL;
    if (!g_str_has_prefix(alias, SPATE_ALIASES))
        return NULL;
    const mount *self = find_mount(alias + strlen(SPATE_ALIASES), &name);
    return path_in(self, name);
}

spate_status spate_sandbox_check(spate_sandbox *self, spate_error *error)
{
    if (self->denial)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s", self->denial);
    return SPATE_OK;
}

void spate_sandbox_start_pixels(spate_sandbox *self)
{
    self->reads_pixels = true;
}

void spate_sandbox_record(spate_sandbox *self, const char *path)
{
    char *on_disk = spate_path_on_disk(path);
    G_LOCK(mounts);
    if (on_disk)
        g_hash_table_add(self->files, on_disk);
    G_UNLOCK(mounts);
}

GStrv spate_sandbox_files(spate_sandbox *self)
{
    guint count = 0;
    G_LOCK(mounts);
    g_autofree gpointer *paths = g_hash_table_get_keys_as_array(self->files, &count);
    GStrv copy = g_strdupv((GStrv)paths);
    G_UNLOCK(mounts);
    qsort(copy, count, sizeof(*copy), spate_compare_names);
    return copy;
}
