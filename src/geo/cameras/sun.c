/* The sun sensors of MicaSense and Parrot. */
#include "geo/cameras/tags.h"

#define DEGREES (G_PI / 180)

/* MicaSense's figure for a clear sky, used with its first sensor, which cannot measure it. */
#define DIFFUSE_OVER_DIRECT (1.0 / 6)

/* North, east and down. */
typedef struct direction {
    double north, east, down;
} direction;

static double gps_angle(const spate_frame_tags *tags, const char *key, char negative)
{
    g_autofree char *side_key = g_strconcat(key, "Ref", NULL);
    const char *side = spate_exif_text(tags, side_key);
    double parts[3];
    if (!side || spate_exif_numbers(tags, key, parts, 3) != 3)
        return NAN;
    return (*side == negative ? -DEGREES : DEGREES) * (parts[0] + parts[1] / 60 + parts[2] / 3600);
}

/* From noon on 1 January 2000. These cameras keep UTC. */
static double days_since_2000(const spate_frame_tags *tags)
{
    g_autofree char *text = g_strdup(spate_exif_text(tags, "DateTimeOriginal"));
    if (!spate_matches("\\d{4}:\\d\\d:\\d\\d \\d\\d:\\d\\d:\\d\\d", text))
        return NAN;
    text[4] = text[7] = '-';
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    return time ? (double)g_date_time_to_unix(time) / 86400 - 10957.5 : NAN;
}

/* By the Astronomical Almanac's short formulas, to about 0.01 degrees. NaN with no GPS. */
static direction toward_sun(const spate_frame_tags *tags)
{
    const double days = days_since_2000(tags), latitude = gps_angle(tags, "GPSLatitude", 'S');
    const double anomaly = (357.528 + 0.9856003 * days) * DEGREES;
    const double ecliptic =
        (280.460 + 0.9856474 * days + 1.915 * sin(anomaly) + 0.020 * sin(2 * anomaly)) * DEGREES;
    const double tilt = (23.439 - 4e-7 * days) * DEGREES;
    const double declination = asin(sin(tilt) * sin(ecliptic));
    const double hour = (280.46061837 + 360.98564736629 * days) * DEGREES +
                        gps_angle(tags, "GPSLongitude", 'W') -
                        atan2(cos(tilt) * sin(ecliptic), cos(ecliptic));
    return (direction){
        cos(latitude) * sin(declination) - sin(latitude) * cos(declination) * cos(hour),
        -cos(declination) * sin(hour),
        -sin(latitude) * sin(declination) - cos(latitude) * cos(declination) * cos(hour),
    };
}

static direction sensor_normal(const spate_frame_tags *tags)
{
    const double yaw = spate_xmp_number(tags, "DLS:Yaw", 0),
                 pitch = spate_xmp_number(tags, "DLS:Pitch", 0),
                 roll = spate_xmp_number(tags, "DLS:Roll", 0);
    return (direction){
        -cos(yaw) * sin(pitch) * cos(roll) - sin(yaw) * sin(roll),
        -sin(yaw) * sin(pitch) * cos(roll) + cos(yaw) * sin(roll),
        -cos(pitch) * cos(roll),
    };
}

/* By Fresnel's equations, from air through polycarbonate into Teflon. */
static double diffuser_transmission(double cosine)
{
    static const double indices[] = {1.000277, 1.6, 1.38};
    double sine = sqrt(1 - fmin(cosine * cosine, 1)), passed = 1;
    for (int i = 0; i < 2; i++) {
        const double from = indices[i], to = indices[i + 1];
        sine /= from;
        const double in = sqrt(1 - sine * sine), out = sqrt(1 - pow(from / to * sine, 2));
        passed *= 1 - pow((from * in - to * out) / (from * in + to * out), 2) / 2 -
                  pow((from * out - to * in) / (from * out + to * in), 2) / 2;
    }
    return passed;
}

/* Whether the firmware is an early one, which computed HorizontalIrradiance wrongly. */
static bool has_wrong_horizontal(const spate_frame_tags *tags)
{
    const char *version = GDALGetMetadataItem(tags->dataset, "TIFFTAG_SOFTWARE", NULL);
    const char *first_good = spate_matches("Altum", tags->model)          ? "v1.2.3"
                             : spate_matches("RedEdge(-M)?", tags->model) ? "v5.1.7"
                                                                          : NULL;
    return first_good && spate_matches("v\\d.*", version) && strverscmp(version, first_good) < 0;
}

