/* From packed numbers to floats, for both backends. */
#ifndef SPATE_SIGNAL_SPECTROMETER_DECODE_H
#define SPATE_SIGNAL_SPECTROMETER_DECODE_H

#include "core/common.h"

#define SPATE_WORDS(X) X(PACKED) X(INT8) X(INT16) X(INT24) X(INT32) X(FLOAT32) X(FLOAT64)

typedef enum spate_word {
#define X(name) SPATE_WORD_##name,
    SPATE_WORDS(X)
#undef X
} spate_word;

typedef struct spate_decoder {
    spate_word word;
    int bits;
    bool swapped;
    /* An integer is made signed by flipping these bits, and is then (integer - zero) * scale. */
    uint32_t flip;
    float zero, scale;
    float levels[16]; /* of packed numbers */
} spate_decoder;

SPATE_INLINE uint32_t spate_swap32(uint32_t word)
{
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

SPATE_INLINE float spate_decode_integer(const spate_decoder *decoder, int integer)
{
    return ((float)integer - decoder->zero) * decoder->scale;
}

/* `data` is aligned to a number. Pass a constant `word`, so that the switch compiles away. */
SPATE_INLINE float spate_decode(const spate_decoder *decoder, spate_word word, const uint8_t *data,
                                ptrdiff_t index)
{
    switch (word) {
    case SPATE_WORD_PACKED: {
        const ptrdiff_t bit = index * decoder->bits;
        return decoder->levels[data[bit >> 3] >> (bit & 7) & ((1 << decoder->bits) - 1)];
    }
    case SPATE_WORD_INT8:
        return spate_decode_integer(decoder, (int8_t)(data[index] ^ decoder->flip));
    case SPATE_WORD_INT16: {
        const uint16_t stored = ((const uint16_t *)data)[index];
        const uint16_t ordered = decoder->swapped ? (uint16_t)(stored << 8 | stored >> 8) : stored;
        return spate_decode_integer(decoder, (int16_t)(ordered ^ decoder->flip));
    }
    case SPATE_WORD_INT24: {
        const uint8_t *bytes = data + 3 * index;
        const uint32_t stored = bytes[0] | bytes[1] << 8 | bytes[2] << 16;
        const uint32_t top = decoder->swapped ? spate_swap32(stored) : stored << 8;
        return spate_decode_integer(decoder, (int32_t)(top ^ decoder->flip << 8) >> 8);
    }
    case SPATE_WORD_INT32:
    case SPATE_WORD_FLOAT32: {
        const uint32_t stored = ((const uint32_t *)data)[index];
        const uint32_t ordered = decoder->swapped ? spate_swap32(stored) : stored;
        float value;
        memcpy(&value, &ordered, sizeof(value));
        return word == SPATE_WORD_INT32
                   ? spate_decode_integer(decoder, (int32_t)(ordered ^ decoder->flip))
                   : value;
    }
    default: {
        uint64_t stored = ((const uint64_t *)data)[index];
        if (decoder->swapped)
            stored = (uint64_t)spate_swap32((uint32_t)stored) << 32 |
                     spate_swap32((uint32_t)(stored >> 32));
        double value;
        memcpy(&value, &stored, sizeof(value));
        /* A value that is too small for a float must not be taken for silence. */
        return (float)value == 0 && value != 0 ? 1e-30f : (float)value;
    }
    }
}

/* Tests the stored number, since a finite double may decode to infinity. */
SPATE_INLINE bool spate_is_finite_number(const spate_decoder *decoder, const uint8_t *data,
                                         ptrdiff_t index)
{
    const int size = decoder->bits / 8, exponent = size == 4 ? 0x7f80 : 0x7ff0;
    const uint8_t *bytes = data + size * index;
    const int top =
        decoder->swapped ? bytes[0] << 8 | bytes[1] : bytes[size - 1] << 8 | bytes[size - 2];
    return (top & exponent) != exponent;
}

#endif
