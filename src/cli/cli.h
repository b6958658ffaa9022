/* What every part of the command shares. */
#ifndef SPATE_CLI_CLI_H
#define SPATE_CLI_CLI_H

#include <glib.h>
#include <spate/spate.h>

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

extern const command info_command, run_command, sobel_command;

void set_failure(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets the error and gives FALSE. */
#define FAIL(error, ...) (set_failure(error, __VA_ARGS__), FALSE)

/* Prints the message and where to find help, and returns EXIT_USAGE. */
int usage_error(const command *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether Ctrl-C or SIGTERM has asked us to stop. */
gboolean interrupted(void);

#endif
