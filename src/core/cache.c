#include "core/cache.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/program.h"

enum {
    /* A key chooses one of these files and replaces what it held, so the folder stays small. */
    SLOTS = 4096,
    MAX_ENTRY = 64 << 20,
};

typedef struct entry_header {
    char magic[8]; /* ends with the format's version */
    uint64_t key, checksum;
} entry_header;

static entry_header header_of(uint64_t key, const spate_code *code)
{
    return (entry_header){"SPATEC1", key, spate_hash(key, code->data, code->size)};
}

static bool is_private(int file, struct stat *status)
{
    return fstat(file, status) == 0 && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* Returns -1 if there is none that can be trusted. */
static int open_folder(void)
{
    const char *base = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    const bool is_set = base && base[0] == '/';
    char path[PATH_MAX];
    if (!is_set && !(home && home[0] == '/'))
        return -1;
    const int length =
        snprintf(path, sizeof(path), is_set ? "%s" : "%s/.cache", is_set ? base : home);
    if ((size_t)length + sizeof("/spate") > sizeof(path))
        return -1;
    mkdir(path, S_IRWXU);
    memcpy(path + length, "/spate", sizeof("/spate"));
    mkdir(path, S_IRWXU);

    struct stat status;
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || is_private(folder, &status))
        return folder;
    close(folder);
    return -1;
}

static bool read_entry(int file, uint64_t key, spate_code *code)
{
    struct stat status;
    entry_header found;
    if (!is_private(file, &status) || status.st_size <= (off_t)sizeof(found) ||
        status.st_size > MAX_ENTRY)
        return false;
    code->size = (size_t)status.st_size - sizeof(found);
    code->data = malloc(code->size);
    const struct iovec parts[] = {{&found, sizeof(found)}, {code->data, code->size}};
    if (!code->data || readv(file, parts, 2) != status.st_size)
        return false;
    const entry_header wanted = header_of(key, code);
    return memcmp(&found, &wanted, sizeof(found)) == 0;
}

bool spate_cache_read(uint64_t key, spate_code *code)
{
    *code = (spate_code){0};
    const int folder = open_folder();
    if (folder < 0)
        return false;
    char name[8];
    snprintf(name, sizeof(name), "%03x", (unsigned)(key % SLOTS));
    const int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(folder);
    if (file < 0)
        return false;
    const bool is_good = read_entry(file, key, code);
    close(file);
    if (!is_good) {
        free(code->data);
        *code = (spate_code){0};
    }
    return is_good;
}

void spate_cache_write(uint64_t key, const spate_code *code)
{
    const int folder = open_folder();
    if (folder < 0)
        return;
    char name[8], partial[32];
    snprintf(name, sizeof(name), "%03x", (unsigned)(key % SLOTS));
    snprintf(partial, sizeof(partial), "%s.%d", name, (int)gettid());
    const int file =
        openat(folder, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        entry_header header = header_of(key, code);
        const struct iovec parts[] = {{&header, sizeof(header)}, {code->data, code->size}};
        const bool is_whole = writev(file, parts, 2) == (ssize_t)(sizeof(header) + code->size);
        if (close(file) != 0 || !is_whole || renameat(folder, partial, folder, name) != 0)
            unlinkat(folder, partial, 0);
    }
    close(folder);
}
