/* The subcommand of an operation, made from its descriptor. */
#ifndef SPATE_CLI_OPERATION_OPERATION_H
#define SPATE_CLI_OPERATION_OPERATION_H

#include "cli/cli.h"

command operation_command(const spate_op *op);

#endif
