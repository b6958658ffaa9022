/* The models are those of DJI's Image Processing Guides, MicaSense's imageprocessing library and
 * Parrot's application notes SEQ-AN-01 and 02. */
#include "geo/cameras/tags.h"
#include "geo/raster/tiff.h"

/* Sensors have 10 or 12 bits, at the top of a 16-bit sample. */
#define SATURATED (511.0 / 512)

static CPLXMLNode *parse_xmp(GDALDatasetH dataset)
{
    SPATE_GDAL_TRAP(ignored);
    char **packet = GDALGetMetadata(dataset, "xml:XMP");
    return packet && *packet ? CPLParseXMLString(*packet) : NULL;
}

char *spate_frame_band(GDALDatasetH dataset)
{
    g_autoptr(CPLXMLNode) xmp = parse_xmp(dataset);
    return spate_xmp_text(&(spate_frame_tags){.xmp = xmp}, "BandName");
}

bool spate_could_be_frame(GDALDatasetH dataset)
{
    const GDALDataType type = GDALGetRasterDataType(GDALGetRasterBand(dataset, 1));
    if (GDALGetRasterCount(dataset) > 1 || (type != GDT_Byte && type != GDT_UInt16))
        return false;
    g_autoptr(CPLXMLNode) xmp = parse_xmp(dataset);
    g_autofree char *calibrated = spate_xmp_text(&(spate_frame_tags){.xmp = xmp}, "IsNormalized");
    return !spate_matches("true|1", calibrated);
}

static void read_tiff_tags(spate_frame_tags *tags, const char *path)
{
    g_autoptr(TIFF) file = spate_has_driver(tags->dataset, "GTiff") ? spate_tiff_open(path) : NULL;
    const char *text = NULL;
    if (file && TIFFGetField(file, TIFFTAG_MAKE, &text))
        g_strlcpy(tags->make, text, sizeof(tags->make));
    if (file && TIFFGetField(file, TIFFTAG_MODEL, &text))
        g_strlcpy(tags->model, text, sizeof(tags->model));

    const TIFFField *field = file ? TIFFFindField(file, TIFFTAG_BLACKLEVEL, TIFF_ANY) : NULL;
    uint16_t count = 0;
    const float *levels = NULL;
    if (!field || TIFFFieldSetGetSize(field) != sizeof(*levels) ||
        TIFFFieldSetGetCountSize(field) != sizeof(count) ||
        !TIFFGetField(file, TIFFTAG_BLACKLEVEL, &count, &levels) || count == 0)
        return;
    tags->black_level = 0;
    for (int i = 0; i < count; i++)
        tags->black_level += (double)levels[i] / count;
}

static spate_status require(bool is_there, const spate_frame_tags *tags, const char *what,
                            spate_error *error)
{
    return is_there ? SPATE_OK
                    : SPATE_FAIL(error, SPATE_ERROR_READ,
                                 "%s is a raw frame that records no %s, so its bands cannot be "
                                 "compared",
                                 tags->name, what);
}

static double exif_number(const spate_frame_tags *tags, const char *key)
{
    double number = NAN;
    return spate_exif_numbers(tags, key, &number, 1) == 1 ? number : NAN;
}

static double iso_speed(const spate_frame_tags *tags)
{
    const double speed = exif_number(tags, "ISOSpeed");
    return isnan(speed) ? exif_number(tags, "ISOSpeedRatings") : speed;
}