double spate_micasense_irradiance(const spate_frame_tags *tags, bool *is_horizontal)
{
    const double horizontal = spate_xmp_number(tags, "HorizontalIrradiance", 0);
    const double unit = spate_xmp_number(tags, "IrradianceScaleToSIUnits", horizontal ? 0.01 : 1);
    *is_horizontal = true;
    if (horizontal > 0 && !has_wrong_horizontal(tags))
        return unit * horizontal;

    const direction sun = toward_sun(tags), normal = sensor_normal(tags);
    const double direct = spate_xmp_number(tags, "DirectIrradiance", 0),
                 scattered = spate_xmp_number(tags, "ScatteredIrradiance", 0);
    if (direct > 0 && scattered > 0 && sun.down < 0)
        return unit * (direct * -sun.down + scattered);

    const double measured = unit * spate_xmp_number(tags, "SpectralIrradiance",
                                                    spate_xmp_number(tags, "Irradiance", 0));
    const double cosine =
        sun.north * normal.north + sun.east * normal.east + sun.down * normal.down;
    *is_horizontal = sun.down < 0 && cosine > 0;
    return *is_horizontal ? measured / diffuser_transmission(cosine) *
                                (DIFFUSE_OVER_DIRECT - sun.down) / (DIFFUSE_OVER_DIRECT + cosine)
                          : measured;
}

enum {
    SEQUOIA_GAINS = 4,
    USUAL_GAIN = 1,
    FULL_COUNT = 65535,
};

/* Reads the counts per millisecond at each gain under the factory's lamp, or NaN. Each row of the
 * tag has the gain's index, the milliseconds, and the counts of two channels. */
static void read_gains(const spate_frame_tags *tags, const char *key, double *rates)
{
    double rows[SEQUOIA_GAINS][4];
    const int count = spate_xmp_numbers(tags, key, (double *)rows, 4 * SEQUOIA_GAINS) / 4;
    for (int gain = 0; gain < SEQUOIA_GAINS; gain++) {
        rates[gain] = NAN;
        for (int row = 0; row < count; row++)
            if (rows[row][0] == gain && rows[row][2] < FULL_COUNT)
                rates[gain] = rows[row][2] / rows[row][1];
    }
}

static double little_endian_16(const guchar *bytes)
{
    return bytes[0] | bytes[1] << 8;
}

/* Averages the readings of about the last second, which is steadier than any one of them. */
double spate_sequoia_irradiance(const spate_frame_tags *tags)
{
    /* Byte offsets within a reading. */
    enum {
        COUNT = 8,
        GAIN = 12,
        MILLISECONDS = 14,
        SIZE = 28,
    };
    g_autofree char *text = spate_xmp_text(tags, "IrradianceList");
    gsize size = 0;
    g_autofree guchar *list = text && *text ? g_base64_decode(text, &size) : NULL;
    double own[SEQUOIA_GAINS], golden[SEQUOIA_GAINS], sum = 0;
    read_gains(tags, "IrradianceCalibrationMeasurement", own);
    read_gains(tags, "IrradianceCalibrationMeasurementGolden", golden);

    int readings = 0;
    for (gsize at = 0; at + SIZE <= size; at += SIZE) {
        const int gain = (int)little_endian_16(list + at + GAIN);
        const double count = little_endian_16(list + at + COUNT);
        const double relative = gain == USUAL_GAIN     ? 1
                                : gain < SEQUOIA_GAINS ? own[gain] / own[USUAL_GAIN]
                                                       : NAN;
        const double rate = count / (relative * little_endian_16(list + at + MILLISECONDS));
        if (count < FULL_COUNT && isfinite(rate)) {
            sum += rate;
            readings++;
        }
    }

    /* Sensitivities are given for Parrot's reference unit, which was measured under the same
     * lamp. */
    double sensitivities[2] = {1};
    spate_xmp_numbers(tags, "IrradianceSensitivitiesGolden", sensitivities, 2);
    const double over_golden = own[USUAL_GAIN] / golden[USUAL_GAIN];
    return readings ? sum / readings / (over_golden > 0 ? over_golden : 1) / sensitivities[0] : 0;
}
