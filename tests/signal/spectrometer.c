#include "signal/recording.h"
#include "support/grid.h"

enum {
    BINS_CHECKED = 4,
};

/* A recording, how it is analysed, and what has come of that. */
typedef struct trial {
    recording input;
    spate_spectrum_params params;
    int hop;
    size_t lost_start, lost_end; /* bytes */
    int lost_plane;              /* or -1 for all */
    int64_t segments_seen;
    uint32_t seed;
} trial;

static double weight(const trial *self, int n)
{
    const int length = self->params.fft * self->params.taps;
    const double x = M_PI * (n - length / 2.0) / self->params.fft;
    const double hamming = 0.54 - 0.46 * cos(2 * M_PI * n / length);
    return self->params.taps == 1 || x == 0 ? hamming : hamming * sin(x) / x;
}

static bool is_whole(const trial *self, int plane, int64_t segment)
{
    const size_t bits = 8 * self->input.size / self->input.instants,
                 start = (size_t)segment * (size_t)self->hop;
    return (self->lost_plane >= 0 && plane != self->lost_plane) ||
           start * bits >= 8 * self->lost_end ||
           (start + (size_t)self->params.fft * (size_t)self->params.taps) * bits <=
               8 * self->lost_start;
}

/* One frequency of one stream over an integration, straight from the definition. */
typedef struct bin_sums {
    double count, power, squares, most;
    double complex cross; /* with the other stream of its pair */
} bin_sums;

static bin_sums sum_bin(const trial *self, const double complex *kernel, int stream,
                        int64_t segments, bool crosses)
{
    bin_sums sums = {0};
    for (int64_t segment = self->segments_seen; segment < self->segments_seen + segments;
         segment++) {
        if (!is_whole(self, stream / self->input.signal.channels, segment))
            continue;
        double complex own = 0, next = 0;
        for (int n = 0; n < self->params.fft * self->params.taps; n++) {
            const size_t instant = (size_t)(segment * self->hop + n);
            own += kernel[n] * recording_at(&self->input, stream, instant);
            next += crosses ? kernel[n] * recording_at(&self->input, stream ^ 1, instant) : 0;
        }
        if (isnan(creal(own + next)))
            continue;
        const double power = creal(own * conj(own));
        sums = (bin_sums){sums.count + 1, sums.power + power, sums.squares + power * power,
                          fmax(sums.most, power), sums.cross + own * conj(next)};
    }
    return sums;
}

static void assert_near(const trial *self, const char *what, double actual, double expected,
                        double size)
{
    if (isnan(expected) ? !isnan(actual) : !(fabs(actual - expected) <= 2e-5 * size))
        cr_assert_fail("seed %u: %s is %.8g, not %.8g", self->seed, what, actual, expected);
}

static void check_bin(const trial *self, const spate_spectrum *spectrum, int bin, int stream)
{
    const spate_signal *signal = &self->input.signal;
    const int length = self->params.fft * self->params.taps;
    const double cycles =
        (spectrum->first_frequency + bin * spectrum->frequency_step) / signal->rate;
    double complex *kernel = malloc(sizeof(*kernel) * (size_t)length);
    double energy = 0;
    for (int n = 0; n < length; n++) {
        kernel[n] = weight(self, n) * cexp(-2 * M_PI * I * cycles * n);
        energy += pow(weight(self, n), 2);
    }
    const bool real_bin = !signal->is_complex && (bin == 0 || 2 * bin == self->params.fft);
    const bool stokes = self->params.stokes;
    const bin_sums x = sum_bin(self, kernel, stream, spectrum->segments, stokes);
    const bin_sums y = stokes ? sum_bin(self, kernel, stream + 1, spectrum->segments, true) : x;
    free(kernel);
    if (spectrum->whole_segments[stream * spectrum->planes / (signal->planes * signal->channels)] !=
        (int64_t)x.count)
        cr_assert_fail("seed %u: %g segments are whole", self->seed, x.count);

    /* A bin that happens to be nearly empty still has the rounding of a usual one, which is
     * about 1. */
    const double unit =
        (signal->is_complex || real_bin ? 1 : 2) / (signal->rate * energy) * (x.count / x.count);
    const double mean = unit / x.count, size = (x.most + y.most + energy / 10) * unit;
    const float *power =
        spectrum->power + (ptrdiff_t)(stokes ? 2 : 1) * stream * spectrum->bins + bin;
    const double parameters[] = {x.power + y.power, x.power - y.power, 2 * creal(x.cross),
                                 -2 * cimag(x.cross)};
    for (ptrdiff_t i = 0; stokes && i < 4; i++)
        assert_near(self, "a Stokes parameter", power[i * spectrum->bins], parameters[i] * mean,
                    size);
    if (!stokes)
        assert_near(self, "power", *power, self->params.hold ? x.most * unit : x.power * mean,
                    size);
    if (spectrum->kurtosis && x.count > 3)
        assert_near(self, "kurtosis", spectrum->kurtosis[stream * spectrum->bins + bin],
                    (x.count * (real_bin ? 0.5 : 1) + 1) / (x.count - 1) *
                        (x.count * x.squares / pow(x.power, 2) - 1),
                    50);
}