/* Pix4D's tags, which MicaSense and Parrot write. */
static spate_status read_vignetting(spate_frame *frame, const spate_frame_tags *tags,
                                    spate_error *error)
{
    frame->radial_count =
        spate_xmp_numbers(tags, "VignettingPolynomial", frame->radial, SPATE_MAX_TERMS);
    bool is_whole = frame->radial_count == 0 ||
                    (frame->radial_count > 0 &&
                     spate_xmp_numbers(tags, "VignettingCenter", frame->center, 2) == 2);
    double factors[SPATE_MAX_TERMS], powers[SPATE_MAX_TERMS][2];
    if (frame->radial_count == 0) {
        frame->term_count =
            spate_xmp_numbers(tags, "VignettingPolynomial2D", factors, SPATE_MAX_TERMS);
        is_whole = spate_xmp_numbers(tags, "VignettingPolynomial2DName", (double *)powers,
                                     2 * SPATE_MAX_TERMS) == 2 * frame->term_count;
    }
    for (int i = 0; is_whole && i < frame->term_count; i++) {
        is_whole = fmin(powers[i][0], powers[i][1]) >= 0 &&
                   fmax(powers[i][0], powers[i][1]) <= SPATE_MAX_POWER;
        if (is_whole)
            frame->terms[i] = (struct spate_term){factors[i], (int)powers[i][0], (int)powers[i][1]};
    }
    return require(is_whole, tags, "whole vignetting model", error);
}

/* Pix4D's tags again. Early RedEdge firmware leaves out the angles between the lenses. */
static spate_lens pix4d_lens(const spate_frame_tags *tags)
{
    const double unit = exif_number(tags, "FocalPlaneResolutionUnit");
    const double millimeters = unit == 2 ? 25.4 : unit == 3 ? 10 : 1;
    const spate_xy per_mm = {exif_number(tags, "FocalPlaneXResolution") / millimeters,
                             exif_number(tags, "FocalPlaneYResolution") / millimeters};
    spate_lens lens = {SPATE_LENS_UNKNOWN};
    double center[2], angles[3] = {0}, n[5];
    if (spate_xmp_numbers(tags, "PrincipalPoint", center, 2) != 2)
        return lens;
    lens.center = (spate_xy){center[0] * per_mm.x, center[1] * per_mm.y};
    spate_xmp_numbers(tags, "RigRelatives", angles, 3);
    spate_lens_set_rotation(&lens, angles);

    if (spate_xmp_numbers(tags, "FisheyePolynomial", lens.fisheye, 4) == 4 &&
        spate_xmp_numbers(tags, "FisheyeAffineMatrix", n, 4) == 4) {
        lens.model = SPATE_LENS_FISHEYE;
        lens.focal = (spate_xy){n[0] / G_PI_2, n[3] / G_PI_2};
    } else if (spate_xmp_numbers(tags, "PerspectiveDistortion", n, 5) == 5) {
        const double focal = spate_xmp_number(tags, "PerspectiveFocalLength", NAN);
        g_autofree char *units = spate_xmp_text(tags, "PerspectiveFocalLengthUnits");
        lens.model = SPATE_LENS_PERSPECTIVE;
        lens.focal = spate_matches("mm", units) ? (spate_xy){focal * per_mm.x, focal * per_mm.y}
                                                : (spate_xy){focal, focal};
        memcpy(lens.radial, n, sizeof(lens.radial));
        memcpy(lens.tangential, n + 3, sizeof(lens.tangential));
    }
    return lens;
}

/* A Mavic 3M has a homography for each lens, and a P4 Multispectral only a shift. */
static spate_lens dji_lens(const spate_frame_tags *tags, spate_xy center)
{
    double homography[9], n[9];
    if (spate_xmp_numbers(tags, "CalibratedHMatrix", homography, 9) != 9)
        return (spate_lens){SPATE_LENS_SHIFTED,
                            {spate_xmp_number(tags, "RelativeOpticalCenterX", 0),
                             spate_xmp_number(tags, "RelativeOpticalCenterY", 0)}};

    spate_lens lens = {SPATE_LENS_PERSPECTIVE, center, {1, 1}};
    g_autofree char *dewarp = spate_xmp_text(tags, "DewarpData");
    const char *after_date = dewarp ? strchr(dewarp, ';') : NULL;
    if (spate_xmp_number(tags, "DewarpFlag", 0) == 0 && spate_parse_numbers(after_date, n, 9) == 9)
        lens = (spate_lens){SPATE_LENS_PERSPECTIVE,
                            {center.x + n[2], center.y + n[3]},
                            {n[0], n[1]},
                            .radial = {n[4], n[5], n[8]},
                            .tangential = {n[6], n[7]}};
    spate_lens_set_homography(&lens, homography);
    return lens;
}

