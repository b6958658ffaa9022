/* The public functions. */
#include "ops/kernel/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/program.h"
#include "ops/run.h"

/* Reads a byte more than the limit, for the parser to refuse. */
static spate_status read_text(spate_kernel *self, size_t *size, spate_error *error)
{
    struct stat status;
    const int file = open(self->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s: %s", self->path, strerror(errno));
    const bool is_regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    const ssize_t count = is_regular ? read(file, self->text, C_MAX_TEXT + 1) : -1;
    const int reason = errno;
    close(file);
    if (count < 0)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s: %s", self->path,
                          is_regular ? strerror(reason) : "it is not a regular file");
    *size = (size_t)count;
    return SPATE_OK;
}

static spate_status build(spate_kernel *self, const char *path, spate_error *error)
{
    size_t size = 0;
    if (!self || !(self->path = strdup(path)) || !(self->text = calloc(C_MAX_TEXT + 2, 1)))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %s", path);
    SPATE_TRY(read_text(self, &size, error));
    SPATE_TRY(c_parse(&self->source, self->path, self->text, size, error));
    SPATE_TRY(spate_native_open(&self->native, &self->source, error));
    if (!(self->cuda = c_write_cuda(&self->source)))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %s", path);
    self->cuda_key = spate_hash(spate_hash(0, "kernel", 6), self->cuda, strlen(self->cuda));
    spate_kernel_describe(self);
    return SPATE_OK;
}

spate_status spate_kernel_open(spate_kernel **kernel, const char *path, spate_error *error)
{
    SPATE_REQUIRE(kernel, error, "kernel is NULL");
    *kernel = NULL;
    SPATE_REQUIRE(path && *path, error, "source is not set, and must name a C file");
    spate_kernel *self = calloc(1, sizeof(*self));
    const spate_status status = build(self, path, error);
    if (status == SPATE_OK)
        *kernel = self;
    else
        spate_kernel_close(self);
    return status;
}

void spate_kernel_close(spate_kernel *kernel)
{
    if (!kernel)
        return;
    spate_native_close(&kernel->native);
    free(kernel->cuda);
    free(kernel->text);
    free(kernel->path);
    free(kernel);
}

const char *spate_kernel_cuda(const spate_kernel *kernel)
{
    return kernel->cuda;
}

spate_status spate_kernel_output_size(const spate_kernel *kernel, spate_size src,
                                      const char *values, spate_size *dst, spate_error *error)
{
    SPATE_REQUIRE(kernel && dst, error, "kernel or dst is NULL");
    SPATE_TRY(spate_check_size(src.width, src.height, "src", error));
    spate_kernel_arguments arguments;
    SPATE_TRY(spate_kernel_evaluate(kernel, values, src, &arguments, error));
    const int *sides = arguments.sides[kernel->source.out->slot];
    *dst = (spate_size){sides[1], sides[0]};
    return SPATE_OK;
}

static spate_status run(const spate_kernel *kernel, spate_call call, const char *values,
                        spate_kernel_results *results, spate_error *error)
{
    SPATE_REQUIRE(kernel, error, "kernel is NULL");
    SPATE_REQUIRE(call.in[0].kind != SPATE_NOTHING, error, "src is NULL");
    spate_kernel_params params = {sizeof(params), .source = kernel->path, kernel, results};
    SPATE_REQUIRE(!values || strlen(values) < sizeof(params.values), error,
                  "values is longer than the limit of %zu characters", sizeof(params.values) - 1);
    if (values)
        memcpy(params.values, values, strlen(values) + 1);
    call.params = &params;
    return spate_op_run(&kernel->op, &call, error);
}

spate_status spate_kernel_run(spate_context *context, const spate_kernel *kernel,
                              const spate_image *src, const spate_image *dst, double time,
                              const char *values, spate_kernel_results *results, spate_error *error)
{
    const spate_call call = {context, .in = {spate_view_of_image(src)},
                             .out = spate_view_of_image(dst), .time = time};
    return run(kernel, call, values, results, error);
}

spate_status spate_kernel_run_array(spate_context *context, const spate_kernel *kernel,
                                    const spate_array *src, const spate_array *dst, double time,
                                    const char *values, spate_kernel_results *results,
                                    spate_error *error)
{
    const spate_call call = {context, .in = {spate_view_of_array(src, SPATE_ARRAY)},
                             .out = spate_view_of_array(dst, SPATE_ARRAY), .time = time};
    return run(kernel, call, values, results, error);
}
