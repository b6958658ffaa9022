/* Prints the least processor time of spate_math() on one thread.
 *
 *     bench-math FRAME.raw WIDTH HEIGHT IN_FORMAT OUT_FORMAT EXPRESSION */
#include "operations.h"
#include "timing.h"

enum {
    FRAMES = 6, /* so that none stays in the cache */
};

int main(int argc, char **argv)
{
    require(argc == 7, "see the top of bench/math.c for the arguments");
    spate_context_params settings = spate_context_defaults();
    settings.backend = SPATE_BACKEND_CPU;
    settings.threads = 1;
    spate_context *context = NULL;
    check(spate_context_create(&context, &settings, &error));
    static spate_image src[FRAMES], dst[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        src[i] = (spate_image){format_named(argv[4]), (int)strtol(argv[2], NULL, 10),
                               (int)strtol(argv[3], NULL, 10)};
        dst[i] = (spate_image){format_named(argv[5]), src[i].width, src[i].height};
        check(spate_image_alloc(context, &src[i], &error));
        check(spate_image_alloc(context, &dst[i], &error));
        read_frame(&src[i], argv[1]);
    }

    spate_math_params params = spate_math_defaults();
    params.expr = argv[6];
    double best = HUGE_VAL;
    for (int i = 0; i < 5 * FRAMES; i++) {
        const double start = processor_seconds();
        check(spate_math(context, &src[i % FRAMES], &dst[i % FRAMES], 0, &params, &error));
        best = fmin(best, processor_seconds() - start);
    }
    printf("%.9g\n", best);
    return EXIT_SUCCESS;
}
