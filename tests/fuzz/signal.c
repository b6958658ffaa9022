#include <spate/signal.h>

#include "fuzz.h"

/* Reads a bounded number of pieces, since a gap may stand for hours. */
static bool read_recording(const char *path, double rate)
{
    spate_recording_params params = spate_recording_defaults();
    params.rate = rate;
    spate_recording *recording = NULL;
    if (!FUZZ_CALL(spate_recording_open, &recording, path, &params))
        return false;
    const spate_recording_info *info = spate_recording_describe(recording);
    g_assert_true(info->signal.rate > 0 && info->signal.channels > 0 && info->signal.planes > 0);
    g_autofree uint8_t *memory = g_try_malloc(info->read_size);
    bool taken = memory;
    spate_samples samples = {.size = 1};
    for (int i = 0; i < 64 && taken && samples.size; i++) {
        taken = FUZZ_CALL(spate_recording_read, recording, memory, &samples);
        if (taken && samples.data && samples.size)
            g_assert_true((const uint8_t *)samples.data + samples.size +
                              samples.stride * (size_t)(info->signal.planes - 1) <=
                          memory + info->read_size);
    }
    spate_recording_close(recording);
    return taken;
}

bool fuzz_sigmf(fuzz_input input)
{
    static const char silence[4096];
    fuzz_file("a.sigmf-data", (fuzz_input){silence, sizeof(silence)});
    return read_recording(fuzz_file("a.sigmf-meta", input), SPATE_AUTO);
}

bool fuzz_guppi(fuzz_input input)
{
    return read_recording(fuzz_file("a.guppi", input), SPATE_AUTO);
}

bool fuzz_vdif(fuzz_input input)
{
    const char *path = fuzz_file("a.vdif", input);
    return read_recording(path, SPATE_AUTO) || read_recording(path, 4096);
}

bool fuzz_dada(fuzz_input input)
{
    return read_recording(fuzz_file("a.dada", input), SPATE_AUTO);
}

bool fuzz_wav(fuzz_input input)
{
    return read_recording(fuzz_file("a.wav", input), SPATE_AUTO);
}
