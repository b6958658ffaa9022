/* SDRangel's: the rate, the centre, the start, the bits and a CRC, and then complex samples. */
#include "signal/recordings/recording.h"

enum {
    CHECKED = 28,
    HEADER = 32,
};

static uint32_t crc32_of(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * size; bit++)
        crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    return ~crc;
}

spate_status spate_open_sdriq(spate_recording *self, spate_error *error)
{
    uint8_t header[HEADER];
    size_t count = 0;
    SPATE_TRY(spate_input_read(&self->input, header, HEADER, &count, error));
    if (count < HEADER || crc32_of(header, CHECKED) != spate_little_endian(header + CHECKED, 4))
        return SPATE_BAD_FILE(error, "its header is cut short or fails its CRC");
    const int bits = (int)spate_little_endian(header + 20, 4);
    if (bits != 16 && bits != 24)
        return SPATE_BAD_FILE(error, "its sample size is %d, not 16 or 24", bits);

    self->info.format = "SDRangel";
    self->info.signal = (spate_signal){
        .rate = (double)spate_little_endian(header, 4),
        .bits = bits == 16 ? 16 : 32,
        .is_complex = 1,
        .channels = 1,
        .planes = 1,
        .scale = ldexp(1, 1 - bits),
    };
    self->info.tuning.center = (double)spate_little_endian(header + 4, 8);
    /* Older versions store seconds, and newer ones milliseconds. */
    const double time = (double)spate_little_endian(header + 12, 8);
    self->info.tuning.start = time > 0 ? spate_mjd_of(time < 1e11 ? time : time / 1e3) : 0;
    self->span.size = SPATE_TO_THE_END;
    return SPATE_OK;
}