static spate_status read_dji(spate_frame *frame, const spate_frame_tags *tags, spate_error *error)
{
    const double seconds = 1e-6 * spate_xmp_number(tags, "drone-dji:ExposureTime",
                                                   1e6 * exif_number(tags, "ExposureTime"));
    const double gain = spate_xmp_number(tags, "SensorGain", NAN);
    const double adjustment = spate_xmp_number(tags, "SensorGainAdjustment", 1);
    frame->black = spate_xmp_number(tags, "BlackLevel",
                                    spate_xmp_number(tags, "BlackCurrent", tags->black_level));
    SPATE_TRY(require(seconds > 0, tags, "exposure", error));
    SPATE_TRY(require(gain > 0 && adjustment > 0, tags, "gain", error));
    SPATE_TRY(require(frame->black >= 0, tags, "black level", error));
    frame->gain = adjustment / (tags->full_scale * gain * seconds);

    if (spate_xmp_number(tags, "VignettingFlag", 0) == 0)
        frame->radial_count =
            spate_xmp_numbers(tags, "VignettingData", frame->radial, SPATE_MAX_TERMS);
    frame->radial_multiplies = true;
    frame->center[0] = spate_xmp_number(tags, "CalibratedOpticalCenterX", frame->width / 2.0);
    frame->center[1] = spate_xmp_number(tags, "CalibratedOpticalCenterY", frame->height / 2.0);
    frame->lens = dji_lens(tags, (spate_xy){frame->center[0], frame->center[1]});
    if (spate_xmp_number(tags, "LS_status", 1) != 0)
        frame->irradiance = spate_xmp_number(tags, "Irradiance", 0);
    return require(frame->radial_count >= 0, tags, "whole vignetting model", error);
}

static spate_status read_micasense(spate_frame *frame, const spate_frame_tags *tags,
                                   spate_error *error)
{
    double seconds = exif_number(tags, "ExposureTime"), a[3] = {0};
    /* Early RedEdge firmware records one of its exposures wrongly. */
    if (!g_str_equal(tags->model, "Altum") && fabs(seconds - 1.0 / 6329) < 1e-6)
        seconds = 0.000274;
    frame->black = spate_xmp_number(tags, "BlackCurrent", NAN);
    frame->black = isnan(tags->black_level) ? frame->black : tags->black_level;
    SPATE_TRY(require(seconds > 0, tags, "exposure", error));
    SPATE_TRY(require(iso_speed(tags) > 0, tags, "gain", error));
    SPATE_TRY(require(frame->black >= 0, tags, "black level", error));
    SPATE_TRY(require(spate_xmp_numbers(tags, "RadiometricCalibration", a, 3) == 3 && a[0] > 0,
                      tags, "radiometric calibration", error));
    frame->gain = a[0] / (tags->full_scale * iso_speed(tags) / 100 * seconds);
    frame->row_gradient = a[1] / seconds - a[2];
    frame->irradiance = spate_micasense_irradiance(tags, &frame->is_reflectance) / G_PI;
    frame->lens = pix4d_lens(tags);
    return read_vignetting(frame, tags, error);
}

static spate_status read_sequoia(spate_frame *frame, const spate_frame_tags *tags,
                                 spate_error *error)
{
    const double seconds = exif_number(tags, "ExposureTime"), stop = exif_number(tags, "FNumber");
    double model[3] = {0};
    SPATE_TRY(require(seconds > 0, tags, "exposure", error));
    SPATE_TRY(require(iso_speed(tags) > 0 && stop > 0, tags, "gain or aperture", error));
    const bool has_model = spate_xmp_numbers(tags, "SensorModel", model, 3) == 3;
    frame->black = model[1];
    frame->gain = stop * stop / (model[0] * seconds * iso_speed(tags) + model[2]);
    SPATE_TRY(require(has_model && frame->gain > 0 && isfinite(frame->gain), tags, "sensor model",
                      error));
    frame->irradiance = spate_sequoia_irradiance(tags);
    frame->lens = pix4d_lens(tags);
    return read_vignetting(frame, tags, error);
}

