#include <fftw3.h>
#include <spate/decibels.h>
#include <stdlib.h>

#include "core/cpu.h"
#include "signal/spectrometer/decibels.h"

struct spate_decibels {
    int fft;
    float *window, *samples, *spectrum;
    fftwf_plan transform;
    const spate_decibels_kernels *kernels;
};

spate_status spate_decibels_create(spate_decibels **meter, int fft, spate_error *error)
{
    SPATE_REQUIRE(meter, error, "meter is NULL");
    *meter = NULL;
    SPATE_REQUIRE(fft >= 2 && fft <= 1 << 24 && fft % 2 == 0, error,
                  "fft is %d, and must be even, from 2 to 16777216", fft);
    spate_decibels *self = calloc(1, sizeof(*self));
    if (self)
        *self = (spate_decibels){fft, fftwf_alloc_real((size_t)fft), fftwf_alloc_real((size_t)fft),
                                 fftwf_alloc_real((size_t)fft + 2)};
    fftwf_make_planner_thread_safe();
    if (self && self->window && self->samples && self->spectrum)
        self->transform = fftwf_plan_dft_r2c_1d(fft, self->samples, (fftwf_complex *)self->spectrum,
                                                FFTW_ESTIMATE);
    if (!self || !self->transform) {
        spate_decibels_destroy(self);
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for %d points", fft);
    }
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(decibels, NULL);
    self->kernels = spate_cpu_kernels(&tables, spate_cpu_has_avx2());
    /* The coefficients are those of GStreamer's Hamming window. */
    for (int n = 0; n < fft; n++)
        self->window[n] = (float)((0.53836 - 0.46164 * cos(2 * M_PI * n / fft)) / fft);
    *meter = self;
    return SPATE_OK;
}

void spate_decibels_destroy(spate_decibels *meter)
{
    if (!meter)
        return;
    if (meter->transform)
        fftwf_destroy_plan(meter->transform);
    fftwf_free(meter->window);
    fftwf_free(meter->samples);
    fftwf_free(meter->spectrum);
    free(meter);
}

static void multiply(float *restrict out, const float *a, const float *b, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = a[i] * b[i];
}

void spate_decibels_add(spate_decibels *meter, const float *ring, int oldest, float threshold,
                        double *magnitudes, double *phases)
{
    const int older = meter->fft - oldest, bins = meter->fft / 2 + 1;
    multiply(meter->samples, ring + oldest, meter->window, older);
    multiply(meter->samples + older, ring, meter->window + older, oldest);
    fftwf_execute(meter->transform);
    if (magnitudes)
        meter->kernels->add_magnitudes(magnitudes, meter->spectrum, bins, threshold);
    for (ptrdiff_t bin = 0; phases && bin < bins; bin++)
        phases[bin] += atan2f(meter->spectrum[2 * bin + 1], meter->spectrum[2 * bin]);
}
