#include <stdio.h>

#include "cli/batch/reporter.h"

/* Returns whether the backend works. */
static gboolean describe(const flags *options, spate_backend backend)
{
    spate_context_params params = options->settings;
    params.backend = backend;
    spate_context *context = NULL;
    spate_error error;
    const gboolean works = spate_context_create(&context, &params, &error) == SPATE_OK;

    if (options->json) {
        g_autoptr(JsonObject) line = json_object_new();
        json_set_text(line, "backend", backend_name(backend));
        json_object_set_boolean_member(line, "available", works);
        json_set_text(line, "device", works ? spate_context_describe(context) : NULL);
        json_set_text(line, "error", works ? NULL : error.message);
        json_print_line(line);
    } else if (!options->quiet) {
        printf("%-5s %s: %s\n", backend_name(backend), works ? "works" : "does not work",
               works ? spate_context_describe(context) : error.message);
    }
    spate_context_destroy(context);
    return works;
}

static int run(const command *self, int argc, char **argv)
{
    g_auto(flags) options = {0};
    if (!flags_parse(&options, self, argc, argv, NULL))
        return EXIT_USAGE;
    if (options.settings.backend != SPATE_BACKEND_AUTO)
        return describe(&options, options.settings.backend) ? EXIT_DONE : EXIT_INPUT_FAILED;

    if (!options.json && !options.quiet)
        printf("spate %s\n", spate_version());
    describe(&options, SPATE_BACKEND_CPU);
    describe(&options, SPATE_BACKEND_CUDA);
    return EXIT_DONE;
}

const command info_command = {
    .name = "info",
    .operands = "",
    .summary = "Which backends work here, and why the others do not",
    .examples = "  spate info\n"
                "  spate info --backend cuda --quiet && echo 'a GPU is ready'",
    .run = run,
};
