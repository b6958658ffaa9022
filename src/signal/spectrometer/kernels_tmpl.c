/* Each thread takes a slice of segments of one channel, or of one pair, through FFTW. */
#include <fftw3.h>
#include <omp.h>
#include <stdlib.h>

#include "core/cpu.h"
#include "signal/spectrometer/finish.h"
#include "signal/spectrometer/rows.h"

enum {
    SAMPLES_PER_THREAD = 1 << 16, /* fewer are not worth waking a thread for */
    SLICES_PER_THREAD = 2,
};

typedef struct accumulator {
    spate_context *context;
    const spate_spectrum_plan *plan;
    int together;  /* channels that one thread takes: 2 for Stokes, or 1 */
    size_t floats; /* in a segment or its spectrum, aligned */
    float *window;
    fftwf_plan transform;
} accumulator;

static spate_status make_transform(accumulator *self, spate_error *error)
{
    const spate_spectrum_plan *plan = self->plan;
    SPATE_TRY(spate_buffer_reserve(self->context, &self->context->spare_rows,
                                   2 * self->floats * sizeof(float), error));
    float *in = self->context->spare_rows.data;
    fftwf_complex *out = (fftwf_complex *)(in + self->floats);

    /* An estimated plan is made at once, and rounds the same way in every run. */
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    fftwf_make_planner_thread_safe();
    self->transform = plan->parts == 2 ? fftwf_plan_dft_1d(plan->fft, (fftwf_complex *)in, out,
                                                           FFTW_FORWARD, flags)
                                       : fftwf_plan_dft_r2c_1d(plan->fft, in, out, flags);
    if (!self->transform)
        return SPATE_FAIL(error, SPATE_ERROR_UNAVAILABLE, "FFTW has no plan for %d points",
                          plan->fft);
    return SPATE_OK;
}

static spate_status open_accumulator(void **opened, spate_context *context,
                                     const spate_spectrum_plan *plan, spate_error *error)
{
    const size_t weights = (size_t)plan->fft * (size_t)plan->taps * (size_t)plan->parts;
    accumulator *self = *opened = calloc(1, sizeof(*self));
    if (!self || !(self->window = malloc(weights * sizeof(float))))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a window");
    for (size_t i = 0; i < weights; i++)
        self->window[i] = plan->window[i / (size_t)plan->parts];

    self->context = context;
    self->plan = plan;
    self->together = plan->cross_term ? 2 : 1;
    self->floats = spate_align(2 * (size_t)plan->bins, SPATE_CPU_ALIGNMENT);
    return make_transform(self, error);
}

/* Whether a segment's floats are all finite. Bin 0 is their sum, so they are read again only if it
 * is not finite. If they then prove finite, the transform overflowed, and the sums get infinity. */
static bool check_segment(const spate_spectrum_plan *plan, spate_cursor at, const float *spectrum,
                          double *sums)
{
    sums[spate_counter(plan, SPATE_COUNTER_NONZERO)] += spectrum[0] != 0;
    if (isfinite(spectrum[0] + spectrum[1]))
        return true;
    if (!spate_samples_are_finite(plan, at, 0, plan->fft * plan->taps, 1))
        return false;
    sums[0] = INFINITY;
    return true;
}

/* `work` has room for a segment, and then for each spectrum. */
SPATE_INLINE void add_slice(const accumulator *self, const spate_segments *run, spate_slice slice,
                            int stream, int together, float *work, double *sums)
{
    const spate_spectrum_plan *plan = self->plan;
    float *const spectra[] = {work + self->floats, work + (size_t)self->together * self->floats};
    for (int segment = slice.first; segment < slice.end; segment++) {
        bool counts = true;
        for (int i = 0; i < together; i++) {
            const spate_cursor at = spate_cursor_at(plan, run, stream + i, segment);
            prepare(work, plan, self->window, at);
            if (plan->parts == 2)
                fftwf_execute_dft(self->transform, (fftwf_complex *)work,
                                  (fftwf_complex *)spectra[i]);
            else
                fftwf_execute_dft_r2c(self->transform, work, (fftwf_complex *)spectra[i]);
            if (plan->has_floats)
                counts &=
                    check_segment(plan, at, spectra[i], sums + (ptrdiff_t)i * plan->stream_sums);
        }
        for (int i = 0; counts && i < together; i++) {
            double *own = sums + (ptrdiff_t)i * plan->stream_sums;
            detect(own, plan, spectra[i], spectra[!i], i);
            own[spate_counter(plan, SPATE_COUNTER_WHOLE)]++;
        }
    }
}

static void merge(double *sums, const double *own, size_t count, const spate_spectrum_plan *plan)
{
    const size_t maxima = plan->holds_max ? (size_t)plan->bins : 0;
    for (size_t i = 0; i < maxima; i++)
        sums[i] = own[i] > sums[i] ? own[i] : sums[i];
    for (size_t i = maxima; i < count; i++)
        sums[i] += own[i];
}

static spate_status add(void *opened, const spate_segments *run, spate_error *error)
{
    const accumulator *self = opened;
    const spate_spectrum_plan *plan = self->plan;
    const int groups = run->planes * plan->channels / self->together;
    const double segments = (double)run->count * groups;
    const int threads = (int)fmin(fmin(self->context->params.threads, segments),
                                  ceil(segments * plan->fft / SAMPLES_PER_THREAD));
    const spate_slicing slicing = spate_slice_into(
        run, threads == 1 ? run->count
                          : (int)fmin(ceil(segments / (threads * SLICES_PER_THREAD)), run->count));

    /* Slices of one integration have their own sums, which are merged in order so that every run
     * rounds alike. */
    const bool shared = slicing.per_integration > 1;
    const size_t sum_count = (size_t)self->together * (size_t)plan->stream_sums;
    const size_t work_size = (size_t)(1 + self->together) * self->floats * sizeof(float);
    const size_t share =
        spate_align(work_size + (shared ? sum_count * sizeof(double) : 0), SPATE_CPU_ALIGNMENT);
    SPATE_TRY(spate_buffer_reserve(self->context, &self->context->spare_rows,
                                   (size_t)threads * share, error));

#pragma omp parallel for num_threads(threads) schedule(static, 1) ordered
    for (int item = 0; item < slicing.count * groups; item++) {
        const spate_slice slice = spate_slice_at(run, slicing, item / groups);
        const int stream = item % groups * self->together;
        uint8_t *spare =
            (uint8_t *)self->context->spare_rows.data + (size_t)omp_get_thread_num() * share;
        double *sums = spate_sums_of(plan, run, slice.integration, stream);
        double *own = shared ? memset(spare + work_size, 0, sum_count * sizeof(double)) : sums;
        /* A constant spares short transforms the loops over a pair. */
        if (self->together == 1)
            add_slice(self, run, slice, stream, 1, (float *)spare, own);
        else
            add_slice(self, run, slice, stream, 2, (float *)spare, own);
        if (shared) {
#pragma omp ordered
            merge(sums, own, sum_count, plan);
        }
    }
    return SPATE_OK;
}

static void close_accumulator(void *opened)
{
    accumulator *self = opened;
    if (!self)
        return;
    if (self->transform)
        fftwf_destroy_plan(self->transform);
    free(self->window);
    free(self);
}

const spate_spectrum_kernels SPATE_KERNELS(spectrum) = {open_accumulator, add, close_accumulator,
                                                        finish};
