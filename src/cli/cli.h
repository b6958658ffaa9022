/* What every part of the command shares. */
#ifndef SPATE_CLI_CLI_H
#define SPATE_CLI_CLI_H

#include <spate/spate.h>

#include "cli/batch/process_group.h"
#include "cli/stop.h"
#include "core/op.h"
#include "io/modules.h"

enum {
    EXIT_DONE = 0,
    EXIT_INPUT_FAILED = 1,
    EXIT_USAGE = 2,
};

typedef struct command command;

/* argv[0] is the subcommand's name. Returns the exit status. */
typedef int command_fn(const command *self, int argc, char **argv);

struct command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *formats; /* the help of --format, if it is not for pictures and videos */
    const char *examples;
    command_fn *run;
    gboolean takes_many;        /* its last operand but one may be repeated */
    const spate_op *op;         /* that it is made from, or NULL */
    const process_group *group; /* set when it runs; NULL for a process on its own */
};

extern const command blend_command, composite_command, ftm_command, heat_command, info_command,
    j2k_command, knn_command, mandelbrot_command, ndvi_command, newmark_command, run_command,
    solve_command, spectrum_command, spmv_command, tensor_command;

command kernel_command(void);

/* Opens any standard stream that is closed, so that no file gets its number. Call it first. */
void reserve_standard_streams(void);

/* The whole program. Returns the exit status. */
int dispatch(int argc, char **argv, const process_group *group);

/* Runs the subcommand so that Ctrl-C lets it clean up first. */
int command_run(const command *self, command_fn *run, int argc, char **argv);

/* A module's entry point. It must call command_run(), since it has its own copy of this code. */
SPATE_API command_fn spate_command_main;

/* Prints the message and where to find help, and returns EXIT_USAGE. */
int usage_error(const command *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
