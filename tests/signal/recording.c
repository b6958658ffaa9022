#include "signal/recording.h"

spate_signal draw_signal(uint32_t *seed)
{
    static const int sizes[] = {1, 2, 4, 8, 8, 8, 16, 24, 32, 32, 64};
    const uint32_t kind = random_below(seed, SPATE_COUNT(sizes));
    spate_signal signal = {.rate = 3e9, .bits = sizes[kind]};
    signal.encoding = kind >= 9 ? SPATE_ENCODING_FLOAT : (spate_encoding)random_below(seed, 2);
    signal.is_complex = (int)random_below(seed, 2);
    signal.is_big_endian = (int)random_below(seed, 2);
    signal.channels = random_below(seed, 2) ? 1 : 2 + (int)random_below(seed, 3);
    signal.planes = random_below(seed, 2) ? 1 : 3;
    signal.zero = signal.encoding == SPATE_ENCODING_UNSIGNED ? ldexp(1, signal.bits - 1) - 0.5 : 0;
    signal.scale = ldexp(3, -signal.bits);
    signal.outer_level = random_below(seed, 2) ? 3.316505 : 0;
    return signal;
}

static double draw_number(const spate_signal *signal, uint32_t *seed, uint64_t *code)
{
    const uint64_t noise =
        (uint64_t)random_below(seed, 1 << 16) << 16 | random_below(seed, 1 << 16);
    if (signal->encoding == SPATE_ENCODING_FLOAT) {
        const double wide = (double)noise / 1e9 - 2;
        const float narrow = (float)wide;
        *code = 0;
        memcpy(code, signal->bits == 64 ? (const void *)&wide : &narrow, (size_t)signal->bits / 8);
        return wide;
    }
    const int64_t levels = (int64_t)1 << signal->bits, rank = (int64_t)noise % levels;
    const int64_t integer = signal->encoding == SPATE_ENCODING_SIGNED ? rank - levels / 2 : rank;
    *code = (uint64_t)integer & (uint64_t)(levels - 1);
    if (signal->bits == 2 && signal->outer_level != 0 && rank % 3 == 0)
        return rank ? signal->outer_level : -signal->outer_level;
    return ((double)integer - signal->zero) * signal->scale;
}

static void pack(uint8_t *plane, size_t index, const spate_signal *signal, uint64_t code)
{
    const size_t bit = index * (size_t)signal->bits, bytes = (size_t)signal->bits / 8;
    if (bytes == 0)
        plane[bit / 8] |= (uint8_t)(code << bit % 8);
    for (size_t i = 0; i < bytes; i++)
        plane[bit / 8 + (signal->is_big_endian ? bytes - 1 - i : i)] = (uint8_t)(code >> 8 * i);
}

recording recording_new(spate_signal signal, size_t instants, uint32_t seed)
{
    instants = spate_align(instants, 8);
    const size_t parts = signal.is_complex ? 2 : 1, samples = instants * (size_t)signal.channels;
    const size_t planes = (size_t)signal.planes, size = samples * parts * (size_t)signal.bits / 8;
    const recording self = {signal, instants, size, calloc(planes, size),
                            calloc(planes * samples, sizeof(double complex))};
    for (size_t plane = 0; plane < planes; plane++) {
        for (size_t number = 0; number < samples * parts; number++) {
            uint64_t code = 0;
            const double value = draw_number(&signal, &seed, &code);
            self.values[plane * samples + number / parts] += number % parts ? value * I : value;
            pack(self.bytes + plane * size, number, &signal, code);
        }
    }
    return self;
}

void recording_spoil(recording *self, size_t number, double value)
{
    const float narrow = (float)value;
    uint64_t code = 0;
    memcpy(&code, self->signal.bits == 64 ? (const void *)&value : &narrow,
           (size_t)self->signal.bits / 8);
    pack(self->bytes, number, &self->signal, code);
    self->values[self->signal.is_complex ? number / 2 : number] = NAN;
}

void recording_free(recording *self)
{
    free(self->bytes);
    free(self->values);
}

double complex recording_at(const recording *self, int stream, size_t instant)
{
    const size_t channels = (size_t)self->signal.channels;
    return self->values[((size_t)stream / channels * self->instants + instant) * channels +
                        (size_t)stream % channels];
}
