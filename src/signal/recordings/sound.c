/* Compressed sound, which libsndfile decodes to floats. */
#include <sndfile.h>
#include <unistd.h>

#include "signal/recordings/recording.h"

static void close_sound(gpointer sound)
{
    sf_close(sound);
}

static spate_status read_decoded(spate_recording *self, uint8_t *memory, spate_samples *samples,
                                 spate_error *error)
{
    const sf_count_t frame = spate_instant_bits(&self->info.signal) / 8;
    SPATE_TRY(spate_input_check_stop(&self->input, error));
    samples->size =
        (size_t)(frame * sf_readf_float(self->state, (float *)memory, SPATE_READ_SIZE / frame));
    return sf_error(self->state)
               ? SPATE_BAD_FILE(error, "cannot read: %s", sf_strerror(self->state))
               : SPATE_OK;
}

spate_status spate_open_sound(spate_recording *self, int64_t start, spate_error *error)
{
    const int descriptor = fileno(self->input.file);
    if (self->input.is_pipe || lseek(descriptor, start, SEEK_SET) != start)
        return SPATE_BAD_FILE(error, "only PCM and float WAV can be read from a pipe");
    SF_INFO sound = {0};
    self->free_state = close_sound;
    self->state = sf_open_fd(descriptor, SFM_READ, &sound, SF_FALSE);
    if (!self->state)
        return SPATE_BAD_FILE(error, "it is not a WAV file that can be read: %s",
                              sf_strerror(NULL));
    self->info.signal =
        (spate_signal){sound.samplerate,           SPATE_ENCODING_FLOAT, 32,
                       .channels = sound.channels, .planes = 1,          .scale = 1};
    self->length = sound.frames < SF_COUNT_MAX ? 4.0 * (double)sound.frames * sound.channels : 0;
    self->read = read_decoded;
    return SPATE_OK;
}
