#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

#include "cli/cli.h"

static const command *const commands[] = {&sobel_command, &canny_command, &levels_command,
                                          &key_command,   &run_command,   &info_command};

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

static void print_help(void)
{
    printf("Usage:\n  spate SUBCOMMAND IN OUT [OPTION...]\n\nSubcommands:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        printf("  %-8s %s\n", commands[i]->name, commands[i]->summary);
    printf("\nIN is a file or a folder. 'spate SUBCOMMAND --help' gives options and examples.\n");
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return usage_error(NULL, "a subcommand is needed");
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        print_help();
        return EXIT_DONE;
    }
    if (g_str_equal(argv[1], "--version")) {
        printf("spate %s\n", spate_version());
        return EXIT_DONE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(argv[1], commands[i]->name))
            return commands[i]->run(commands[i], argc - 1, argv + 1);
    return usage_error(NULL, "there is no subcommand '%s'", argv[1]);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    handle_signals();
    const int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "spate: cannot write to standard output\n");
        return EXIT_INPUT_FAILED;
    }
    if (interrupted())
        raise(stop_signal);
    return status;
}
