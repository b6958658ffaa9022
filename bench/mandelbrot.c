/* Times a 1080p view, drawn as RGBA in the backend's own memory with the orbit in hand.
 *
 *     bench-mandelbrot BACKEND PRECISION RE IM SPAN ITERATIONS SAMPLES
 *
 * The first two are the enums' numbers. It prints the seconds of a frame and of the first, the sum
 * of the counts, the pixels that do not escape, and of SAMPLES pixels those that MPFR finds stable
 * and those that we have right. */
#include <spate/spate.h>

#include "checks.h"
#include "support/exact.h"
#include "timing.h"

enum {
    WIDTH = 1920,
    HEIGHT = 1080,
};

typedef struct workload {
    spate_mandelbrot *mandelbrot;
    spate_mandelbrot_params view;
    spate_image frame;
} workload;

static void run_batch(void *data, int calls)
{
    const workload *work = data;
    for (int i = 0; i < calls; i++)
        check(spate_mandelbrot_draw(work->mandelbrot, &work->frame, &work->view, &error));
}

int main(int argc, char **argv)
{
    require(argc == 8, "see the top of bench/mandelbrot.c for the arguments");
    spate_context_params settings = spate_context_defaults();
    settings.backend = (spate_backend)strtol(argv[1], NULL, 10);
    spate_context *context = NULL;
    check(spate_context_create(&context, &settings, &error));
    static workload work = {.frame = {SPATE_FORMAT_RGBA, WIDTH, HEIGHT}};
    work.view = spate_mandelbrot_defaults();
    work.view.precision = (spate_precision)strtol(argv[2], NULL, 10);
    work.view.re = argv[3];
    work.view.im = argv[4];
    work.view.span = argv[5];
    work.view.iterations = (int)strtol(argv[6], NULL, 10);
    if (settings.backend == SPATE_BACKEND_CUDA)
        work.frame.memory = SPATE_MEMORY_DEVICE;
    check(spate_image_alloc(context, &work.frame, &error));
    check(spate_mandelbrot_create(&work.mandelbrot, context, &error));

    const double start = seconds_now();
    run_batch(&work, 1);
    const double first = seconds_now() - start, frame = median_time(run_batch, &work, 1);

    static uint32_t counts[WIDTH * HEIGHT];
    check(spate_mandelbrot_count(work.mandelbrot, counts, SPATE_MEMORY_HOST, WIDTH, HEIGHT,
                                 &work.view, &error));
    double total = 0, inside = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        total += counts[i];
        inside += !counts[i];
    }
    const exact_score score =
        exact_compare(&work.view, WIDTH, HEIGHT, counts, (int)strtol(argv[7], NULL, 10));
    printf("%.9g %.9g %.0f %.0f %d %d\n", frame, first, total, inside, score.stable, score.right);
    return EXIT_SUCCESS;
}
