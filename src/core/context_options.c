#include "core/options.h"

static const char *const backends[] = {"auto", "cpu", "cuda", NULL};
static const char *const kernels[] = {"fastest", "portable", "texture", "pointer", "cufft", NULL};

enum {
    LIBRARY_ONLY = 1, /* the first option */
};

static const spate_option options[] = {
    {"queue-depth", "Calls in flight at once",
     SPATE_INT(spate_context_params, queue_depth, 0, SPATE_MAX_QUEUE_DEPTH)},
    {"backend", "Where to compute; cuda fails rather than fall back",
     SPATE_CHOICE(spate_context_params, backend, backends)},
    {"cuda-device-id", "The GPU to use, or -1 for any",
     SPATE_INT(spate_context_params, cuda_device_id, -1, 1023)},
    {"threads", "The most CPU threads to use, or 0 for one for each core",
     SPATE_INT(spate_context_params, threads, 0, 1024)},
    {"kernels", "Other kernels with the same results, for comparison",
     SPATE_CHOICE(spate_context_params, kernels, kernels)},
    {0},
};

SPATE_DEFINE_SCHEMA(context, cuda_stream, options);
const spate_schema spate_settings_schema = {"context", sizeof(spate_context_params),
                                            set_context_defaults, options + LIBRARY_ONLY};

spate_status spate_settings_resolve(spate_context_params *settings, spate_error *error)
{
    if (settings->kernels == SPATE_KERNELS_FASTEST)
        return SPATE_OK;
    const spate_backend needed =
        settings->kernels == SPATE_KERNELS_PORTABLE ? SPATE_BACKEND_CPU : SPATE_BACKEND_CUDA;
    SPATE_REQUIRE(settings->backend == SPATE_BACKEND_AUTO || settings->backend == needed, error,
                  "kernels is %s, which needs the %s backend", kernels[settings->kernels],
                  backends[needed]);
    settings->backend = needed;
    return SPATE_OK;
}
