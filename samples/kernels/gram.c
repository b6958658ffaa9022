/* A matrix product: the input's transpose times the input, whose elements are the dot products of
 * its columns. */

void kernel(int width, int height, const float in[height][width], float out[width][width])
{
#pragma omp parallel for collapse(2)
    for (int i = 0; i < width; i++)
        for (int j = 0; j < width; j++) {
            float sum = 0;
            for (int k = 0; k < height; k++)
                sum += in[k][i] * in[k][j];
            out[i][j] = sum;
        }
}