static void check_spectrum(void *data, const spate_spectrum *spectrum)
{
    trial *self = data;
    const int streams = self->input.signal.planes * self->input.signal.channels;
    uint32_t seed = self->seed + (uint32_t)self->segments_seen;
    assert_near(self, "start", spectrum->start * self->input.signal.rate,
                (double)self->segments_seen * self->hop, 1);
    for (int i = 0; i < BINS_CHECKED; i++)
        check_bin(self, spectrum,
                  i < 2 ? i * (spectrum->bins - 1)
                        : (int)random_below(&seed, (uint32_t)spectrum->bins),
                  (int)random_below(&seed, (uint32_t)streams) & ~self->params.stokes);
    self->segments_seen += spectrum->segments;
}

/* In pieces of up to `longest` bytes, each from the host or the device. */
static void push_cut(const trial *self, spate_spectrometer *spectrometer, spate_context *context,
                     uint32_t longest)
{
    const recording *input = &self->input;
    grid copy = grid_new(SPATE_TYPE_UINT8, (int)input->size, input->signal.planes, 1, LAYOUT_TIGHT);
    memcpy(copy.block, input->bytes, copy.size);
    grid_send(&copy, context);
    uint32_t seed = self->seed;
    for (size_t start = 0, end; start < input->size; start = end) {
        const size_t edge = start < self->lost_start ? self->lost_start
                            : start < self->lost_end ? self->lost_end
                                                     : input->size;
        end = start + 1 + random_below(&seed, longest);
        end = end < edge && longest > 1 ? end : edge;
        const spate_array *from = random_below(&seed, 2) ? &copy.host : &copy.given;
        const bool lost = start >= self->lost_start && start < self->lost_end;
        const spate_samples samples = {
            lost && self->lost_plane < 0 ? NULL : (uint8_t *)from->data + start, end - start,
            input->size, from->memory, lost ? (uint8_t[]){0, 1, 0} : NULL};
        assert_ok(spate_spectrometer_push(spectrometer, &samples, &error));
    }
    assert_ok(spate_spectrometer_finish(spectrometer, &error));
    assert_ok(spate_context_wait(context, 0, &error));
    grid_free(&copy);
}

/* The second variant is the portable or cuFFT's. One spectrometer takes the stream twice over. */
static void run_trial(trial *self)
{
    const int64_t spare =
        (int64_t)self->input.instants - (int64_t)self->params.fft * self->params.taps;
    for (int variant = 0; variant < 2; variant++) {
        spate_context_params settings = test_params();
        settings.queue_depth = variant ? 0 : 3;
        if (variant)
            settings.kernels =
                test_backend() == SPATE_BACKEND_CUDA ? SPATE_KERNELS_CUFFT : SPATE_KERNELS_PORTABLE;
        spate_context *context = open_context(settings);
        spate_spectrometer *spectrometer = NULL;
        assert_ok(spate_spectrometer_create(&spectrometer, context, &self->input.signal,
                                            &self->params, check_spectrum, self, &error));
        const uint32_t cuts[] = {1, 2 + (uint32_t)self->input.size / (variant ? 2 : 20)};
        for (size_t i = 0; i < SPATE_COUNT(cuts); i++) {
            self->segments_seen = 0;
            push_cut(self, spectrometer, context, cuts[i]);
            cr_assert_eq(self->segments_seen, spare < 0 ? 0 : spare / self->hop + 1, "seed %u",
                         self->seed);
        }
        spate_spectrometer_destroy(spectrometer);
        spate_context_destroy(context);
    }
    recording_free(&self->input);
}

