#include "core/options.h"

static const char *const backends[] = {"auto", "cpu", "cuda", NULL};
static const char *const kernels[] = {"fastest", "portable", "texture", "pointer", "cufft", NULL};

enum {
    LIBRARY_ONLY = 2, /* the first options */
};

static const spate_option options[] = {
    {"queue-depth", "Calls in flight at once",
     SPATE_INT(spate_context_params, queue_depth, 0, SPATE_MAX_QUEUE_DEPTH)},
    {"kernels", "Which equivalent kernels run",
     SPATE_CHOICE(spate_context_params, kernels, kernels)},
    {"backend", "Where to compute; cuda fails rather than fall back",
     SPATE_CHOICE(spate_context_params, backend, backends)},
    {"cuda-device-id", "The GPU to use, or -1 for any",
     SPATE_INT(spate_context_params, cuda_device_id, -1, 1023)},
    {"threads", "The most CPU threads to use, or 0 for one for each core",
     SPATE_INT(spate_context_params, threads, 0, 1024)},
    {0},
};

SPATE_DEFINE_SCHEMA(context, cuda_stream, options);
const spate_schema spate_settings_schema = {"context", sizeof(spate_context_params),
                                            set_context_defaults, options + LIBRARY_ONLY};
