/* What surrounds every subcommand. */
#include <stdio.h>

#include "cli/cli.h"

int usage_error(const command *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "spate: %s\nTry 'spate %s%s--help'.\n", message, self ? self->name : "",
            self ? " " : "");
    return EXIT_USAGE;
}

int command_run(const command *self, command_fn *run, int argc, char **argv)
{
    stop_handle_signals();
    const int status = run(self, argc, argv);
    stop_if_interrupted();
    return status;
}
