#include "signal/recordings/wav_sdr.h"

enum {
    SYSTEM_TIME = 16, /* Windows' eight 16-bit fields */
    WEEK = 7 * 86400,
    NO_GPS_SOLUTION = 252, /* an age of this or more means that there is no fix */
    GPS_EPOCH = 315964800,
    GPS_LEAD_IN_2000 = 13,
};

static double start_of_system_time(const uint8_t *bytes)
{
    int field[SYSTEM_TIME / 2];
    for (size_t i = 0; i < G_N_ELEMENTS(field); i++)
        field[i] = (int)spate_little_endian(bytes + 2 * i, 2);
    g_autoptr(GDateTime) time =
        g_date_time_new_utc(field[0], field[1], field[3], field[4], field[5], field[6]);
    return time ? spate_mjd_of((double)g_date_time_to_unix(time) + field[7] / 1e3) : 0;
}

static double attribute_in(const char *xml, const char *start)
{
    const char *at = strstr(xml, start);
    const double value = at && at[strlen(start)] ? g_ascii_strtod(at + strlen(start) + 1, NULL) : 0;
    return value > 0 && value < 1e15 ? value : 0;
}

/* SDR Console's chunk is XML in UTF-16, of which only the ASCII matters. The others copy
 * SpectraVue's: a start, a stop and the centre. Its first version had no stop. */
static spate_status read_auxi(spate_tuning *tuning, const uint8_t *body, size_t size,
                              spate_error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        if (body[i])
            g_string_append_c(text, (char)body[i]);
    if (strstr(text->str, "<?xml") || strstr(text->str, "<SDR-XML")) {
        const double seconds = attribute_in(text->str, "UTCSeconds=");
        tuning->center = attribute_in(text->str, "RadioCenterFreq=");
        tuning->start = seconds > 0 ? spate_mjd_of(seconds) : 0;
        return SPATE_OK;
    }
    const size_t at = size < 2 * SYSTEM_TIME + 4 ? SYSTEM_TIME : 2 * SYSTEM_TIME;
    if (size < at + 4)
        return SPATE_BAD_FILE(error, "its auxi chunk has only %zu bytes", size);
    tuning->center = (double)spate_little_endian(body + at, 4);
    tuning->start = start_of_system_time(body);
    return SPATE_OK;
}

spate_status spate_read_receiver_chunk(spate_tuning *tuning, const char *id, const uint8_t *body,
                                       size_t size, spate_error *error)
{
    if (g_str_equal(id, "auxi"))
        return read_auxi(tuning, body, size, error);
    if (size < 12)
        return SPATE_BAD_FILE(error, "its rcvr chunk has only %zu bytes", size);
    const double seconds = (double)spate_little_endian(body + 8, 4);
    tuning->center = (double)spate_little_endian(body, 4);
    tuning->start = seconds > 0 ? spate_mjd_of(seconds) : 0;
    return SPATE_OK;
}

void spate_kiwi_stamp(spate_kiwi_clock *self, const uint8_t *body, size_t size)
{
    self->stamp = size >= 10 && body[0] < NO_GPS_SOLUTION
                      ? (double)spate_little_endian(body + 2, 4) +
                            (double)spate_little_endian(body + 6, 4) / 1e9
                      : 0;
}

int64_t spate_kiwi_advance(spate_kiwi_clock *self, double size, double rate)
{
    const double step = remainder(self->stamp - self->last_stamp, WEEK);
    const double excess = step * rate - self->last_size;
    const bool is_timed = self->stamp > 0 && self->last_stamp > 0;
    double lost = 0;
    if (is_timed && fabs(excess) < self->last_size / 100) {
        if (self->timed_size == 0) {
            self->first_stamp = self->stamp;
            self->first_elapsed = self->elapsed;
        }
        self->timed_seconds += step;
        self->timed_size += self->last_size;
    } else if (is_timed && self->timed_size > 0 && excess > self->last_size / 2) {
        lost = round(step * self->timed_size / self->timed_seconds - self->last_size);
    }
    self->elapsed += lost + size;
    self->last_stamp = self->stamp;
    self->last_size = size;
    self->stamp = 0;
    return (int64_t)lost;
}

void spate_kiwi_refine(const spate_kiwi_clock *self, spate_recording_info *info)
{
    if (self->timed_size == 0)
        return;
    /* Less than this is only the rounding of the stamps. */
    const double rate = self->timed_size / self->timed_seconds;
    if (fabs(rate / info->signal.rate - 1) > 1e-6)
        info->signal.rate = rate;

    const double named = (info->tuning.start - spate_mjd_of(0)) * 86400;
    const double in_gps = named - GPS_EPOCH + GPS_LEAD_IN_2000 + spate_leap_seconds((int64_t)named);
    const double lead = remainder(self->first_stamp - self->first_elapsed / rate - in_gps, WEEK);
    if (info->tuning.start > 0 && fabs(lead) < 60)
        info->tuning.start += lead / 86400;
}
