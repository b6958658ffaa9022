/* The inside of a spate_kernel. */
#ifndef SPATE_OPS_KERNEL_KERNEL_H
#define SPATE_OPS_KERNEL_KERNEL_H

#include "ops/kernel/native.h"
#include "ops/kernel/options.h"
#include "ops/translator/source.h"

struct spate_kernel {
    char *path, *text, *cuda;
    uint64_t cuda_key;
    spate_native native;
    spate_op op;
    spate_report_field fields[C_MAX_PARAMETERS + 1];
    c_source source;
};

/* The values of kernel()'s parameters, and the sides of its arrays by their slots. */
typedef struct spate_kernel_arguments {
    double values[C_MAX_PARAMETERS];
    int sides[SPATE_LOOP_ARRAYS][C_MAX_RANK];
} spate_kernel_arguments;

spate_status spate_kernel_evaluate(const spate_kernel *kernel, const char *values, spate_size src,
                                   spate_kernel_arguments *arguments, spate_error *error);

/* 0 if no array has its type. */
spate_type spate_kernel_type_of(const c_parameter *array);

/* 1, 3 or 4, for in and out. */
static inline int spate_kernel_channels(const c_parameter *array)
{
    return array->symbol->rank == 2 ? 1 : *array->symbol->sides[2].first->text - '0';
}

/* In pixels. */
static inline spate_size spate_kernel_input_size(const spate_kernel_params *params,
                                                 const spate_view *in)
{
    const int channels =
        params->is_interleaved ? spate_kernel_channels(params->kernel->source.in) : 1;
    return (spate_size){in->width / channels, in->height};
}

/* Fills in the descriptor and its fields. */
void spate_kernel_describe(spate_kernel *kernel);

/* The descriptor's run(). */
spate_status spate_kernel_call(const spate_call *call, spate_error *error);

/* Runs kernel() with a launch for each marked loop. Its `partials` are in the kernels' memory. */
spate_status spate_kernel_launch(const spate_call *call, const spate_host *host, spate_loop loop,
                                 spate_error *error);

enum {
    /* The most blocks of a loop with reductions, which fill the largest GPU about once. */
    SPATE_KERNEL_REDUCING_BLOCKS = 1024,
};

#endif
