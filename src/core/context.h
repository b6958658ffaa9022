/* The inside of a context, and what a backend must provide. */
#ifndef SPATE_CORE_CONTEXT_H
#define SPATE_CORE_CONTEXT_H

#include <spate/history.h>

#include "core/kernels.h"
#include "core/plane.h"

#define SPATE_MAX_CALL_PLANES 32

struct spate_launch;

typedef struct spate_backend_ops {
    void (*close)(spate_context *context);
    spate_status (*alloc)(spate_context *context, spate_memory memory, size_t size, void **data,
                          spate_error *error);
    void (*free)(spate_context *context, spate_memory memory, void *data);

    /* Starts a call: points each plane at memory that kernels can reach, and queues uploads.
     * If it succeeds, end() must follow. */
    spate_status (*begin)(spate_context *context, spate_plane *planes, int count,
                          spate_error *error);
    /* Queues downloads unless the kernels' status is a failure, and returns the call's status. */
    spate_status (*end)(spate_context *context, spate_status status, spate_error *error);
    spate_status (*wait)(spate_context *context, int pending, spate_error *error);
    /* Gives the number of the latest call, and lets wait_for() pick it out from later ones. */
    spate_status (*mark)(spate_context *context, uint64_t *call, spate_error *error);
    spate_status (*wait_for)(spate_context *context, uint64_t call, spate_error *error);
    /* Until the host planes that queued calls read are free again. NULL on the CPU. */
    spate_status (*wait_for_uploads)(spate_context *context, spate_error *error);

    /* Between begin() and end(). fill() takes only memory that kernels can reach. */
    spate_status (*copy)(spate_context *context, const spate_plane *src, const spate_plane *dst,
                         spate_error *error);
    spate_status (*fill)(spate_context *context, const spate_plane *plane, int sample_bytes,
                         unsigned sample, spate_error *error);

    /* For core/program.h, between begin() and end(). NULL on the CPU. */
    spate_status (*load)(spate_context *context, const char *source, void **module,
                         spate_error *error);
    spate_status (*launch)(spate_context *context, void *module, const struct spate_launch *launch,
                           spate_error *error);
    void (*unload)(spate_context *context, void *module); /* at any time */
} spate_backend_ops;

typedef struct spate_buffer {
    void *data;
    size_t size;
} spate_buffer;

struct spate_history {
    spate_context *context;
    spate_buffer state;
    uint64_t signature; /* of what the state describes, or 0 for nothing */
};

typedef struct spate_loaded_table {
    const char *symbol;
    const void *table;
} spate_loaded_table;

struct spate_context {
    spate_context_params params; /* with backend, threads and cuda_stream resolved */
    char description[128];
    spate_backend_ops backend;
    spate_loaded_table loaded[64];
    bool has_avx2;         /* and may use it, with FMA */
    bool has_slow_doubles; /* as most GPUs do */
    spate_memory kernel_memory;
    spate_buffer between;            /* what a call passes from one table function to the next */
    spate_buffer scratch;            /* what one table function needs while it runs */
    spate_buffer spare_rows;         /* what each CPU thread needs for its band */
    spate_history no_past;           /* stands in when a call has no history */
    struct spate_programs *programs; /* NULL until the first is built */
    spate_context *of_threads;       /* see spate_cpu_thread_contexts() */
    struct spate_cuda *cuda;
};

/* Makes the buffer at least this large, in the kernels' memory. Growing loses its contents. */
SPATE_EXTERN spate_status spate_buffer_reserve(spate_context *context, spate_buffer *buffer,
                                               size_t size, spate_error *error);
SPATE_EXTERN void spate_buffer_release(spate_context *context, spate_buffer *buffer);

/* Reserves room for several arrays at once. */
SPATE_EXTERN spate_status spate_buffer_divide(spate_context *context, spate_buffer *buffer,
                                              int count, const size_t *sizes, void **parts,
                                              spate_error *error);

/* Gives `size` bytes of state from the history, which may be NULL. They are left from the last
 * frame, and *has_past is true, only if that had the same signature. */
SPATE_EXTERN spate_status spate_history_state(spate_context *context, spate_history *history,
                                              uint64_t signature, size_t size, void **state,
                                              bool *has_past, spate_error *error);

#endif
