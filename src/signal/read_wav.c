#include <sndfile.h>
#include <unistd.h>

#include "signal/recording.h"

enum {
    ID3V1_SIZE = 128,
};

static void close_sound(gpointer sound)
{
    sf_close(sound);
}

static spate_status check_end(spate_recording *self, spate_error *error)
{
    return sf_error(self->state)
               ? SPATE_BAD_FILE(error, "cannot read: %s", sf_strerror(self->state))
               : SPATE_OK;
}

static sf_count_t piece_size(const spate_recording *self)
{
    const sf_count_t frame = spate_instant_bits(&self->info.signal) / 8;
    return SPATE_READ_SIZE / frame * frame;
}

static spate_status read_packed(spate_recording *self, uint8_t *memory, spate_samples *samples,
                                spate_error *error)
{
    samples->size = (size_t)sf_read_raw(self->state, memory, piece_size(self));
    return check_end(self, error);
}

static spate_status read_decoded(spate_recording *self, uint8_t *memory, spate_samples *samples,
                                 spate_error *error)
{
    samples->size =
        sizeof(float) * (size_t)sf_read_float(self->state, (float *)memory,
                                              piece_size(self) / (sf_count_t)sizeof(float));
    return check_end(self, error);
}

static const char *packed_format(int format)
{
    static const char *const names[] = {
        [SF_FORMAT_PCM_S8] = "ri8",  [SF_FORMAT_PCM_16] = "ri16", [SF_FORMAT_PCM_24] = "ri24",
        [SF_FORMAT_PCM_32] = "ri32", [SF_FORMAT_PCM_U8] = "ru8",  [SF_FORMAT_FLOAT] = "rf32",
        [SF_FORMAT_DOUBLE] = "rf64",
    };
    const size_t subtype = (size_t)(format & SF_FORMAT_SUBMASK);
    return subtype < G_N_ELEMENTS(names) && (format & SF_FORMAT_TYPEMASK) != SF_FORMAT_FLAC
               ? names[subtype]
               : NULL;
}

static bool holds_iq(const spate_recording *self, int channels)
{
    spate_signal given = {0};
    if (self->params.sample_format &&
        spate_sample_format_parse(&given, self->params.sample_format, "", NULL) == SPATE_OK)
        return given.is_complex;
    g_autofree char *name = g_path_get_basename(self->path);
    return self->params.iq ||
           (channels == 2 && g_regex_match_simple("^baseband_|_(IQ|RF)[_.]", name, G_REGEX_RAW, 0));
}

/* A recorder that is killed, or passes 4 GiB, leaves more in the file than its header counts. */
static bool outgrew_header(const spate_recording *self)
{
    uint32_t riff[2];
    char after[3];
    const int file = fileno(self->file);
    return pread(file, riff, sizeof(riff), 0) == sizeof(riff) && memcmp(riff, "RIFF", 4) == 0 &&
           self->file_size > 8 + (int64_t)riff[1] + ID3V1_SIZE &&
           pread(file, after, sizeof(after), 8 + (off_t)riff[1]) == sizeof(after) &&
           memcmp(after, "ID3", 3) != 0;
}

static spate_status read_to_the_end(spate_recording *self, spate_error *error)
{
    /* libsndfile leaves the descriptor at the first sample. */
    const off_t first = lseek(fileno(self->file), 0, SEEK_CUR);
    close_sound(g_steal_pointer(&self->state));
    if (fseeko(self->file, first, SEEK_SET) != 0)
        return SPATE_BAD_FILE(error, "cannot seek to its samples");
    spate_recording_warn(self, "it is longer than its header says, and is read to its end");
    spate_read_spans(self, NULL);
    return SPATE_OK;
}

spate_status spate_open_wav(spate_recording *self, spate_error *error)
{
    SF_INFO sound = {0};
    self->free_state = close_sound;
    self->state = sf_open_fd(fileno(self->file), SFM_READ, &sound, SF_FALSE);
    if (!self->state)
        return SPATE_BAD_FILE(error, "it is not a WAV file that can be read: %s",
                              sf_strerror(NULL));

    spate_signal *signal = &self->info.signal;
    const char *packed = packed_format(sound.format);
    SPATE_TRY(spate_sample_format_parse(signal, packed ? packed : "rf32", "", error));
    if (signal->encoding == SPATE_ENCODING_UNSIGNED)
        *signal = (spate_signal){.encoding = SPATE_ENCODING_UNSIGNED,
                                 .bits = 8,
                                 .planes = 1,
                                 .zero = 128,
                                 .scale = 1 / 128.0};
    signal->is_big_endian = packed && sf_command(self->state, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0);
    signal->is_complex = holds_iq(self, sound.channels);
    SPATE_REQUIRE(!signal->is_complex || sound.channels % 2 == 0, error,
                  "I and Q need pairs of channels, and it has %d", sound.channels);
    signal->channels = sound.channels / (signal->is_complex ? 2 : 1);
    signal->rate = sound.samplerate;
    if (signal->is_complex)
        spate_read_name(self);

    /* libsndfile shortens the samples to the file, and says so only here. */
    char log[4096] = {0};
    sf_command(self->state, SFC_GET_LOG_INFO, log, sizeof(log));
    if (g_regex_match_simple("^data *: \\d+ \\(should be", log, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        spate_recording_warn(self, "it is shorter than its header says");
    self->info.format = "WAV";
    self->read = packed ? read_packed : read_decoded;
    return packed && outgrew_header(self) ? read_to_the_end(self, error) : SPATE_OK;
}
