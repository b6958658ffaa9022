/* A stencil: heat spreads through a grid whose edges let none out. */

#pragma spate values steps = 10; rate = 0.2

static float spread(int width, int height, const float grid[height][width], int x, int y,
                    float rate)
{
    const float centre = grid[y][x];
    const float left = grid[y][x > 0 ? x - 1 : x], right = grid[y][x < width - 1 ? x + 1 : x];
    const float above = grid[y > 0 ? y - 1 : y][x], below = grid[y < height - 1 ? y + 1 : y][x];
    return centre + rate * (left + right + above + below - 4 * centre);
}

/* Each step takes the heat to `between` and back. */
void kernel(int width, int height, const float in[height][width], float out[height][width],
            float between[height][width], int steps, float rate)
{
#pragma omp parallel for collapse(2)
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            out[y][x] = in[y][x];

    for (int step = 0; step < steps; step++) {
#pragma omp parallel for collapse(2)
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                between[y][x] = spread(width, height, out, x, y, rate);

#pragma omp parallel for collapse(2)
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                out[y][x] = spread(width, height, between, x, y, rate);
    }
}
