#include <stdio.h>

#include "cli/operation/operation.h"
#include "ops/kernel/options.h"

typedef struct request {
    int print_cuda;
    spate_kernel *kernel;
} request;

static void set_defaults(void *params)
{
    *(request *)params = (request){0};
}

static const spate_option own_options[] = {
    {"print-cuda", "Print the source's translation, with no IN or OUT",
     SPATE_SWITCH(request, print_cuda)},
    {0},
};

static const spate_schema schema = {"request", sizeof(request), set_defaults, own_options};

static const spate_op *open_source(void *given, void *data, GError **error)
{
    spate_kernel_params *params = given;
    request *self = data;
    spate_error reason;
    if (!SUCCEEDS(spate_kernel_open(&self->kernel, params->source, &reason), error))
        return NULL;
    params->kernel = self->kernel;
    return spate_private_kernel_op(self->kernel);
}

static int print_cuda(command subcommand, int argc, char **argv, request *self)
{
    spate_kernel_params params;
    g_auto(flags) options = {0};
    spate_error reason;
    subcommand.operands = "", subcommand.takes_many = FALSE;
    if (!flags_parse(&options, &subcommand, argc, argv,
                     (flag_set[]){{subcommand.op->schema, &params}, {&schema, self}, {0}}))
        return EXIT_USAGE;
    if (spate_kernel_open(&self->kernel, params.source, &reason) != SPATE_OK)
        return usage_error(&subcommand, "%s", reason.message);
    fputs(spate_kernel_cuda(self->kernel), stdout);
    return EXIT_DONE;
}

static int run(const command *subcommand, int argc, char **argv)
{
    request self = {0};
    const int status =
        g_strv_contains((const char *const *)argv, "--print-cuda")
            ? print_cuda(*subcommand, argc, argv, &self)
            : operation_run(subcommand, argc, argv, (flag_set){&schema, &self}, open_source);
    spate_kernel_close(self.kernel);
    return status;
}

command kernel_command(void)
{
    command self = operation_command(spate_private_kernel_op(NULL));
    self.run = run;
    return self;
}
