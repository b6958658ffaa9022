/* A video effect: rings run outwards from the centre, as on a pond. */
#include <math.h>
#include <stdint.h>

/* In pixels, and in rings a second. */
#pragma spate values depth = 6; wavelength = 60; speed = 1

static float clamp(float value, float low, float high)
{
    return value < low ? low : value > high ? high : value;
}

static float mix(float a, float b, float share)
{
    return a + (b - a) * share;
}

void kernel(int width, int height, const uint8_t in[height][width][3],
            uint8_t out[height][width][3], double time, float depth, float wavelength, float speed)
{
    const float turn = 6.2831853f, phase = (float)fmod(time * speed, 1) * turn;
    const float per_pixel = wavelength > 1 ? turn / wavelength : 0;
#pragma omp parallel for collapse(2)
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const float dx = x - 0.5f * width, dy = y - 0.5f * height;
            const float distance = sqrtf(dx * dx + dy * dy) + 1;
            const float push = depth * sinf(distance * per_pixel - phase) / distance;
            const float u = clamp(x + dx * push, 0, width - 1);
            const float v = clamp(y + dy * push, 0, height - 1);

            const int left = (int)u, right = left < width - 1 ? left + 1 : left;
            const int top = (int)v, bottom = top < height - 1 ? top + 1 : top;
            float colour[3];
            for (int c = 0; c < 3; c++)
                colour[c] = mix(mix(in[top][left][c], in[top][right][c], u - left),
                                mix(in[bottom][left][c], in[bottom][right][c], u - left), v - top);
            for (int c = 0; c < 3; c++)
                out[y][x][c] = (uint8_t)(colour[c] + 0.5f);
        }
}
