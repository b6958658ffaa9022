/* Checks a signal and its parameters, and makes the plan and the window. */
#include "signal/spectrometer/decoder.h"
#include "signal/spectrometer/spectrometer.h"

enum {
    MAX_STREAMS = 1 << 16,
};

static spate_status choose_word(spate_word *word, const spate_signal *signal, spate_error *error)
{
    const int bits = signal->bits;
    SPATE_REQUIRE((unsigned)signal->encoding <= SPATE_ENCODING_FLOAT, error,
                  "encoding is the unknown %d", signal->encoding);
    if (signal->encoding == SPATE_ENCODING_FLOAT) {
        SPATE_REQUIRE(bits == 32 || bits == 64, error, "bits is %d, and a float has 32 or 64",
                      bits);
        *word = bits == 32 ? SPATE_WORD_FLOAT32 : SPATE_WORD_FLOAT64;
        return SPATE_OK;
    }
    SPATE_REQUIRE(bits > 0 && bits <= 32 && (bits % 8 == 0 || 8 % bits == 0), error,
                  "bits is %d, not 1, 2, 4, 8, 16, 24 or 32", bits);
    *word = (spate_word)(SPATE_WORD_PACKED + bits / 8);
    return SPATE_OK;
}

spate_status spate_private_decoder_make(spate_decoder *decoder, const spate_signal *signal,
                                        spate_error *error)
{
    *decoder = (spate_decoder){.bits = signal->bits, .swapped = signal->is_big_endian};
    SPATE_TRY(choose_word(&decoder->word, signal, error));
    SPATE_REQUIRE(isfinite(signal->zero + signal->scale + signal->outer_level), error,
                  "zero, scale or outer_level is not finite");
    if (signal->encoding == SPATE_ENCODING_FLOAT)
        return SPATE_OK;

    const uint32_t half = 1u << (signal->bits - 1);
    decoder->flip = signal->encoding == SPATE_ENCODING_UNSIGNED ? half : 0;
    decoder->zero = (float)(signal->zero - decoder->flip);
    decoder->scale = signal->scale != 0 ? (float)signal->scale : 1;
    for (uint32_t code = 0; signal->bits < 8 && code < 2 * half; code++) {
        const int integer = (int)(code ^ decoder->flip ^ half) - (int)half;
        const bool outer =
            signal->bits == 2 && signal->outer_level != 0 && (integer == -2 || integer == 1);
        decoder->levels[code] = outer ? (float)copysign(signal->outer_level, integer)
                                      : spate_decode_integer(decoder, integer);
    }
    return SPATE_OK;
}

/* int(fft * overlap), as SciPy's users write it. The float is taken as the decimal that was typed.
 */
static int overlapping_samples(const spate_spectrum_params *params)
{
    const int nearest = (int)round(params->fft * (double)params->overlap);
    const bool exact = (float)((double)nearest / params->fft) == params->overlap;
    return exact ? nearest : (int)(params->fft * (double)params->overlap);
}

spate_status spate_spectrum_plan_make(spate_spectrum_plan *plan, const spate_signal *signal,
                                      const spate_spectrum_params *params, spate_error *error)
{
    SPATE_REQUIRE(signal, error, "signal is NULL");
    for (size_t i = 0; i < SPATE_COUNT(signal->reserved); i++)
        SPATE_REQUIRE(signal->reserved[i] == 0, error,
                      "signal has reserved fields that are not zero");
    SPATE_REQUIRE(signal->rate > 0 && isfinite(signal->rate), error,
                  "rate is %g, and must be above 0", signal->rate);
    SPATE_REQUIRE(signal->channels >= 0 && signal->planes >= 0, error,
                  "channels or planes is negative");
    const int square_term = params->kurtosis > 0;
    *plan = (spate_spectrum_plan){
        .parts = signal->is_complex ? 2 : 1,
        .channels = spate_max(signal->channels, 1),
        .planes = spate_max(signal->planes, 1),
        .fft = params->fft,
        .taps = params->taps,
        .hop = params->fft - overlapping_samples(params),
        .bins = signal->is_complex ? params->fft : params->fft / 2 + 1,
        .holds_max = params->hold == SPATE_HOLD_MAX,
        .terms = 1 + square_term + params->stokes,
        .square_term = square_term,
        .cross_term = params->stokes ? 1 + square_term : 0,
        .has_floats = signal->encoding == SPATE_ENCODING_FLOAT,
    };
    plan->stream_sums = plan->terms * plan->bins + SPATE_COUNTERS;
    const double streams = (double)plan->channels * plan->planes;
    if (streams > MAX_STREAMS || streams * plan->fft * plan->taps > SPATE_MAX_SEGMENT_SAMPLES)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "%.0f channels with an fft of %d and %d taps are past the limit of %d "
                          "channels, and %d for the product of the three",
                          streams, plan->fft, plan->taps, MAX_STREAMS, SPATE_MAX_SEGMENT_SAMPLES);
    SPATE_REQUIRE(!params->stokes || plan->channels % 2 == 0, error,
                  "stokes needs pairs of polarisations, and a plane has %d channels",
                  plan->channels);
    return spate_private_decoder_make(&plan->decoder, signal, error);
}

double spate_spectrum_window(float *weights, const spate_spectrum_params *params, double rate)
{
    /* The coefficients of harmonics 0, 1, 2 and so on, centred on the window's middle. */
    static const double cosines[][5] = {
        [SPATE_TAPER_HANN] = {0.5, 0.5},
        [SPATE_TAPER_HAMMING] = {0.54, 0.46},
        [SPATE_TAPER_BLACKMAN] = {0.42, 0.5, 0.08},
        [SPATE_TAPER_BLACKMANHARRIS] = {0.35875, 0.48829, 0.14128, 0.01168},
        [SPATE_TAPER_NUTTALL] = {0.3635819, 0.4891775, 0.1365995, 0.0106411},
        [SPATE_TAPER_FLATTOP] = {0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368},
        [SPATE_TAPER_BOXCAR] = {1},
    };
    const double *terms = cosines[params->window];
    const int length = params->fft * params->taps;
    double sum = 0, squares = 0;
    for (int n = 0; n < length; n++) {
        const double angle = M_PI * (2.0 * n / length - 1), lobes = angle * params->taps / 2;
        double weight = terms[0];
        for (size_t k = 1; k < SPATE_COUNT(cosines[0]) && terms[k] != 0; k++)
            weight += terms[k] * cos((double)k * angle);
        if (params->taps > 1 && lobes != 0)
            weight *= sin(lobes) / lobes;
        weights[n] = (float)weight;
        sum += weight;
        squares += weight * weight;
    }
    return params->scaling == SPATE_SCALING_DENSITY ? 1 / (rate * squares) : 1 / (sum * sum);
}

/* If two segments' powers have a correlation of c, their terms of the kurtosis have one of c^2. */
double spate_kurtosis_spread(const float *weights, const spate_spectrum_plan *plan)
{
    const int length = plan->fft * plan->taps, step = spate_divide_up(length, 4096);
    double energy = 0, variance = 1;
    for (int lag = 0; lag < length; lag += plan->hop) {
        double product = 0;
        for (int n = 0; n + lag < length; n += step)
            product += (double)weights[n] * weights[n + lag];
        if (lag == 0)
            energy = product;
        else
            variance += 2 * pow(product / energy, 4);
    }
    /* The formula for independent segments is itself only good to 1%. */
    return variance < 1.01 ? 1 : sqrt(variance);
}
