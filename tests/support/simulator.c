#include "support/simulator.h"

#include <dlfcn.h>
#include <regex.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/nvrtc.h"
#include "core/program.h"

static int builds, launches;

static void write_source(const char *path, const char *source)
{
    FILE *file = fopen(path, "w");
    cr_assert(file);
    fputs(source, file);
    regex_t kernel;
    regmatch_t match[3];
    regcomp(&kernel,
            "__global__ void (__launch_bounds__\\([^)]*\\))?[[:space:]]*([[:alnum:]_]+)\\(",
            REG_EXTENDED);
    for (; regexec(&kernel, source, 3, match, 0) == 0; source += match[0].rm_eo)
        fprintf(file, "\nSIMULATE(%.*s)\n", match[2].rm_eo - match[2].rm_so,
                source + match[2].rm_so);
    regfree(&kernel);
    fclose(file);
}

static void compile(const char *source, const char *library)
{
    /* A GPU faults on a misaligned access. */
    const char *const words[] = {
        "g++",
        "-std=c++17",
        "-w",
        "-O1",
        "-ffp-contract=off",
        "-fno-strict-aliasing",
        "-shared",
        "-fPIC",
        SANITIZED ? "-fsanitize=address,alignment,bounds" : "-fsanitize=alignment,bounds",
        "-fsanitize-undefined-trap-on-error",
        "-iquote",
        (SPATE_ROOT "/src"),
        "-I",
        (SPATE_ROOT "/include"),
        "-include",
        (SPATE_ROOT "/tests/support/simulated_device.cuh"),
        source,
        "-o",
        library,
        NULL,
    };
    pid_t child = 0;
    int status = 0;
    cr_assert_eq(posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ), 0);
    cr_assert(waitpid(child, &status, 0) == child && status == 0, "g++ cannot compile %s", source);
}

static spate_status load(spate_context *context, const char *source, void **module,
                         spate_error *error)
{
    spate_code cubin;
    spate_error reason;
    const spate_status status = spate_nvrtc_compile(source, 90, &cubin, &reason);
    free(cubin.data);
    if (status != SPATE_OK && status != SPATE_ERROR_UNAVAILABLE)
        return SPATE_FAIL(error, status, "%s", reason.message);

    char folder[] = "/tmp/spate-XXXXXX", text[64], library[64];
    cr_assert(mkdtemp(folder));
    snprintf(text, sizeof(text), "%s/kernel.cc", folder);
    snprintf(library, sizeof(library), "%s/kernel.so", folder);
    write_source(text, source);
    compile(text, library);
    *module = dlopen(library, RTLD_NOW);
    cr_assert(*module, "%s", dlerror());
    unlink(text), unlink(library), rmdir(folder);
    builds++;
    return SPATE_OK;
}

static spate_status launch(spate_context *context, void *module, const spate_launch *shape,
                           spate_error *error)
{
    char name[128];
    snprintf(name, sizeof(name), "simulate_%s", shape->kernel);
    void (*simulate)(const int *grid, const int *block, const void *argument) = dlsym(module, name);
    cr_assert(simulate, "there is no kernel called %s", shape->kernel);
    cr_assert(shape->grid[0] > 0 && shape->grid[1] <= 65535 && shape->grid[2] <= 65535);
    simulate(shape->grid, shape->block, shape->argument);
    launches++;
    return SPATE_OK;
}

static void unload(spate_context *context, void *module)
{
    dlclose(module);
}

spate_context *open_with_programs(void)
{
#ifdef SPATE_EMULATED
    cr_skip_test("this machine's compilers make code for another");
#endif
    spate_context *context = open_context(test_params());
    if (!spate_has_programs(context)) {
        context->backend.load = load;
        context->backend.launch = launch;
        context->backend.unload = unload;
    }
    return context;
}

int simulated_builds(void)
{
    return builds;
}

int simulated_launches(void)
{
    return launches;
}