static trial plain_trial(spate_signal signal, int fft, int overlap, size_t instants, uint32_t seed)
{
    trial self = {recording_new(signal, instants, seed), spate_spectrum_defaults(), fft - overlap,
                  .seed = seed};
    self.params.fft = fft;
    self.params.window = SPATE_TAPER_HAMMING;
    self.params.overlap = (float)((double)overlap / fft);
    return self;
}

Test(spectrometer, every_format_option_cut_and_loss_follows_the_definition)
{
    static const int lengths[] = {16, 17, 32, 64, 100, 128, 254, 256};
    for (uint32_t seed = 1, state = 11; seed <= 150; seed++) {
        const spate_signal signal = draw_signal(&state);
        const int fft = lengths[random_below(&state, SPATE_COUNT(lengths))];
        const int overlap = (int)random_below(&state, (uint32_t)fft - 3);
        trial self =
            plain_trial(signal, fft, overlap, 1 + random_below(&state, 40 * (uint32_t)fft), seed);
        self.params.taps = seed % 4 ? 1 : 2 + (int)random_below(&state, 15);
        self.params.hold = seed % 7 == 0;
        self.params.stokes =
            !self.params.hold && signal.channels % 2 == 0 && random_below(&state, 2);
        self.params.kurtosis = !self.params.hold && seed % 5 == 0 ? 3 : 0;
        if (seed % 3)
            self.params.integrate = random_below(&state, 9) * self.hop / signal.rate;
        if (random_below(&state, 2)) {
            self.lost_start = random_below(&state, (uint32_t)self.input.size);
            self.lost_end =
                self.lost_start + 1 +
                random_below(&state, 1 + (uint32_t)(self.input.size - self.lost_start) / 4);
            self.lost_plane = random_below(&state, 2) ? 1 : -1;
        }
        run_trial(&self);
    }
}

Test(spectrometer, segments_that_are_not_finite_are_left_out_of_their_own_stream)
{
    static const int lengths[] = {16, 17, 64, 100, 254, 512, 1024, 2048, 16384};
    static const double values[] = {NAN, INFINITY, -INFINITY};
    for (uint32_t seed = 1, state = 5; seed <= 72; seed++) {
        spate_signal signal = draw_signal(&state);
        signal.encoding = SPATE_ENCODING_FLOAT;
        signal.bits = random_below(&state, 2) ? 32 : 64;
        signal.is_complex = (int)(seed % 2);
        const int fft = lengths[seed % SPATE_COUNT(lengths)];
        trial self = plain_trial(signal, fft, fft / 4, (fft > 2048 ? 4 : 12) * (size_t)fft, seed);
        if (seed > 36) {
            self.params.taps = 1 + (int)random_below(&state, 3);
            self.params.hold = seed % 5 == 0;
            self.params.stokes = !self.params.hold && signal.channels % 2 == 0;
            self.params.kurtosis = !self.params.hold && seed % 3 == 0 ? 3 : 0;
        }
        if (random_below(&state, 2))
            self.params.integrate = 5 * self.hop / signal.rate;
        const size_t numbers = 8 * self.input.size * (size_t)signal.planes / (size_t)signal.bits;
        for (size_t i = 0; i < SPATE_COUNT(values); i++)
            recording_spoil(&self.input, random_below(&state, (uint32_t)numbers), values[i]);
        run_trial(&self);
    }
}

Test(spectrometer, every_power_of_two_real_and_complex)
{
    for (int fft = 16; fft <= 1 << 17; fft *= 2) {
        for (int kind = 0; kind < 3; kind++) {
            const spate_signal signal = {
                1e6, SPATE_ENCODING_SIGNED,           kind == 2 ? 16 : 8, kind > 0, 0, 1,
                1,   .scale = kind == 2 ? 1e-4 : 0.01};
            trial self = plain_trial(signal, fft, fft / 2, 3 * (size_t)fft, (uint32_t)(fft + kind));
            run_trial(&self);
        }
    }
}

