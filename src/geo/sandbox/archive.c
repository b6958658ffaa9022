#include "geo/sandbox/archive.h"

enum {
    BLOCK = 512,
    /* Offsets in a tar header. */
    NAME_LENGTH = 100,
    SIZE = 124,
    CHECKSUM = 148,
    TYPE = 156,
};

bool spate_is_archive(const char *path)
{
    return spate_matches(".*\\.(zip|tar|tgz|tar\\.gz)", path);
}

char *spate_archive_root(const char *path)
{
    return g_strconcat(spate_matches(".*\\.zip", path) ? "/vsizip/" : "/vsitar/", path, NULL);
}

const char *spate_skip_archives(const char *path)
{
    while (g_str_has_prefix(path, "/vsizip/") || g_str_has_prefix(path, "/vsitar/") ||
           g_str_has_prefix(path, "/vsigzip/"))
        path = strchr(path + 1, '/') + 1;
    return path;
}

char *spate_path_on_disk(const char *path)
{
    const char *inner = spate_skip_archives(path);
    g_autofree char *found = g_strdup(inner);
    while (inner != path && !g_file_test(found, G_FILE_TEST_IS_REGULAR)) {
        char *slash = strrchr(found, '/');
        if (!slash)
            return NULL;
        *slash = '\0';
    }
    return g_steal_pointer(&found);
}

static guint64 octal(const char *field, size_t length)
{
    g_autofree char *digits = g_strndup(field, length);
    return g_ascii_strtoull(digits, NULL, 8);
}

/* A header's checksum, in which the checksum field counts as spaces. */
static guint64 checksum(const char *header)
{
    guint64 sum = 0;
    for (int i = 0; i < BLOCK; i++)
        sum += i >= CHECKSUM && i < TYPE ? ' ' : (guchar)header[i];
    return sum;
}

/* Whether a pax header has a long name. GDAL ignores those, and would use a truncated one. */
static bool has_long_name(VSILFILE *file, guint64 size)
{
    char records[8 * BLOCK + 1] = {0};
    (void)!VSIFReadL(records, 1, MIN(size, sizeof(records) - 1), file);
    const char *name = strstr(records, " path=");
    return name && strcspn(name + strlen(" path="), "\n") > NAME_LENGTH;
}

/* Checks a tar to its true end, a block of zeros. GDAL stops silently at a header that it cannot
 * read. */
static const char *tar_problem(VSILFILE *file)
{
    static const char zeros[BLOCK];
    char header[BLOCK];
    for (guint64 place = 0;;) {
        if (VSIFSeekL(file, place, SEEK_SET) != 0 || VSIFReadL(header, BLOCK, 1, file) != 1)
            return "the archive is cut short";
        if (memcmp(header, zeros, BLOCK) == 0)
            break;
        if (octal(header + CHECKSUM, TYPE - CHECKSUM) != checksum(header))
            return "the archive is damaged";
        if (header[SIZE] & 0x80)
            return "the archive has a member of 8 GiB or more; unpack it first";
        const guint64 size = octal(header + SIZE, 12);
        if (header[TYPE] == 'x' && has_long_name(file, size))
            return "the archive has long names in the pax form; unpack it first";
        place += BLOCK + (size + BLOCK - 1) / BLOCK * BLOCK;
    }
    /* Reading to the end also verifies gzip's checksum. */
    while (VSIFReadL(header, BLOCK, 1, file) == 1)
        if (memcmp(header, zeros, BLOCK) != 0)
            return "the archive is damaged, or is several joined into one";
    return NULL;
}

const char *spate_archive_problem(const char *path)
{
    if (!spate_is_regular(path))
        return "it is not a regular file";
    if (spate_matches(".*gz", path) && !spate_file_starts_with(path, "\x1f\x8b", 2))
        return "it is not compressed with gzip; if a browser has undone that, rename it to .tar";
    SPATE_GDAL_TRAP(trap);
    g_autofree char *root = spate_archive_root(path);
    char **names = VSIReadDir(root);
    const bool is_empty = !names;
    CSLDestroy(names);
    if (is_empty)
        return "the archive is empty, damaged or cut short";
    if (spate_matches(".*\\.zip", path))
        return NULL;

    g_autofree char *plain =
        g_strconcat(spate_matches(".*gz", path) ? "/vsigzip/" : "", path, NULL);
    g_autoptr(VSILFILE) file = VSIFOpenL(plain, "rb");
    const char *problem = file ? tar_problem(file) : "the archive cannot be read";
    return problem || !*trap.failure ? problem : "the archive is damaged or cut short";
}
