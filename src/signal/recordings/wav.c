/* WAV as RIFF, RIFX, RF64, BW64 or Wave64. Every data chunk is a span. A file's chunks are walked
 * once to describe it, and again to read it. */
#include "signal/recordings/recording.h"
#include "signal/recordings/wav_sdr.h"

enum {
    PCM = 1,
    FLOAT = 3,
    EXTENSIBLE = 0xfffe,
    ID3V1_SIZE = 128,
    LONGEST_BODY = 1 << 16,        /* bytes of a chunk that are parsed */
    LEAST_PLACEHOLDER = 0x7fff0000 /* of the sizes that programs write to a pipe */
};

typedef struct format {
    int64_t tag, channels, rate, frame, bits;
} format;

typedef struct wav {
    bool is_wave64, is_big_endian;
    int64_t riff_end;
    int64_t long_size; /* of the data in RF64, or -1 */
    format format;
    spate_tuning receiver;
    spate_kiwi_clock clock;
    bool has_kiwi;

    bool has_data, follows_data; /* a data chunk was seen; it was the latest chunk */
    int64_t last_size;           /* of the last chunk */
} wav;

typedef struct chunk {
    char id[5];
    int64_t size;
} chunk;

static int64_t number_at(const wav *state, const uint8_t *bytes, int size)
{
    const uint64_t value = spate_little_endian(bytes, size);
    return (int64_t)MIN(state->is_big_endian ? GUINT64_SWAP_LE_BE(value) >> (64 - 8 * size) : value,
                        SPATE_TO_THE_END);
}

/* Wave64's ids are GUIDs that start as RIFF's do, and its sizes count the header. */
static int header_size(const wav *state)
{
    return state->is_wave64 ? 24 : 8;
}

static chunk chunk_at(const wav *state, const uint8_t *bytes)
{
    chunk found = {.size = state->is_wave64 ? MAX(number_at(state, bytes + 16, 8) - 24, 0)
                                            : number_at(state, bytes + 4, 4)};
    memcpy(found.id, bytes, 4);
    return found;
}

static spate_status read_format(wav *state, const uint8_t *body, size_t size, spate_error *error)
{
    if (size < 16)
        return SPATE_BAD_FILE(error, "its fmt chunk has only %zu bytes", size);
    format found = {number_at(state, body, 2), number_at(state, body + 2, 2),
                    number_at(state, body + 4, 4), number_at(state, body + 12, 2),
                    number_at(state, body + 14, 2)};
    if (found.tag == EXTENSIBLE && size >= 28)
        found.tag = number_at(state, body + 24, 4);
    if (found.channels == 0 || found.frame == 0)
        return SPATE_BAD_FILE(error, "its fmt chunk has no channels, or frames of no bytes");
    if (found.tag == PCM || found.tag == FLOAT) {
        /* Some recorders leave a stereo frame's size when they write four channels. */
        const int64_t frame = found.channels * ((found.bits + 7) / 8);
        if (found.frame > frame)
            return SPATE_BAD_FILE(error,
                                  "its frames have %d bytes for %d channels of %d bits, and it "
                                  "does not say which hold the samples",
                                  (int)found.frame, (int)found.channels, (int)found.bits);
        found.frame = frame;
    }
    if (state->format.channels && memcmp(&found, &state->format, sizeof(found)) != 0)
        return SPATE_BAD_FILE(error, "it has fmt chunks that differ");
    state->format = found;
    return SPATE_OK;
}

static spate_status read_receiver(spate_recording *self, wav *state, const chunk *next,
                                  const uint8_t *body, size_t size, spate_error *error)
{
    spate_tuning found = {0};
    SPATE_TRY(spate_read_receiver_chunk(&found, next->id, body, size, error));
    const bool is_settled = state->receiver.center != 0 || (self->input.is_pipe && state->has_data);
    if (is_settled && found.center != state->receiver.center)
        return SPATE_BAD_FILE(error, "a later %s chunk retunes it to %.10g Hz", next->id,
                              found.center);
    if (!is_settled)
        state->receiver = found;
    return SPATE_OK;
}

static spate_status read_chunk(spate_recording *self, wav *state, const chunk *next,
                               spate_error *error)
{
    const uint8_t *body = NULL;
    size_t size = 0;
    SPATE_TRY(
        spate_input_peek(&self->input, (size_t)MIN(next->size, LONGEST_BODY), &body, &size, error));
    if (g_str_equal(next->id, "fmt ")) {
        SPATE_TRY(read_format(state, body, size, error));
    } else if (g_str_equal(next->id, "auxi") || g_str_equal(next->id, "rcvr")) {
        SPATE_TRY(read_receiver(self, state, next, body, size, error));
    } else if (g_str_equal(next->id, "kiwi")) {
        spate_kiwi_stamp(&state->clock, body, size);
        state->has_kiwi = true;
    } else if (g_str_equal(next->id, "ds64") && size >= 16) {
        state->riff_end = 8 + number_at(state, body, 8);
        state->long_size = number_at(state, body + 8, 8);
    }
    state->follows_data = false;
    state->last_size = next->size;
    return spate_input_skip(&self->input, next->size, error);
}

