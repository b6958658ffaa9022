#include "support/backend.h"

#include <criterion/options.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_SKIPPED = 77,
};

static bool variable_is(const char *name, const char *value)
{
    const char *found = getenv(name);
    return found && strcmp(found, value) == 0;
}

spate_backend test_backend(void)
{
    return variable_is("SPATE_TEST_BACKEND", "cuda") ? SPATE_BACKEND_CUDA : SPATE_BACKEND_CPU;
}

spate_context_params test_params(void)
{
    spate_context_params params = spate_context_defaults();
    params.backend = test_backend();
    params.threads = 3;
    return params;
}

spate_context *open_context(spate_context_params params)
{
    spate_context *context = NULL;
    assert_ok(spate_context_create(&context, &params, &error));
    return context;
}

spate_context *open_variant(int variant)
{
    spate_context_params params = test_params();
    if (params.backend == SPATE_BACKEND_CUDA)
        params.kernels = variant ? SPATE_KERNELS_TEXTURE : SPATE_KERNELS_POINTER;
    else
        params.kernels = variant ? SPATE_KERNELS_FASTEST : SPATE_KERNELS_PORTABLE;
    return open_context(params);
}

spate_context *open_reference(void)
{
    spate_context_params params = spate_context_defaults();
    params.backend = SPATE_BACKEND_CPU;
    params.kernels = SPATE_KERNELS_PORTABLE;
    params.threads = 1;
    return open_context(params);
}

/* Visible, because Criterion looks it up by name in each worker. */
__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    spate_error error;
    if (spate_backend_probe(test_backend(), -1, &error) != SPATE_OK) {
        const bool required = variable_is("SPATE_REQUIRE_CUDA", "1");
        printf("%s: %s\n", required ? "SPATE_REQUIRE_CUDA is set" : "Skipped", error.message);
        return required ? EXIT_FAILURE : EXIT_SKIPPED;
    }

    struct criterion_test_set *tests = criterion_initialize();
    criterion_options.timeout = 300;
    bool passed = true;
    if (criterion_handle_args(argc, argv, true)) {
        if (!criterion_options.pattern && test_backend() == SPATE_BACKEND_CPU)
            criterion_options.pattern = "!(cuda_*)";
        passed = criterion_run_all_tests(tests);
    }
    criterion_finalize(tests);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
