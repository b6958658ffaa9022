/* After the VDIF specification 1.1.1, and DiFX's vdifio.h for the extended headers. */
#include "signal/recordings/vdif_frame.h"

static uint32_t field(const uint8_t *header, size_t word, int shift, int bits)
{
    uint32_t value;
    memcpy(&value, header + 4 * word, sizeof(value));
    return value >> shift & (uint32_t)(((uint64_t)1 << bits) - 1);
}

bool spate_vdif_is_fill(const uint8_t *bytes)
{
    return field(bytes, 0, 0, 32) == 0x11223344 && field(bytes, 1, 0, 32) == 0x11223344;
}

static void parse_extension(spate_vdif_frame *frame, const uint8_t *header)
{
    frame->version = (int)field(header, 4, 24, 8);
    /* It is the bandwidth, in kHz or MHz. */
    if (frame->version == 1 || frame->version == 3)
        frame->rate = field(header, 4, 0, 23) * (field(header, 4, 23, 1) ? 1e6 : 1e3) *
                      (frame->is_complex ? 1 : 2);
    if (frame->version == 3) {
        frame->tuning = field(header, 6, 0, 32) * 1e6 / (1 << 24);
        frame->is_lower_sideband = !field(header, 7, 16, 1);
    }
    if (frame->version == 4 && field(header, 4, 16, 8) > 0) {
        frame->mask_length = (int)MIN(field(header, 4, 16, 8), 64);
        memcpy(&frame->mask, header + 24, sizeof(frame->mask));
        frame->mask &= UINT64_MAX >> (64 - frame->mask_length);
    }
}

spate_vdif_frame spate_vdif_parse(const uint8_t *bytes, size_t size)
{
    /* Epochs are half years from 2000, in which every fourth year is a leap year. */
    const int64_t years = field(bytes, 1, 25, 5), july = field(bytes, 1, 24, 1);
    const int64_t epoch =
        86400 * (10957 + 365 * years + (years + 3) / 4 + july * (181 + (years % 4 == 0)));
    spate_vdif_frame frame = {
        .legacy = field(bytes, 0, 30, 1),
        .is_complex = field(bytes, 3, 31, 1),
        .bits = (int)field(bytes, 3, 26, 5) + 1,
        .channels = 1 << MIN(field(bytes, 2, 24, 5), 30),
        .thread = (int)field(bytes, 3, 16, 10),
        .station = (int)field(bytes, 3, 0, 16),
        .number = (int)field(bytes, 1, 0, 24),
        .size = 8 * (size_t)field(bytes, 2, 0, 24),
        .second = epoch + spate_leap_seconds(epoch) + field(bytes, 0, 0, 30),
        .mask_length = 1,
        .mask = 1,
    };
    if (!frame.legacy && size >= SPATE_VDIF_HEADER)
        parse_extension(&frame, bytes);
    frame.invalid = field(bytes, 0, 31, 1) || frame.size == 0 || frame.mask == 0 ||
                    spate_vdif_is_fill(bytes) || spate_vdif_is_fill(bytes + size / 8 * 8 - 8);
    return frame;
}

spate_status spate_vdif_check(const spate_vdif_frame *first, const spate_vdif_frame *each,
                              spate_error *error)
{
    const char *changed = each->size != first->size                 ? "frame length"
                          : each->legacy != first->legacy           ? "header length"
                          : each->bits != first->bits               ? "bits per sample"
                          : each->channels != first->channels       ? "number of channels"
                          : each->is_complex != first->is_complex   ? "data type"
                          : each->version != first->version         ? "extended version"
                          : each->rate != first->rate               ? "sample rate"
                          : each->mask_length != first->mask_length ? "validity mask's length"
                          : each->thread != first->thread           ? NULL
                          : each->station != first->station         ? "station of a thread"
                          : each->tuning != first->tuning           ? "tuning of a thread"
                          : each->is_lower_sideband != first->is_lower_sideband
                              ? "sideband of a thread"
                              : NULL;
    return changed ? SPATE_BAD_FILE(error, "the %s changes from one frame's header to another's",
                                    changed)
                   : SPATE_OK;
}

double spate_vdif_mjd(const spate_vdif_frame *frame, double per_second)
{
    const int leaps = spate_leap_seconds(frame->second - spate_leap_seconds(frame->second));
    return spate_mjd_of((double)(frame->second - leaps) + frame->number / per_second);
}
