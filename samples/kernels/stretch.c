/* Reductions: reports the least, the greatest and the mean, and stretches the values to run from 0
 * to 1. NaN marks no data. */
#include <math.h>

void kernel(int width, int height, const float in[height][width], float out[height][width],
            double *least, double *greatest, double *mean)
{
    float low = INFINITY, high = -INFINITY;
    double sum = 0;
    int count = 0;
#pragma omp parallel for collapse(2) reduction(min : low) reduction(max : high) reduction(+ : sum, count)
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const float value = in[y][x];
            if (isnan(value))
                continue;
            low = value < low ? value : low;
            high = value > high ? value : high;
            sum += value;
            count++;
        }
    *least = low;
    *greatest = high;
    *mean = sum / count;

    const float scale = high > low ? 1 / (high - low) : 0;
#pragma omp parallel for collapse(2)
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            out[y][x] = (in[y][x] - low) * scale;
}
