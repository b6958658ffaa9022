#include "core/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/cache.h"
#include "support/simulator.h"

static char base[] = "/tmp/spate-XXXXXX", folder[64], entry[80];
static const uint64_t key = 0x1234abc;

static void open_cache(void)
{
    cr_assert(mkdtemp(base));
    setenv("XDG_CACHE_HOME", base, 1);
    snprintf(folder, sizeof(folder), "%s/spate", base);
    snprintf(entry, sizeof(entry), "%s/abc", folder);
}

static void remove_cache(void)
{
    unlink(entry), rmdir(folder);
    cr_assert_eq(rmdir(base), 0, "the cache has stray files");
}

TestSuite(cache, .init = open_cache, .fini = remove_cache);

static void write_text(const char *text)
{
    spate_cache_write(key, &(spate_code){(void *)text, strlen(text) + 1});
}

static bool holds(uint64_t wanted, const char *text)
{
    spate_code code;
    const bool is_found = spate_cache_read(wanted, &code);
    cr_assert(!is_found || strcmp(code.data, text) == 0);
    free(code.data);
    return is_found;
}

Test(cache, is_private_and_goes_by_the_whole_key)
{
    cr_assert_not(holds(key, ""));
    write_text("code");
    cr_assert(holds(key, "code"));
    cr_assert_not(holds(key + (1ul << 40), ""));
    struct stat status;
    cr_assert(stat(folder, &status) == 0 && (status.st_mode & 0777) == 0700);
    cr_assert(stat(entry, &status) == 0 && (status.st_mode & 0777) == 0600);
}

Test(cache, takes_no_damaged_entry)
{
    write_text("code");
    struct stat status;
    cr_assert_eq(stat(entry, &status), 0);
    for (off_t place = 0; place < status.st_size; place++) {
        const int file = open(entry, O_RDWR);
        char byte = 0;
        cr_assert_eq(pread(file, &byte, 1, place), 1);
        byte ^= 4;
        cr_assert_eq(pwrite(file, &byte, 1, place), 1);
        close(file);
        cr_assert_not(holds(key, ""));
        write_text("code");
        cr_assert_eq(truncate(entry, place), 0);
        cr_assert_not(holds(key, ""));
        write_text("code");
        cr_assert(holds(key, "code"));
    }
}

Test(cache, takes_nothing_that_others_could_have_written)
{
    write_text("code");
    chmod(entry, 0666);
    cr_assert_not(holds(key, ""));
    write_text("code");
    chmod(folder, 0777);
    cr_assert_not(holds(key, ""));
    chmod(folder, 0700);
    cr_assert(holds(key, "code"));
    if (chown(entry, geteuid() + 1, (gid_t)-1) == 0)
        cr_assert_not(holds(key, ""));
}

Test(cache, is_whole_while_other_processes_write)
{
    static char text[1 << 16];
    memset(text, 'x', sizeof(text) - 1);
    write_text(text);
    for (int child = 0; child < 2; child++)
        if (fork() == 0) {
            for (int i = 0; i < 100; i++)
                write_text(text);
            _exit(0);
        }
    for (int i = 0; i < 300; i++)
        cr_assert(holds(key, text));
    while (wait(NULL) > 0)
        ;
}

static const char reverser[] = "#include \"core/kernel.cuh\"\n"
                               "struct Row { int *at; };\n"
                               "extern \"C\" __global__ void reverse(Row row)\n"
                               "{\n"
                               "    __shared__ int copy[64];\n"
                               "    int *mine = row.at + 64 * blockIdx.x + threadIdx.x;\n"
                               "    begin_kernel();\n"
                               "    copy[threadIdx.x] = *mine;\n"
                               "    __syncthreads();\n"
                               "    *mine = copy[63 - threadIdx.x];\n"
                               "}\n";

Test(program, is_built_once_and_runs)
{
    spate_context *context = open_with_programs();
    int row[128];
    for (int i = 0; i < 128; i++)
        row[i] = i;
    spate_plane plane = spate_bytes_written(row, sizeof(row), SPATE_MEMORY_HOST);
    plane.access = SPATE_READ_WRITE;
    spate_program *program = NULL;
    cr_assert_null(spate_program_find(context, key));
    assert_ok(context->backend.begin(context, &plane, 1, &error));
    assert_ok(spate_program_build(context, key, reverser, &program, &error));
    cr_assert(program->module && spate_program_find(context, key) == program);
    const spate_launch launch = {"reverse", {2}, {64}, &plane.data};
    assert_ok(spate_program_launch(context, program, &launch, &error));
    assert_ok(context->backend.end(context, SPATE_OK, &error));
    assert_ok(spate_context_wait(context, 0, &error));
    for (int i = 0; i < 128; i++)
        cr_assert_eq(row[i], i ^ 63);
    spate_context_destroy(context);
}
