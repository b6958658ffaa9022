/* The subcommand of an operation, made from its descriptor. */
#ifndef SPATE_CLI_OPERATION_OPERATION_H
#define SPATE_CLI_OPERATION_OPERATION_H

#include "cli/flags.h"

command operation_command(const spate_op *op);

/* Gives the descriptor that suits the parsed options, or NULL. `more` is the struct of those flags.
 */
typedef const spate_op *operation_prepare_fn(void *params, void *more, GError **error);

/* The run() of such a subcommand, for one that has more flags and must prepare its descriptor. */
int operation_run(const command *subcommand, int argc, char **argv, flag_set more,
                  operation_prepare_fn *prepare);

#endif
