/* Contexts, errors and memory.
 *
 * Start every parameter struct from its *_defaults() function. That records the struct's size as
 * the caller compiled it, which is how later versions can append fields. */
#ifndef SPATE_CORE_H
#define SPATE_CORE_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SPATE_API extern "C" __attribute__((visibility("default")))
#else
#define SPATE_API extern __attribute__((visibility("default")))
#endif

/* For a number that Spate should find for itself. */
#define SPATE_AUTO HUGE_VAL

/* Colours are 0xRRGGBB, or this. */
#define SPATE_NO_COLOR (-1)

typedef struct spate_size {
    int width, height;
} spate_size;

#define SPATE_MAX_NUMBERS 15

/* An option's list, such as {4, {1400, 1400, 960, 540}}. A count of 0 leaves it unset. */
typedef struct spate_numbers {
    int count;
    float at[SPATE_MAX_NUMBERS];
} spate_numbers;

typedef enum spate_status {
    SPATE_OK = 0,
    SPATE_ERROR_ARGUMENT,    /* the call broke a rule; nothing was done */
    SPATE_ERROR_LIMIT,       /* the input is larger than a documented limit */
    SPATE_ERROR_MEMORY,      /* host or device memory ran out */
    SPATE_ERROR_UNAVAILABLE, /* the backend does not work on this machine */
    SPATE_ERROR_DEVICE,      /* the GPU or its driver failed */
    SPATE_ERROR_READ,        /* a file is missing, damaged or not what it should be */
    SPATE_ERROR_WRITE,       /* a file cannot be written */
    SPATE_ERROR_CANCELLED,   /* the caller asked for it to stop */
    SPATE_ERROR_CONVERGENCE, /* an iterative solver did not reach its tolerance */
} spate_status;

/* Written only when a call fails. Every function accepts NULL in its place. */
typedef struct spate_error {
    spate_status status;
    char message[508];
} spate_error;

typedef enum spate_backend {
    SPATE_BACKEND_AUTO = 0, /* CUDA where it works, the CPU otherwise */
    SPATE_BACKEND_CPU,
    SPATE_BACKEND_CUDA, /* fails with the reason rather than fall back */
} spate_backend;

/* Which of a backend's equivalent kernels run. A value for the other backend means FASTEST. */
typedef enum spate_kernels {
    SPATE_KERNELS_FASTEST = 0,
    SPATE_KERNELS_PORTABLE, /* CPU: plain C only */
    SPATE_KERNELS_TEXTURE,  /* CUDA: read through a texture object wherever one can bind */
    SPATE_KERNELS_POINTER,  /* CUDA: read through plain pointers */
    SPATE_KERNELS_CUFFT,    /* CUDA: transform with cuFFT alone */
} spate_kernels;

typedef enum spate_memory {
    SPATE_MEMORY_HOST = 0,
    SPATE_MEMORY_DEVICE, /* a CUDA device pointer that the context's CUDA context can reach */
} spate_memory;

#define SPATE_MAX_QUEUE_DEPTH 16

typedef struct spate_context_params {
    uint32_t struct_size;
    /* Default: SPATE_BACKEND_AUTO. */
    spate_backend backend;
    /* The GPU to use when no cuda_context or cuda_stream names one. Default: -1, the first. */
    int cuda_device_id;
    /* The most CPU threads in one call. Default: 0, one for each core. */
    int threads;
    /* Default: 0, every call returns with its result complete. With 1 or more, a CUDA call
     * returns once it is queued, and its images must stay untouched until spate_context_wait().
     * The transfers and kernels of up to this many calls then overlap. */
    int queue_depth;
    /* Default: SPATE_KERNELS_FASTEST. */
    spate_kernels kernels;
    /* The caller's CUcontext, which must outlive ours. Default: NULL, the context of cuda_stream
     * or else the device's primary one, which the CUDA runtime also uses. */
    void *cuda_context;
    /* The caller's CUstream or cudaStream_t, on which all kernels are launched. Default: NULL, a
     * stream of our own that is ordered with the legacy default stream. */
    void *cuda_stream;
} spate_context_params;

static inline spate_context_params spate_context_defaults(void)
{
    const spate_context_params params = {
        sizeof(params), SPATE_BACKEND_AUTO, -1, 0, 0, SPATE_KERNELS_FASTEST, NULL, NULL,
    };
    return params;
}

/* A backend and its working memory. One thread may use it at a time; contexts share nothing. */
typedef struct spate_context spate_context;

/* "MAJOR.MINOR.PATCH" of the library in use. */
SPATE_API const char *spate_version(void);

/* Says whether a context could use this backend and device, without the cost of creating one. */
SPATE_API spate_status spate_backend_probe(spate_backend backend, int cuda_device_id,
                                           spate_error *error);

/* params may be NULL for the defaults. On failure *context is NULL. */
SPATE_API spate_status spate_context_create(spate_context **context,
                                            const spate_context_params *params, spate_error *error);

/* Waits for queued calls first. Accepts NULL. */
SPATE_API void spate_context_destroy(spate_context *context);

/* The backend that was chosen: never SPATE_BACKEND_AUTO. */
SPATE_API spate_backend spate_context_backend(const spate_context *context);

/* The hardware in words, for people to read. Valid as long as the context. */
SPATE_API const char *spate_context_describe(const spate_context *context);

/* Blocks until every call but the latest `pending` ones is complete. */
SPATE_API spate_status spate_context_wait(spate_context *context, int pending, spate_error *error);

/* Memory aligned to 64 bytes or more. A CUDA context pins host memory, which makes transfers
 * several times faster and lets them overlap. These two may be called from any thread at any
 * time; free everything before destroying the context. */
SPATE_API spate_status spate_alloc(spate_context *context, spate_memory memory, size_t size,
                                   void **data, spate_error *error);
SPATE_API void spate_free(spate_context *context, spate_memory memory, void *data);

/* Copies up to 2,000,000,000 bytes between any two memories, and returns with that complete. */
SPATE_API spate_status spate_copy(spate_context *context, void *to, spate_memory to_memory,
                                  const void *from, spate_memory from_memory, size_t size,
                                  spate_error *error);

#endif