/* Whether what follows the samples is a chunk, rather than more of them. */
static bool is_chunk(const spate_recording *self, const wav *state, const uint8_t *bytes,
                     size_t count)
{
    if (count < (size_t)header_size(state))
        return false;
    const chunk found = chunk_at(state, bytes);
    return strspn(found.id, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS " _") == 4 &&
           (g_str_equal(found.id, "data") ||
            found.size <=
                (self->input.is_pipe ? SPATE_READ_SIZE : self->input.size - self->input.position));
}

/* A recorder that is killed, or passes 4 GiB, leaves more in the file than its header counts. */
static void take_the_rest(spate_recording *self, wav *state, spate_span *span)
{
    const spate_input *input = &self->input;
    if (!state->follows_data ||
        !(input->is_pipe || state->last_size == 0 || input->size > state->riff_end + ID3V1_SIZE)) {
        spate_recording_warn(self, "what follows byte %lld is not a chunk, and is left out",
                             (long long)input->position);
        return;
    }
    if (!input->is_pipe || state->last_size > 0)
        spate_recording_warn(self, "it is longer than its header says, and is read to its end");
    span->size = SPATE_TO_THE_END;
}

static spate_status take_data(spate_recording *self, wav *state, int64_t size, spate_span *span,
                              spate_error *error)
{
    const spate_input *input = &self->input;
    if (!state->is_wave64 && size == UINT32_MAX)
        size = state->long_size >= 0 ? state->long_size : SPATE_TO_THE_END;
    else if (input->is_pipe && size >= LEAST_PLACEHOLDER)
        size = SPATE_TO_THE_END;
    if (!input->is_pipe && size < SPATE_TO_THE_END && size > input->size - input->position)
        spate_recording_warn(self, "it is shorter than its header says");

    const int64_t frame = MAX(state->format.frame, 1);
    if (state->clock.last_size != floor(state->clock.last_size))
        return SPATE_BAD_FILE(error, "a data chunk before its last ends in the middle of a sample");
    *span = (spate_span){frame * spate_kiwi_advance(&state->clock, (double)size / (double)frame,
                                                    (double)state->format.rate),
                         size};
    state->has_data = state->follows_data = true;
    state->last_size = size;
    return SPATE_OK;
}

static spate_status next_span(spate_recording *self, spate_span *span, spate_error *error)
{
    wav *state = self->state;
    while (span->size == 0) {
        const uint8_t *bytes = NULL;
        size_t count = 0, padding = (size_t)(-state->last_size & (state->is_wave64 ? 7 : 1));
        SPATE_TRY(spate_input_peek(&self->input, padding + (size_t)header_size(state), &bytes,
                                   &count, error));
        if (count < padding + (size_t)header_size(state))
            return SPATE_OK;
        /* Some writers leave the padding out. */
        if (!is_chunk(self, state, bytes + padding, count - padding) &&
            is_chunk(self, state, bytes, count))
            padding = 0;
        const chunk next = chunk_at(state, bytes + padding);
        if (g_ascii_strcasecmp(next.id, "RIFF") == 0 || g_str_equal(next.id, "RF64"))
            return SPATE_BAD_FILE(error, "another WAV file is joined to its end");
        if (state->has_data && !is_chunk(self, state, bytes + padding, count - padding)) {
            SPATE_TRY(spate_input_peek(&self->input, ID3V1_SIZE + 2, &bytes, &count, error));
            if (count == ID3V1_SIZE + 2 && !g_str_has_prefix(next.id, "ID3"))
                take_the_rest(self, state, span);
            return SPATE_OK;
        }
        SPATE_TRY(spate_input_skip(&self->input, (int64_t)padding + header_size(state), error));
        SPATE_TRY(g_str_equal(next.id, "data") ? take_data(self, state, next.size, span, error)
                                               : read_chunk(self, state, &next, error));
    }
    return SPATE_OK;
}

static bool starts_with(const uint8_t *bytes, size_t size, size_t at, const char *text)
{
    return size >= at + strlen(text) && memcmp(bytes + at, text, strlen(text)) == 0;
}

