/* The chain as a plain serial loop. It does the work that ours does: leapfrog in single precision,
 * with the temperatures and the fluxes added up at every eighth step.
 *
 *     bench-plain-chain MODEL PARTICLES     prints the seconds of a step, and the mean temperature
 */
#include <math.h>

#include "timing.h"

enum {
    HARMONIC,
    FPU_BETA,
    FRENKEL_KONTOROVA,
};

#define STEP 0.03f
#define TURN 6.2831853f

typedef struct chain {
    int model, n;
    float *q, *v, *tension; /* with a wall at 0 and at n + 1 */
    double *temperature, *flux;
    long steps;
} chain;

static float gaussian(void)
{
    return (float)(sqrt(-2 * log(1 - drand48())) * cos(TURN * drand48()));
}

static void take_step(chain *self)
{
    const int n = self->n;
    float *q = self->q, *v = self->v, *tension = self->tension;
    if (self->model == FPU_BETA)
        for (int i = 0; i <= n; i++) {
            const float stretch = q[i + 1] - q[i];
            tension[i] = stretch + stretch * stretch * stretch;
        }
    else
        for (int i = 0; i <= n; i++)
            tension[i] = q[i + 1] - q[i];
    if (self->model == FRENKEL_KONTOROVA)
        for (int i = 1; i <= n; i++)
            v[i] -= STEP * 5 / TURN * sinf(TURN * q[i]);
    v[1] += -STEP * v[1] + sqrtf(2 * STEP * 1.2f) * gaussian();
    v[n] += -STEP * v[n] + sqrtf(2 * STEP * 0.8f) * gaussian();
    for (int i = 1; i <= n; i++) {
        v[i] += STEP * (tension[i] - tension[i - 1]);
        q[i] += STEP * v[i];
    }
    if (++self->steps % 8 == 0)
        for (int i = 1; i <= n; i++) {
            self->temperature[i] += v[i] * v[i];
            self->flux[i] -= v[i] * (tension[i] + tension[i - 1]) / 2;
        }
}

static void take_rounds(void *self, int calls)
{
    for (int i = 0; i < 8 * calls; i++)
        take_step(self);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    static chain self;
    self.model = (int)strtol(argv[1], NULL, 10);
    self.n = (int)strtol(argv[2], NULL, 10);
    const size_t slots = (size_t)self.n + 2;
    self.q = calloc(slots, sizeof(float));
    self.v = calloc(slots, sizeof(float));
    self.tension = calloc(slots, sizeof(float));
    self.temperature = calloc(slots, sizeof(double));
    self.flux = calloc(slots, sizeof(double));
    for (int i = 1; i <= self.n; i++)
        self.v[i] = sqrtf(2) * gaussian();
    const double seconds = median_time(take_rounds, &self, 1) / 8;
    double total = 0;
    for (int i = 1; i <= self.n; i++)
        total += self.temperature[i];
    printf("%.9g %g\n", seconds, 8 * total / self.n / (double)self.steps);
    return EXIT_SUCCESS;
}
