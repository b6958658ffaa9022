/* libFuzzer's entry points. SPATE_FUZZ_TARGET names the parser. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool (*target)(fuzz_input input);
static unsigned long taken;

const char *fuzz_file(const char *name, fuzz_input input)
{
    /* Truncating to nothing would make ext4 write each input to the disk. */
    const int file = open(name, O_WRONLY | O_CREAT, 0600);
    if (write(file, input.data, input.size) != (ssize_t)input.size ||
        ftruncate(file, (off_t)input.size) != 0 || close(file) != 0)
        g_error("cannot write %s", name);
    return name;
}

spate_context *fuzz_context(void)
{
    static spate_context *context;
    spate_context_params params = spate_context_defaults();
    params.backend = SPATE_BACKEND_CPU;
    params.threads = 1;
    if (!context)
        g_assert_true(FUZZ_CALL(spate_context_create, &context, &params));
    return context;
}

bool fuzz_worked(spate_status status, const spate_error *error)
{
    g_assert_true(status == SPATE_OK || *error->message);
    return status == SPATE_OK;
}

static void print_taken(void)
{
    fprintf(stderr, "stat::taken: %lu\n", taken);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
#define CHOOSE(name)                                          \
    if (g_strcmp0(g_getenv("SPATE_FUZZ_TARGET"), #name) == 0) \
        target = fuzz_##name;
    FUZZ_TARGETS(CHOOSE)
    g_assert_nonnull(target);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return atexit(print_taken);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *copy = g_malloc0(size + 1);
    memcpy(copy, data, size);
    taken += target((fuzz_input){copy, size});
    return 0;
}
