/* Numbers, times and positions as headers give them. `keys` maps strings to strings. */
#ifndef SPATE_SIGNAL_RECORDINGS_HEADER_H
#define SPATE_SIGNAL_RECORDINGS_HEADER_H

#include <spate/recording.h>

#include "signal/recordings/input.h"

static inline uint64_t spate_little_endian(const uint8_t *bytes, int size)
{
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

/* A header's text, or NULL if it is missing or left blank. */
const char *spate_header_text(GHashTable *keys, const char *key);

/* If the key is missing, `*number` keeps its default. A default of NaN makes the key required. */
spate_status spate_header_number(double *number, GHashTable *keys, const char *key, double least,
                                 double most, bool whole, spate_error *error);

/* Sets the source, its position and the telescope. The position is in hours and in degrees, with or
 * without colons. Any may be NULL. */
void spate_describe_source(spate_tuning *tuning, const char *source, const char *right_ascension,
                           const char *declination, const char *telescope);

/* Microseconds since 1970, or 0 unless the text is ISO 8601. With no zone, it is in UTC. */
int64_t spate_parse_time(const char *text);

/* Seconds since 1970 are as POSIX counts them, with no leap seconds. */
static inline double spate_mjd_of(double seconds)
{
    return 40587 + seconds / 86400;
}

/* The leap seconds between the start of 2000 and this time. */
int spate_leap_seconds(int64_t seconds);

#endif