bool spate_is_wav(const uint8_t *bytes, size_t size)
{
    static const char *const kinds[] = {"RIFF", "RIFX", "RF64", "BW64"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (starts_with(bytes, size, 0, kinds[i]))
            return starts_with(bytes, size, 8, "WAVE");
    return starts_with(bytes, size, 0, "riff") && starts_with(bytes, size, 24, "wave");
}

/* Fills in `found` from all of a file's chunks, or from those before a pipe's samples. */
static spate_status walk_chunks(spate_recording *self, wav *found, const uint8_t *header,
                                spate_error *error)
{
    wav *state = self->state = g_new(wav, 1);
    self->free_state = g_free;
    self->next_span = next_span;
    spate_input *input = &self->input;
    *state = (wav){header[0] == 'r', header[3] == 'X', .long_size = -1};
    state->riff_end = input->position + header_size(state) + chunk_at(state, header).size;
    SPATE_TRY(spate_input_skip(input, state->is_wave64 ? 40 : 12, error));
    SPATE_TRY(next_span(self, &self->span, error));
    const wav at_first = *state;
    if (!input->is_pipe)
        SPATE_TRY(spate_measure_spans(self, error));
    *found = *state;
    *state = at_first;
    return SPATE_OK;
}

static spate_status describe_samples(spate_recording *self, const wav *found, int64_t start,
                                     spate_error *error)
{
    const format *stated = &found->format;
    if (!stated->channels || !found->has_data)
        return SPATE_BAD_FILE(error, "it has no %s chunk", stated->channels ? "data" : "fmt");
    if (stated->tag != PCM && stated->tag != FLOAT) {
        g_clear_pointer(&self->state, g_free);
        return spate_open_sound(self, start, error);
    }
    const int bits = (int)(8 * stated->frame / stated->channels);
    g_autofree char *name = g_strdup_printf("r%c%d", stated->tag == FLOAT ? 'f' : 'i', bits);
    spate_signal *signal = &self->info.signal;
    if (spate_sample_format_parse(signal, name, "", NULL) != SPATE_OK)
        return SPATE_BAD_FILE(error, "its samples have %d bits, which is not read", bits);
    if (bits == 8) {
        signal->encoding = SPATE_ENCODING_UNSIGNED;
        signal->zero = 128;
    }
    signal->is_big_endian = found->is_big_endian && bits > 8;
    signal->channels = (int)stated->channels;
    signal->rate = (double)stated->rate;
    return SPATE_OK;
}

static bool holds_iq(const spate_recording *self, const wav *found)
{
    spate_signal given = {0};
    if (self->params.sample_format &&
        spate_sample_format_parse(&given, self->params.sample_format, "", NULL) == SPATE_OK)
        return given.is_complex;
    /* Programs put the same chunks in their recordings of demodulated sound. */
    const int by_name = spate_name_says_iq(self->path), channels = self->info.signal.channels;
    const bool by_chunks = found->has_kiwi || found->receiver.center != 0;
    const char *dot = strrchr(self->path, '.');
    if (dot)
        spate_sample_format_parse(&given, dot + 1, "", NULL);
    return self->params.iq || given.is_complex ||
           ((channels == 2 || channels == 4) && by_name + by_chunks > 0);
}

spate_status spate_open_wav(spate_recording *self, spate_error *error)
{
    const int64_t start = self->input.position;
    const uint8_t *header = NULL;
    size_t size = 0;
    SPATE_TRY(spate_input_peek(&self->input, 40, &header, &size, error));
    wav found = {0};
    if (size == 40 && spate_is_wav(header, size)) {
        SPATE_TRY(walk_chunks(self, &found, header, error));
        SPATE_TRY(describe_samples(self, &found, start, error));
    } else if (starts_with(header, size, 0, "fLaC") || starts_with(header, size, 0, "OggS")) {
        /* Only known formats go to libsndfile, which opens other files to identify an unknown one.
         */
        SPATE_TRY(spate_open_sound(self, start, error));
    } else {
        return SPATE_BAD_FILE(error, "it is not a WAV file");
    }

    self->info.format = "WAV";
    self->info.tuning.start = found.receiver.start;
    spate_signal *signal = &self->info.signal;
    signal->is_complex = holds_iq(self, &found);
    SPATE_REQUIRE(!signal->is_complex || signal->channels % 2 == 0, error,
                  "I and Q need pairs of channels, and it has %d", signal->channels);
    if (signal->is_complex) {
        signal->channels /= 2;
        self->info.tuning.center = found.receiver.center;
    }
    SPATE_TRY(spate_read_name(self, signal->is_complex, error));
    spate_kiwi_refine(&found.clock, &self->info);
    return SPATE_OK;
}
