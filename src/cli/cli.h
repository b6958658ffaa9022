/* What every part of the command shares. */
#ifndef SPATE_CLI_CLI_H
#define SPATE_CLI_CLI_H

#include <spate/spate.h>

#include "files/failure.h"

enum {
    EXIT_DONE = 0,
    EXIT_INPUT_FAILED = 1,
    EXIT_USAGE = 2,
};

typedef struct command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *examples;
    /* argv[0] is the subcommand's name. Returns the exit status. */
    int (*run)(const struct command *self, int argc, char **argv);
} command;

extern const command canny_command, info_command, key_command, levels_command, run_command,
    sobel_command;

/* Prints the message and where to find help, and returns EXIT_USAGE. */
int usage_error(const command *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether Ctrl-C or SIGTERM has asked us to stop. */
gboolean interrupted(void);

#endif