Test(spectrometer, more_than_an_upload_a_batch_or_the_sums_hold)
{
    const spate_signal wide = {1e6, SPATE_ENCODING_FLOAT, 64, 1, 0, 1, 1};
    trial long_one = plain_trial(wide, 1024, 0, 1300000, 1);
    long_one.params.integrate = 0.7;
    run_trial(&long_one);

    const spate_signal packed = {1e6, SPATE_ENCODING_UNSIGNED, 1, 0, 0, 2, 3, 0.5, 1};
    trial short_ones = plain_trial(packed, 100, 99, 4000, 2);
    short_ones.params.integrate = 0;
    run_trial(&short_ones);

    trial batches = plain_trial((spate_signal){1e6, SPATE_ENCODING_SIGNED, 4, 0, 0, 1, 1, 0, 0.2},
                                1000, 900, 500000, 3);
    batches.params.integrate = 0.15;
    run_trial(&batches);
}

typedef struct kept {
    float power[256], kurtosis[256];
    int flagged;
} kept;

static void keep(void *data, const spate_spectrum *spectrum)
{
    kept *self = data;
    memcpy(self->power, spectrum->power, sizeof(float) * (size_t)spectrum->bins);
    for (int bin = 0; spectrum->flags && bin < spectrum->bins; bin++) {
        self->kurtosis[bin] = spectrum->kurtosis[bin];
        self->flagged += spectrum->flags[bin];
    }
}

static kept analyse(spate_signal signal, spate_spectrum_params params, const void *data,
                    size_t size, int times)
{
    kept result = {0};
    spate_context *context = open_context(test_params());
    spate_spectrometer *spectrometer = NULL;
    assert_ok(
        spate_spectrometer_create(&spectrometer, context, &signal, &params, keep, &result, &error));
    for (int i = 0; i < times; i++)
        assert_ok(spate_spectrometer_push(spectrometer, &(spate_samples){data, size}, &error));
    assert_ok(spate_spectrometer_finish(spectrometer, &error));
    spate_spectrometer_destroy(spectrometer);
    spate_context_destroy(context);
    return result;
}

static spate_spectrum_params apart(void)
{
    spate_spectrum_params params = spate_spectrum_defaults();
    params.fft = 256;
    params.overlap = 0;
    return params;
}

Test(spectrometer, a_billion_samples_do_not_drift, .disabled = SANITIZED)
{
    const spate_signal signal = {1, SPATE_ENCODING_SIGNED, 8, 1, 0, 1, 1, .scale = 1};
    recording block = recording_new(signal, 1 << 20, 5);
    const kept once = analyse(signal, apart(), block.bytes, block.size, 1);
    const kept often = analyse(signal, apart(), block.bytes, block.size, 954);
    for (int bin = 0; bin < 256; bin++)
        cr_assert_float_eq(often.power[bin], once.power[bin], 1e-6 * once.power[bin]);
    recording_free(&block);
}

Test(spectrometer, kurtosis_flags_a_steady_tone_and_not_noise)
{
    const spate_signal signal = {1, SPATE_ENCODING_FLOAT, 32, 1, 0, 1, 1};
    recording noise = recording_new(signal, 1 << 19, 6);
    float complex *samples = (float complex *)noise.bytes;
    for (size_t n = 0; n < noise.instants; n++)
        samples[n] += (float complex)(cexp(-2 * M_PI * I * 40 * (double)n / 256) - 0.147 * (1 + I));
    spate_spectrum_params params = apart();
    params.window = SPATE_TAPER_BOXCAR;
    params.kurtosis = 5;
    const kept result = analyse(signal, params, samples, noise.size, 1);
    cr_assert(result.flagged == 1 && result.kurtosis[128 - 40] < 0.1, "%d flagged", result.flagged);
    recording_free(&noise);
}

