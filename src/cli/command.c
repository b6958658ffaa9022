/* What surrounds every subcommand. */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "cli/cli.h"

static atomic_int stop_signal;

gboolean interrupted(void)
{
    return stop_signal != 0;
}

static void on_stop(int number)
{
    stop_signal = number;
}

/* The first signal lets unfinished outputs be removed; a second one kills. */
static void handle_signals(void)
{
    const struct sigaction stop = {.sa_handler = on_stop,
                                   .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    /* A write past the file size limit should fail like one to a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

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

char *beside_library(const char *relative)
{
    Dl_info library = {0};
    dladdr(spate_version(), &library);
    g_autofree char *folder = g_path_get_dirname(library.dli_fname);
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    return g_canonicalize_filename(path, NULL);
}

int command_run(const command *self, command_fn *run, int argc, char **argv)
{
    handle_signals();
    const int status = run(self, argc, argv);
    if (interrupted()) {
        fflush(stdout);
        signal(stop_signal, SIG_DFL);
        raise(stop_signal);
    }
    return status;
}
