/* Times the first call of a fused chain, which compiles it or finds it in the cache, and then the
 * host's share of a later call. With no GPU, NVRTC compiles for an H100 and nothing is launched.
 *
 *     bench-compile edges|points FORMAT */
#include <spate/spate.h>

#include "core/nvrtc.h"
#include "core/program.h"
#include "pixel/format.h"
#include "timing.h"

typedef struct chain {
    spate_context *context;
    spate_fusion *fusion;
    spate_step steps[8];
    int count;
    spate_image src, dst;
} chain;

static void require(spate_status status, const spate_error *error)
{
    if (status == SPATE_OK)
        return;
    fprintf(stderr, "bench-compile: %s\n", error->message);
    exit(EXIT_FAILURE);
}

static spate_status only_compile(spate_context *context, const char *source, void **module,
                                 spate_error *error)
{
    spate_code cubin;
    require(spate_nvrtc_compile(source, 90, &cubin, error), error);
    *module = cubin.data;
    return SPATE_OK;
}

static spate_status launch_nothing(spate_context *context, void *module, const spate_launch *launch,
                                   spate_error *error)
{
    return SPATE_OK;
}

static void run_batch(void *data, int calls)
{
    const chain *self = data;
    spate_error error;
    for (int i = 0; i < calls; i++)
        require(
            spate_fuse(self->fusion, self->steps, self->count, &self->src, &self->dst, 0, &error),
            &error);
}

int main(int argc, char **argv)
{
    static const char *const expressions[] = {
        "r * 1.1, g, b * 0.9",       "r + 0.02, g + 0.02, b + 0.02",
        "1 - r, 1 - g, 1 - b",       "r * r, g * g, b * b",
        "1 - r, 1 - g, 1 - b",       "g, b, r",
        "r * 0.9, g * 0.9, b * 0.9", "b, r, g",
    };
    spate_format format = SPATE_FORMAT_GRAY8;
    while (argc == 3 && spate_format_describe(format) &&
           strcmp(spate_format_describe(format)->name, argv[2]) != 0)
        format++;
    if (argc != 3 || !spate_format_describe(format)) {
        fputs("usage: bench-compile edges|points FORMAT\n", stderr);
        return EXIT_FAILURE;
    }

    spate_blur_params blur = spate_blur_defaults();
    spate_sobel_params sobel = spate_sobel_defaults();
    spate_morph_params morph = spate_morph_defaults();
    spate_threshold_params threshold = spate_threshold_defaults();
    blur.sigma = 0.8, sobel.norm = SPATE_NORM_L2, threshold.level = "90";
    morph.mode = SPATE_MORPH_DILATE, morph.size = 3;
    chain self = {
        .steps = {{"blur", &blur}, {"sobel", &sobel}, {"morph", &morph}, {"threshold", &threshold}},
        .count = 4};
    spate_math_params points[SPATE_COUNT(expressions)];
    for (int i = 0; strcmp(argv[1], "points") == 0 && i < (int)SPATE_COUNT(points);
         self.count = ++i) {
        points[i] = spate_math_defaults();
        points[i].expr = expressions[i];
        self.steps[i] = (spate_step){"math", &points[i]};
    }

    spate_error error;
    spate_context_params settings = spate_context_defaults();
    settings.queue_depth = 8;
    require(spate_context_create(&self.context, &settings, &error), &error);
    if (!spate_has_programs(self.context))
        self.context->backend.load = only_compile, self.context->backend.launch = launch_nothing;
    require(spate_fusion_create(self.context, &self.fusion, &error), &error);
    self.src = self.dst = (spate_image){format, 64, 64, self.context->kernel_memory};
    require(spate_image_alloc(self.context, &self.src, &error), &error);
    require(spate_image_alloc(self.context, &self.dst, &error), &error);

    const double start = seconds_now();
    run_batch(&self, 1);
    printf("%.9g %d\n", seconds_now() - start, spate_fusion_pass(self.fusion, self.count - 1) + 1);
    print_time(run_batch, &self);
    return EXIT_SUCCESS;
}
