/* Finds the edges of a disc in the caller's own buffer, on the GPU if there is one. */
#include <spate/spate.h>
#include <stdio.h>

enum {
    WIDTH = 48,
    HEIGHT = 20
};

int main(void)
{
    static uint8_t disc[HEIGHT][WIDTH], edges[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            disc[y][x] = (x - 24) * (x - 24) + 5 * (y - 10) * (y - 10) < 300 ? 200 : 0;

    const spate_image src = {SPATE_FORMAT_GRAY8, WIDTH, HEIGHT, .data = {disc}, .stride = {WIDTH}};
    const spate_image dst = {SPATE_FORMAT_GRAY8, WIDTH, HEIGHT, .data = {edges}, .stride = {WIDTH}};
    spate_sobel_params params = spate_sobel_defaults();
    params.norm = SPATE_NORM_L2;

    spate_context *context;
    spate_error error;
    const int failed = spate_context_create(&context, NULL, &error) ||
                       spate_sobel(context, &src, &dst, &params, &error);
    fprintf(stderr, "%s\n", failed ? error.message : spate_context_describe(context));
    spate_context_destroy(context);

    for (int y = 0; y < HEIGHT && !failed; y++)
        for (int x = 0; x <= WIDTH; x++)
            putchar(x == WIDTH ? '\n' : edges[y][x] ? '#' : '.');
    return failed;
}
