#include "ops/kernel/native.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/cache.h"
#include "core/cpu.h"
#include "core/program.h"

/* Products are not fused, as on the GPU. The warnings are of what C++ refuses, and of more
 * local memory than a GPU's thread may have, which could overflow a stack here. */
#define COMMAND                                                                         \
    "cc", "-std=gnu11", "-O3", "-fopenmp", "-ffp-contract=off", "-fno-math-errno",      \
        "-fno-trapping-math", "-fvisibility=hidden", "-fPIC", "-shared", "-pipe", "-s", \
        "-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types",  \
        "-Werror=int-conversion", "-Werror=pointer-sign", "-Werror=return-type",        \
        "-Werror=discarded-qualifiers", "-Werror=discarded-array-qualifiers",           \
        "-Werror=frame-larger-than=524288"

/* A folder that only this user can enter, for cc's files. */
typedef struct workspace {
    char folder[PATH_MAX - 16], source[PATH_MAX], library[PATH_MAX], log[PATH_MAX];
} workspace;

static bool write_all(int file, const void *data, size_t size)
{
    return file >= 0 && write(file, data, size) == (ssize_t)size;
}

/* A zero follows the contents. */
static bool read_whole(const char *path, spate_code *contents)
{
    struct stat status;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    contents->size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    contents->data = calloc(contents->size + 1, 1);
    const bool is_read =
        contents->data && read(file, contents->data, contents->size) == (ssize_t)contents->size;
    close(file);
    return is_read;
}

/* Ours, but for messages in plain English. */
static char **new_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = calloc(count + 2, sizeof(*copy)), **next = copy;
    if (!copy)
        return NULL;
    *next++ = "LC_ALL=C";
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "LC_ALL=", 7) != 0)
            *next++ = environ[i];
    return copy;
}

static spate_status run_compiler(const workspace *files, bool *has_worked, spate_error *error)
{
    const char *const words[] = {
        COMMAND, files->source, "-o", files->library, "-lm", spate_cpu_has_avx2() ? "-mavx2" : NULL,
        "-mfma", NULL};
    char **environment = new_environment();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, files->log, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    const int failure = environment ? posix_spawnp(&child, words[0], &actions, NULL,
                                                   (char *const *)words, environment)
                                    : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    if (failure)
        return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE,
                          "a C file needs the system's compiler, and cc cannot be run: %s",
                          strerror(failure));
    /* An application that ignores SIGCHLD leaves no status, and then the library must tell. */
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        ;
    *has_worked = status == 0;
    return SPATE_OK;
}

static spate_status compile_in(const workspace *files, const c_source *source, const char *text,
                               spate_code *code, spate_error *error)
{
    const int file = open(files->source, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const bool is_written = write_all(file, text, strlen(text));
    if (file < 0 || close(file) != 0 || !is_written)
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot write %s", files->source);
    bool has_worked = false;
    SPATE_TRY(run_compiler(files, &has_worked, error));
    if (has_worked && read_whole(files->library, code))
        return SPATE_OK;
    spate_code log = {0};
    const spate_status status =
        c_explain(source, read_whole(files->log, &log) ? log.data : "cc gave no reason", error);
    free(log.data);
    return status;
}

static spate_status compile(const c_source *source, const char *text, spate_code *code,
                            spate_error *error)
{
    const char *base = secure_getenv("TMPDIR");
    base = base && base[0] == '/' ? base : "/tmp";
    workspace files;
    snprintf(files.folder, sizeof(files.folder), "%s/spate-XXXXXX", base);
    if (!mkdtemp(files.folder))
        return SPATE_FAIL(error, SPATE_ERROR_WRITE, "cannot make a folder for cc in %s: %s", base,
                          strerror(errno));
    snprintf(files.source, sizeof(files.source), "%s/kernel.c", files.folder);
    snprintf(files.library, sizeof(files.library), "%s/library", files.folder);
    snprintf(files.log, sizeof(files.log), "%s/log", files.folder);
    const spate_status status = compile_in(&files, source, text, code, error);
    unlink(files.source), unlink(files.library), unlink(files.log), rmdir(files.folder);
    return status;
}

/* Machines of different kinds may share a home folder. */
static uint64_t key_of(const char *text)
{
    static const char *const words[] = {SPATE_VERSION, COMMAND};
    struct utsname system = {0};
    uname(&system);
    uint64_t key = spate_hash(spate_cpu_has_avx2(), system.machine, strlen(system.machine));
    for (size_t i = 0; i < SPATE_COUNT(words); i++)
        key = spate_hash(key, words[i], strlen(words[i]));
    return spate_hash(key, text, strlen(text));
}

/* Its threads outlive the library that started them. */
static void keep_openmp(void *library)
{
    Dl_info found;
    void *runtime = dladdr(dlsym(library, "omp_get_max_threads"), &found)
                        ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)
                        : NULL;
    if (runtime)
        dlclose(runtime);
}

/* From memory, so that what runs is what was checked. The loader knows a library by its path, so
 * the file stays open, and no other gets its number. */
static spate_status load(spate_native *self, const spate_code *code, spate_error *error)
{
    char path[32];
    self->file = memfd_create("spate-kernel", MFD_CLOEXEC);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", self->file);
    const bool is_written = write_all(self->file, code->data, code->size);
    if (is_written && (self->library = dlopen(path, RTLD_NOW))) {
        keep_openmp(self->library);
        *(void **)&self->entry = dlsym(self->library, "spate_entry");
        return SPATE_OK;
    }
    spate_error_set(error, SPATE_ERROR_UNAVAILABLE, "cannot load the compiled C: %s",
                    is_written ? dlerror() : strerror(errno));
    if (self->file >= 0)
        close(self->file);
    return SPATE_ERROR_UNAVAILABLE;
}

spate_status spate_native_open(spate_native *self, const c_source *source, spate_error *error)
{
    char *text = c_write_host(source);
    if (!text)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %s", source->file.name);
    const uint64_t key = key_of(text);
    spate_code code;
    spate_status status = SPATE_OK;
    if (!spate_cache_read(key, &code) || load(self, &code, NULL) != SPATE_OK) {
        free(code.data);
        code = (spate_code){0};
        status = compile(source, text, &code, error);
        if (status == SPATE_OK && (status = load(self, &code, error)) == SPATE_OK)
            spate_cache_write(key, &code);
    }
    free(code.data);
    free(text);
    return status;
}

void spate_native_close(spate_native *self)
{
    if (!self->library)
        return;
    dlclose(self->library);
    close(self->file);
}
