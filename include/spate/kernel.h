/* A user's plain C over a picture or an array, with its marked loops on the GPU. docs/kernel.md
 * describes the file. It runs as native code, with all the rights of the process. */
#ifndef SPATE_KERNEL_H
#define SPATE_KERNEL_H

#include <spate/array.h>

#define SPATE_KERNEL_MAX_RESULTS 32

/* A compiled file. It does not change, so any number of threads and contexts may use it at once. */
typedef struct spate_kernel spate_kernel;

/* What kernel() left in its pointer parameters, in their order. The names are the kernel's. */
typedef struct spate_kernel_results {
    int count;
    struct {
        const char *name;
        double value;
    } at[SPATE_KERNEL_MAX_RESULTS];
} spate_kernel_results;

/* Reads the file, translates it and has cc compile it. A context compiles the CUDA when it first
 * runs it. On failure *kernel is NULL, and the message gives the file's own line. */
SPATE_API spate_status spate_kernel_open(spate_kernel **kernel, const char *path,
                                         spate_error *error);

/* Accepts NULL. Queued calls need not be complete. */
SPATE_API void spate_kernel_close(spate_kernel *kernel);

/* The translation. Valid as long as the kernel. */
SPATE_API const char *spate_kernel_cuda(const spate_kernel *kernel);

/* In the next three, `values` is a list such as "gain=1.5;radius=2", or NULL for the file's own. */

/* The size that dst must have. */
SPATE_API spate_status spate_kernel_output_size(const spate_kernel *kernel, spate_size src,
                                                const char *values, spate_size *dst,
                                                spate_error *error);

/* The images have any formats, and dst has memory of its own. `time` is in seconds. results may be
 * NULL; they are complete on return, even if the call is only queued. */
SPATE_API spate_status spate_kernel_run(spate_context *context, const spate_kernel *kernel,
                                        const spate_image *src, const spate_image *dst, double time,
                                        const char *values, spate_kernel_results *results,
                                        spate_error *error);

/* dst has the type of kernel()'s out. */
SPATE_API spate_status spate_kernel_run_array(spate_context *context, const spate_kernel *kernel,
                                              const spate_array *src, const spate_array *dst,
                                              double time, const char *values,
                                              spate_kernel_results *results, spate_error *error);

#endif
