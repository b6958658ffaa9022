#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/operation/operation.h"

/* Returns a subcommand, operations first, or one with no name if `index` is past the last. */
static command command_at(size_t index)
{
    static const command *const others[] = {
        &composite_command, &tensor_command, &j2k_command,  &mandelbrot_command, &ndvi_command,
        &spectrum_command,  &blend_command,  &spmv_command, &solve_command,      &newmark_command,
        &knn_command,       &heat_command,   &ftm_command,  &run_command,        &info_command};
    for (const spate_op *const *op = spate_private_ops(); *op; op++)
        if (index-- == 0)
            return operation_command(*op);
    if (index-- == 0)
        return kernel_command();
    return index < G_N_ELEMENTS(others) ? *others[index] : (command){0};
}

static void print_help(void)
{
    printf("Usage:\n  spate SUBCOMMAND IN OUT [OPTION...]\n\nSubcommands:\n");
    for (size_t i = 0; command_at(i).name; i++)
        printf("  %-11s %s\n", command_at(i).name, command_at(i).summary);
    printf("\nIN is a file or a folder. 'spate SUBCOMMAND --help' gives options and examples.\n");
}

static int run_named(int argc, char **argv, const process_group *group)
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
    for (size_t i = 0; command_at(i).name; i++)
        if (g_str_equal(argv[1], command_at(i).name)) {
            command chosen = command_at(i);
            chosen.group = group;
            return command_run(&chosen, chosen.run, argc - 1, argv + 1);
        }
    return usage_error(NULL, "there is no subcommand '%s'", argv[1]);
}

void reserve_standard_streams(void)
{
    /* Open each in the wrong direction, so that using it still fails. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int dispatch(int argc, char **argv, const process_group *group)
{
    setlocale(LC_CTYPE, "");
    const int status = run_named(argc, argv, group);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "spate: cannot write to standard output\n");
        return EXIT_INPUT_FAILED;
    }
    return status;
}