/* Of a tone in a faint noise, as floats or doubles. */
static spate_status analyse_level(kept *result, spate_spectrum_params params, int bits,
                                  double level)
{
    static float narrow[4096];
    static double wide[SPATE_COUNT(narrow)];
    uint32_t seed = 1;
    for (size_t n = 0; n < SPATE_COUNT(wide); n++) {
        wide[n] = level * (cos(M_PI / 4 * (double)n) + 1e-6 * random_below(&seed, 10));
        narrow[n] = bits == 32 ? (float)wide[n] : 0;
    }
    const spate_signal signal = {1e6, SPATE_ENCODING_FLOAT, bits};
    const spate_samples samples = {bits == 32 ? (void *)narrow : wide,
                                   SPATE_COUNT(wide) * (size_t)bits / 8};
    spate_context *context = open_context(test_params());
    spate_spectrometer *spectrometer = NULL;
    assert_ok(
        spate_spectrometer_create(&spectrometer, context, &signal, &params, keep, result, &error));
    spate_status status = spate_spectrometer_push(spectrometer, &samples, NULL);
    if (status == SPATE_OK)
        status = spate_spectrometer_finish(spectrometer, NULL);
    spate_spectrometer_destroy(spectrometer);
    spate_context_destroy(context);
    return status;
}

Test(spectrometer, power_is_right_or_past_the_range_of_floats)
{
    static const double levels[] = {0, 1e-12, 1e15, 1e-200, 1e-30, 1e-20, 1e20, 3e38, 1e200};
    for (size_t i = 0; i < 4 * SPATE_COUNT(levels); i++) {
        const double level = levels[i / 4];
        const int bits = i % 2 ? 64 : 32;
        spate_spectrum_params params = apart();
        params.scaling = SPATE_SCALING_SPECTRUM;
        params.hold = i / 2 % 2;
        kept result = {0};
        if (bits == 32 && level != 0 && fabs(log10(level)) > 39)
            continue;
        const spate_status status = analyse_level(&result, params, bits, level);
        cr_assert_eq(status, i / 4 < 3 ? SPATE_OK : SPATE_ERROR_LIMIT, "%g in case %zu", level, i);
        if (status == SPATE_OK)
            cr_assert_leq(fabs(result.power[32] - level * level / 2), 1e-5 * level * level);
    }
}

Test(spectrometer, overlap_does_not_get_noise_flagged)
{
    const spate_signal signal = {1, SPATE_ENCODING_SIGNED, 8, 1, 0, 1, 1, -0.5, 1};
    recording noise = recording_new(signal, 1 << 18, 7);
    spate_spectrum_params params = apart();
    params.overlap = 0.95f;
    params.kurtosis = 3;
    cr_assert_leq(analyse(signal, params, noise.bytes, noise.size, 1).flagged, 4);
    params.kurtosis = 1;
    const int flagged = analyse(signal, params, noise.bytes, noise.size, 1).flagged;
    cr_assert(flagged > 55 && flagged < 110, "%d of 256, and 81 are expected", flagged);
    recording_free(&noise);
}

#define BREAK(change, status, words)                                                           \
    do {                                                                                       \
        spate_signal signal = {1e6, SPATE_ENCODING_SIGNED, 8};                                 \
        spate_spectrum_params params = spate_spectrum_defaults();                              \
        spate_spectrometer *spectrometer = NULL;                                               \
        change;                                                                                \
        assert_fails(spate_spectrometer_create(&spectrometer, context, &signal, &params, keep, \
                                               NULL, &error),                                  \
                     SPATE_ERROR_##status, words);                                             \
    } while (0)

Test(spectrometer, each_broken_rule_is_named)
{
    spate_context *context = open_context(test_params());
    BREAK(signal.rate = 0, ARGUMENT, "rate is 0");
    BREAK(signal.bits = 5, ARGUMENT, "bits is 5");
    BREAK(signal.encoding = SPATE_ENCODING_FLOAT, ARGUMENT, "a float has 32 or 64");
    BREAK(params.fft = 15, ARGUMENT, "fft is 15");
    BREAK(params.stokes = 1, ARGUMENT, "pairs of polarisations");
    BREAK((params.hold = SPATE_HOLD_MAX, params.kurtosis = 3), ARGUMENT, "does not go with");
    BREAK((params.fft = 1 << 24, signal.planes = 17), LIMIT, "past the limit");
    spate_context_destroy(context);
}
