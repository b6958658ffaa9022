#include "core/nvrtc.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/program.h"

/* The build makes core/embedded.h, with a HEADER(symbol, name, path) for each header that generated
 * source may include. */
#define HEADER(symbol, name, path)                                                            \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden")));
#include "core/embedded.h"
#undef HEADER

#define FREESTANDING "#include \"core/freestanding.h\""

static const char *const header_names[] = {
    "float.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "string.h",
#define HEADER(symbol, name, path) name,
#include "core/embedded.h"
#undef HEADER
};

static const char *const header_texts[] = {
    FREESTANDING, FREESTANDING, FREESTANDING, FREESTANDING, FREESTANDING, FREESTANDING,
#define HEADER(symbol, name, path) symbol,
#include "core/embedded.h"
};

enum {
    NVRTC_ERROR_COMPILATION = 6,
};

/* Of <nvrtc.h>, so that this builds without the toolkit. Each result is 0 for success. */
typedef struct nvrtc {
    int (*CreateProgram)(void **program, const char *source, const char *name, int headers,
                         const char *const *texts, const char *const *names);
    int (*CompileProgram)(void *program, int count, const char *const *options);
    int (*GetProgramLogSize)(void *program, size_t *size);
    int (*GetProgramLog)(void *program, char *log);
    int (*GetCUBINSize)(void *program, size_t *size);
    int (*GetCUBIN)(void *program, char *cubin);
    int (*DestroyProgram)(void **program);
    const char *(*GetErrorString)(int result);
} nvrtc;

static bool load(nvrtc *api)
{
    void *library = dlopen(SPATE_NVRTC, RTLD_LAZY);
#define FIND(name) (*(void **)&api->name = dlsym(library, "nvrtc" #name))
    return library && FIND(CreateProgram) && FIND(CompileProgram) && FIND(GetProgramLogSize) &&
           FIND(GetProgramLog) && FIND(GetCUBINSize) && FIND(GetCUBIN) && FIND(DestroyProgram) &&
           FIND(GetErrorString);
}

static spate_status compile(const nvrtc *api, void *program, int architecture, spate_code *cubin,
                            spate_error *error)
{
    char target[32];
    snprintf(target, sizeof(target), "-arch=sm_%d", architecture);
    const char *const options[] = {target,         "-std=c++17",         "-default-device",
                                   "--fmad=false", "--disable-warnings", "--no-source-include"};
    const int result = api->CompileProgram(program, SPATE_COUNT(options), options);
    if (result && result != NVRTC_ERROR_COMPILATION)
        return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "NVRTC cannot compile for sm_%d: %s",
                          architecture, api->GetErrorString(result));

    (result ? api->GetProgramLogSize : api->GetCUBINSize)(program, &cubin->size);
    cubin->data = calloc(cubin->size + 1, 1);
    if (!cubin->data)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a compiled kernel");
    (result ? api->GetProgramLog : api->GetCUBIN)(program, cubin->data);
    SPATE_REQUIRE(!result, error, "%s", (const char *)cubin->data);
    return SPATE_OK;
}

static uint64_t key_of(const char *source, int architecture)
{
    static const char compiler[] = SPATE_VERSION " " SPATE_NVRTC;
    uint64_t key = spate_hash((uint64_t)architecture, compiler, sizeof(compiler));
    for (size_t i = 0; i < SPATE_COUNT(header_texts); i++)
        key = spate_hash(key, header_texts[i], strlen(header_texts[i]));
    return spate_hash(key, source, strlen(source));
}

spate_status spate_nvrtc_compile(const char *source, int architecture, spate_code *cubin,
                                 spate_error *error)
{
    const uint64_t key = key_of(source, architecture);
    if (spate_cache_read(key, cubin))
        return SPATE_OK;

    nvrtc api;
    void *program = NULL;
    if (!load(&api))
        return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "there is no NVRTC: %s", dlerror());
    if (api.CreateProgram(&program, source, "kernel.cu", SPATE_COUNT(header_names), header_texts,
                          header_names))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for NVRTC");
    const spate_status status = compile(&api, program, architecture, cubin, error);
    api.DestroyProgram(&program);
    if (status == SPATE_OK) {
        spate_cache_write(key, cubin);
    } else {
        free(cubin->data);
        *cubin = (spate_code){0};
    }
    return status;
}