static const struct maker {
    const char *name, *make;
    const char *keys[3]; /* XMP keys that only this maker writes */
    spate_status (*read)(spate_frame *frame, const spate_frame_tags *tags, spate_error *error);
} makers[] = {
    {"DJI", NULL, {"drone-dji:BandName", "drone-dji:SensorGain", "drone-dji:BlackLevel"}, read_dji},
    {"MicaSense", "MicaSense.*", {"RadiometricCalibration", "MicaSense:CaptureId"}, read_micasense},
    {"Parrot", "Parrot.*", {"SensorModel", "IrradianceList", "SunshineSerialNumber"}, read_sequoia},
};

static bool is_made_by(const struct maker *maker, const spate_frame_tags *tags)
{
    bool found = spate_matches(maker->make, tags->make);
    for (size_t i = 0; !found && i < G_N_ELEMENTS(maker->keys) && maker->keys[i]; i++) {
        g_autofree char *text = spate_xmp_text(tags, maker->keys[i]);
        found = text != NULL;
    }
    return found;
}

spate_status spate_frame_read(spate_frame *frame, GDALDatasetH dataset, const char *path,
                              spate_error *error)
{
    *frame = (spate_frame){
        .nodata = NAN, .width = GDALGetRasterXSize(dataset), .height = GDALGetRasterYSize(dataset)};
    if (!spate_could_be_frame(dataset))
        return SPATE_OK;
    g_autoptr(CPLXMLNode) xmp = parse_xmp(dataset);
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    const char *bits = GDALGetMetadataItem(band, "NBITS", "IMAGE_STRUCTURE");
    spate_frame_tags tags = {dataset, spate_base_name(path), xmp, .black_level = NAN,
                             .full_scale =
                                 exp2(bits ? g_ascii_strtod(bits, NULL)
                                           : GDALGetDataTypeSizeBits(GDALGetRasterDataType(band)))};
    read_tiff_tags(&tags, path);
    frame->saturated = floor(SATURATED * tags.full_scale);
    g_autofree char *uuid = spate_xmp_text(&tags, "CaptureUUID");
    g_autofree char *id = spate_xmp_text(&tags, "CaptureId");
    g_strlcpy(frame->capture, uuid ? uuid : id ? id : "", sizeof(frame->capture));

    for (const struct maker *maker = makers; maker < makers + G_N_ELEMENTS(makers); maker++) {
        if (is_made_by(maker, &tags)) {
            frame->maker = maker->name;
            return maker->read(frame, &tags, error);
        }
    }
    return SPATE_OK;
}

/* Returns the factor that corrects a sample for vignetting. */
static double flat_field(const spate_frame *frame, int x, int y)
{
    double sum = 0;
    if (frame->term_count) {
        double across[SPATE_MAX_POWER + 1] = {1}, down[SPATE_MAX_POWER + 1] = {1};
        const double u = (double)x / frame->width, v = (double)y / frame->height;
        for (int power = 1; power <= SPATE_MAX_POWER; power++) {
            across[power] = across[power - 1] * u;
            down[power] = down[power - 1] * v;
        }
        for (const struct spate_term *term = frame->terms; term < frame->terms + frame->term_count;
             term++)
            sum += term->factor * across[term->x_power] * down[term->y_power];
        return 1 / sum;
    }
    const double dx = x - frame->center[0], dy = y - frame->center[1], r = sqrt(dx * dx + dy * dy);
    for (int i = frame->radial_count; i-- > 0;)
        sum = (sum + frame->radial[i]) * r;
    return frame->radial_multiplies ? 1 + sum : 1 / (1 + sum);
}

float spate_frame_value(const spate_frame *frame, float sample, int x, int y)
{
    if (sample >= frame->saturated || sample == frame->nodata)
        return NAN;
    return (float)((sample - frame->black) * frame->gain * flat_field(frame, x, y) /
                   (1 + frame->row_gradient * y));
}
