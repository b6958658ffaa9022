/* Chooses each band's scale, offset and nodata. The user's flags come first, then the product's
 * metadata, the file's own, that of a VRT's sources, and last the standard for its kind of
 * product. */
#include "geo/raster/tags.h"
#include "geo/scene/offsets.h"
#include "geo/scene/sample.h"

/* No surface is as bright as this. */
#define IMPLAUSIBLE_REFLECTANCE 20

enum {
    /* For a VRT band with more sources, only the samples can show whether an offset is needed. */
    MAX_SOURCES = 256,
};

static const char standard[] = "the product's standard", undeclared[] = "none is declared",
                  own[] = "the file", by_values[] = "its samples are reflectance";

typedef struct setting {
    double value;
    const char *source; /* NULL until it is known */
} setting;

typedef struct calibration {
    setting scale, offset, nodata;
    double saturated; /* or 0 */
    bool doubtful;    /* see spate_declared */
    GArray *sample;   /* once it is needed */
} calibration;

static void offer(setting *self, bool has_value, double value, const char *source)
{
    if (!self->source && has_value && value != SPATE_AUTO)
        *self = (setting){value, source};
}

static bool is_given(const setting *self)
{
    return self->source && g_str_has_prefix(self->source, "--");
}

static bool nearly_equal(double a, double b)
{
    return fabs(a - b) <= 1e-4 * fabs(a);
}

/* Takes an offset only along with its scale, since it means nothing for samples that have
 * another. */
static void offer_declared(spate_scene *scene, calibration *found, const spate_declared *declared)
{
    const char *source = spate_scene_print(scene, "%s", declared->source);
    offer(&found->scale, true, declared->scale, source);
    if (!found->offset.source && declared->offset != SPATE_AUTO &&
        (declared->scale == SPATE_AUTO || is_given(&found->scale) ||
         nearly_equal(declared->scale, found->scale.value))) {
        found->offset = (setting){declared->offset, source};
        found->doubtful = declared->doubtful;
    }
    offer(&found->nodata, true, declared->nodata, source);
    found->saturated = found->saturated ? found->saturated : declared->saturated;
    if (*declared->path)
        spate_sandbox_record(scene->sandbox, declared->path);
}

/* Returns the kind only for one of its spectral bands, since its figures apply to nothing else. */
static const spate_kind *kind_of(const spate_chosen *band)
{
    const spate_kind *kind = band->product->kind;
    if (!kind || spate_matches(kind->mask.part, band->member.part))
        return NULL;
    return spate_matches(kind->stack ? kind->stack : "(B|band)\\d+A?", band->member.part) ||
                   kind->common_names
               ? kind
               : NULL;
}

static spate_status offer_metadata(spate_scene *scene, const spate_chosen *band, calibration *found,
                                   spate_error *error)
{
    const spate_kind *kind = kind_of(band);
    spate_metadata_fn *read = kind ? kind->read_metadata : spate_read_stac;
    if (!read || (found->scale.source && found->offset.source))
        return SPATE_OK;
    spate_declared declared = SPATE_NOTHING_DECLARED;
    spate_error reason;
    if (read(band->product, &band->member, band->layer.number, &declared, &reason))
        return SPATE_FAIL(error, reason.status, "%.440s; give --scale and --offset instead",
                          reason.message);
    offer_declared(scene, found, &declared);
    return SPATE_OK;
}

/* Offers every source except the user's flags and a VRT's sources. */
static spate_status offer_own(spate_scene *scene, const spate_chosen *band, calibration *found,
                              spate_error *error)
{
    /* A file's nodata outranks the metadata's, since whoever warps or clips it may change that. */
    GDALRasterBandH raster = spate_layer_band(scene, &band->layer);
    int has_nodata = 0;
    const double nodata = GDALGetRasterNoDataValue(raster, &has_nodata);
    offer(&found->nodata, has_nodata, nodata, own);
    SPATE_TRY(offer_metadata(scene, band, found, error));

    /* GDAL gives an offset of 0 whether or not the file states one. */
    const double scale = GDALGetRasterScale(raster, NULL),
                 offset = GDALGetRasterOffset(raster, NULL);
    offer(&found->scale, scale != 1 || offset != 0, scale, own);
    offer(&found->offset, offset != 0, offset, own);
    spate_declared tags = SPATE_NOTHING_DECLARED;
    spate_read_tags(raster, &tags);
    offer_declared(scene, found, &tags);

    const spate_kind *kind = kind_of(band);
    if (!kind)
        return SPATE_OK;
    offer(&found->scale, kind->scale != 0, kind->scale, standard);
    offer(&found->offset,
          !kind->offset_varies && (kind->offset == 0 || is_given(&found->scale) ||
                                   nearly_equal(kind->scale, found->scale.value)),
          kind->offset, standard);
    offer(&found->nodata, kind->nodata, kind->nodata ? *kind->nodata : 0, standard);
    found->doubtful &= kind->offset_varies;
    found->saturated = kind->saturated ? *kind->saturated : found->saturated;
    return SPATE_OK;
}

static bool agree(const setting *a, const setting *b)
{
    return !a->source == !b->source && nearly_equal(a->value, b->value);
}

static spate_status offer_sources(spate_scene *scene, const spate_chosen *band, calibration *found,
                                  spate_error *error)
{
    g_autoptr(GArray) sources = spate_vrt_sources(spate_layer_band(scene, &band->layer), true);
    if (sources->len == 0 || sources->len > MAX_SOURCES || is_given(&found->offset))
        return SPATE_OK;
    const spate_vrt_source *all = (const spate_vrt_source *)sources->data;
    calibration first = {0};
    for (guint i = 0; i < sources->len; i++) {
        spate_chosen source;
        calibration each = {0};
        const guint open_files = scene->files->len;
        SPATE_TRY(spate_find_source(scene, band, &all[i], &source, error));
        SPATE_TRY(offer_own(scene, &source, &each, error));
        g_array_set_size(scene->files, open_files);
        first = i ? first : each;
        SPATE_REQUIRE(agree(&first.scale, &each.scale) &&
                          nearly_equal(first.offset.value, each.offset.value),
                      error,
                      "%s joins %s and %s, whose scales or offsets differ; compute each alone, or "
                      "give --scale and --offset",
                      spate_base_name(band->member.path), spate_base_name(all[0].path),
                      spate_base_name(all[i].path));
    }
    offer(&found->scale, first.scale.source, first.scale.value, first.scale.source);
    if (!found->offset.source &&
        (is_given(&found->scale) || nearly_equal(first.scale.value, found->scale.value))) {
        found->offset = first.offset;
        found->doubtful = first.doubtful;
    }
    offer(&found->nodata, first.nodata.source, first.nodata.value, first.nodata.source);
    found->saturated = found->saturated ? found->saturated : first.saturated;
    return SPATE_OK;
}

static spate_sampled sampled(const spate_scene *scene, const spate_chosen *band, calibration *found)
{
    if (!found->sample)
        found->sample = spate_sample(spate_layer_band(scene, &band->layer), found->nodata.value);
    return (spate_sampled){band, found->sample};
}

static bool is_floating(const spate_scene *scene, const spate_chosen *band)
{
    return GDALDataTypeIsFloating(GDALGetRasterDataType(spate_layer_band(scene, &band->layer)));
}

/* Detects floats that are reflectance already. They often keep the names and metadata of the
 * counts. */
static void notice_reflectance(const spate_scene *scene, const spate_chosen *band,
                               calibration *found)
{
    if (found->scale.value > 1e-3 || is_given(&found->scale) || is_given(&found->offset) ||
        !is_floating(scene, band) ||
        !(spate_sample_percentile(sampled(scene, band, found).sample, 95) <= 2))
        return;
    found->scale = (setting){1, by_values};
    found->offset = (setting){0, undeclared};
}

static spate_status find_calibration(spate_scene *scene, const spate_chosen *band,
                                     const spate_ndvi_params *params, calibration *found,
                                     spate_error *error)
{
    offer(&found->scale, true, params->scale, "--scale");
    offer(&found->offset, true, params->offset, "--offset");
    offer(&found->nodata, true, params->nodata, "--nodata");
    SPATE_TRY(offer_own(scene, band, found, error));
    SPATE_TRY(offer_sources(scene, band, found, error));
    offer(&found->scale, true, 1, undeclared);
    offer(&found->offset, true, 0, undeclared);
    offer(&found->nodata, true, NAN, undeclared);
    if (GDALGetRasterDataType(spate_layer_band(scene, &band->layer)) == GDT_Float32)
        found->nodata.value = (float)found->nodata.value;
    notice_reflectance(scene, band, found);

    if (!(found->scale.value >= SPATE_MIN_SCALE && found->scale.value <= SPATE_MAX_SCALE &&
          fabs(found->offset.value) <= SPATE_MAX_SCALE))
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "%s has a scale of %g (%s) and an offset of %g, which cannot be used; "
                          "--scale and --offset override them",
                          band->layer.name, found->scale.value, found->scale.source,
                          found->offset.value);
    return SPATE_OK;
}

/* Whether scaled samples are reflectance. Floats may be that or converted counts, whatever their
 * name. */
static bool gives_reflectance(const spate_scene *scene, const spate_chosen *band,
                              calibration *found)
{
    if (found->scale.source != undeclared && found->scale.source != standard)
        return true;
    if (!is_floating(scene, band))
        return found->scale.source == standard;
    return !(spate_sample_percentile(sampled(scene, band, found).sample, 99) * found->scale.value >
             IMPLAUSIBLE_REFLECTANCE);
}

static const char *print_setting(spate_scene *scene, const setting *self)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (isnan(self->value))
        return self->source == undeclared ? "none" : "NaN";
    return spate_scene_print(scene, "%s",
                             g_ascii_formatd(digits, sizeof(digits), "%.10g", self->value));
}

/* Gives one text if the bands agree, and otherwise one for each. */
static const char *join(spate_scene *scene, const char *const *texts)
{
    g_autoptr(GString) each = g_string_new(NULL);
    bool same = true;
    for (int i = 0; i < spate_index_reflectances(scene->index); i++) {
        same &= g_strcmp0(texts[i], texts[0]) == 0;
        g_string_append_printf(each, "%s%s %s", i ? ", " : "",
                               spate_index_band_name(scene->index, scene->index->roles[i]),
                               texts[i]);
    }
    return same ? texts[0] : spate_scene_print(scene, "%s", each->str);
}

static void note_setting(spate_scene *scene, const char *subject, const calibration *found,
                         size_t offset)
{
    const char *values[SPATE_INDEX_BANDS] = {0}, *sources[SPATE_INDEX_BANDS] = {0};
    for (int i = 0; i < spate_index_reflectances(scene->index); i++) {
        const setting *each = (const setting *)((const char *)&found[i] + offset);
        values[i] = print_setting(scene, each);
        if (each == &found[i].nodata && found[i].saturated)
            values[i] = spate_scene_print(scene, "%s and %.0f", values[i], found[i].saturated);
        sources[i] = each->source;
    }
    spate_scene_note(scene, subject, join(scene, values), join(scene, sources));
}

/* Whether it is a JPEG 2000 file in a SAFE folder. Nobody edits those, and sampling them is
 * slow. */
static bool is_original(const spate_chosen *band)
{
    return spate_matches(".*/GRANULE/.*\\.jp2", band->member.path);
}

/* Replaces the band with that of the role, if the product has one. The last two then hold it. */
static void prefer_role(spate_scene *scene, spate_sampled *band, spate_role role, double nodata,
                        spate_chosen *found, GArray **sample)
{
    if (band->band->layer.role == role || !spate_find_band(scene, band->band->product, role, found))
        return;
    *sample = spate_sample(spate_layer_band(scene, &found->layer), nodata);
    *band = (spate_sampled){found, *sample};
}

static spate_status check_missing_offset(spate_scene *scene, const spate_chosen *bands,
                                         calibration *found, spate_error *error)
{
    /* NIR is among the first two, if it is used. The other is red, if that is used. */
    const int last = spate_index_reflectances(scene->index) > 1;
    const int other = bands[0].layer.role == SPATE_ROLE_NIR ? last : 0;
    const int nir = other ? 0 : last;
    if (found[other].offset.value != 0 || is_given(&found[other].offset) ||
        (found[other].offset.source != undeclared && !found[other].doubtful))
        return SPATE_OK;
    spate_suspect suspect = spate_suspect_of(scene, &bands[other]);
    if (suspect == SPATE_SUSPECT_NONE)
        return SPATE_OK;
    if (found[other].doubtful && suspect != SPATE_SUSPECT_LANDSAT)
        suspect = SPATE_SUSPECT_HARMONISED;
    /* Trust a scale that is neither Sentinel-2's nor Landsat's. */
    const double scale = found[other].scale.value;
    if (scale != 1 && !nearly_equal(scale, 1e-4) && !nearly_equal(scale, 2.75e-5) &&
        !is_given(&found[other].scale))
        return SPATE_OK;

    spate_sampled dark = sampled(scene, &bands[other], &found[other]);
    spate_sampled bright = sampled(scene, &bands[nir], &found[nir]);
    spate_chosen red_band, nir_band;
    g_autoptr(GArray) red_sample = NULL;
    g_autoptr(GArray) nir_sample = NULL;
    prefer_role(scene, &dark, SPATE_ROLE_RED, found[other].nodata.value, &red_band, &red_sample);
    prefer_role(scene, &bright, SPATE_ROLE_NIR, found[nir].nodata.value, &nir_band, &nir_sample);
    return spate_check_offset_is_not_due(scene, suspect, dark, bright, error);
}

static spate_status calibrate_band(spate_scene *scene, const spate_chosen *band,
                                   const spate_ndvi_params *params, calibration *found,
                                   spate_error *error)
{
    SPATE_TRY(find_calibration(scene, band, params, found, error));
    const double offset = found->offset.value;
    const char *needs_scale = scene->index->needs_scale         ? scene->index->name
                              : offset != 0 && fabs(offset) < 1 ? "an offset as small as that"
                                                                : NULL;
    SPATE_REQUIRE(!needs_scale || gives_reflectance(scene, band, found), error,
                  "%s needs reflectance from 0 to 1, and the scale of %s is not declared; "
                  "give --scale",
                  needs_scale, band->layer.name);
    SPATE_REQUIRE(!is_given(&found->offset) || offset > -2 || found->scale.value > 1e-3 ||
                      !(spate_sample_percentile(sampled(scene, band, found).sample, 100) *
                                found->scale.value +
                            offset <=
                        0),
                  error,
                  "--offset is in reflectance, so %g leaves none above 0; for that many counts, "
                  "give --offset %g",
                  offset, offset * found->scale.value);
    if (offset < 0 && !is_given(&found->offset) && !is_original(band))
        SPATE_TRY(spate_check_offset_is_due(sampled(scene, band, found), found->scale.value, offset,
                                            found->offset.source, error));
    scene->bands.bands[band->layer.role] = (spate_band){
        .scale = found->scale.value,
        .offset = offset,
        .nodata = {found->nodata.value, found->saturated ? found->saturated : NAN},
    };
    return SPATE_OK;
}

static spate_status calibrate_bands(spate_scene *scene, const spate_chosen *bands,
                                    const spate_ndvi_params *params, calibration *found,
                                    spate_error *error)
{
    for (int i = 0; i < spate_index_reflectances(scene->index); i++)
        SPATE_TRY(calibrate_band(scene, &bands[i], params, &found[i], error));
    for (int i = 1; i < spate_index_reflectances(scene->index); i++) {
        const int scaled = found[i].scale.source == undeclared ? 0 : i, bare = i - scaled;
        SPATE_REQUIRE(found[bare].scale.source != undeclared || found[scaled].scale.value == 1,
                      error,
                      "%s has a scale of %g, and %s declares none; give --scale and --offset",
                      bands[scaled].layer.name, found[scaled].scale.value, bands[bare].layer.name);
        const int shifted = found[i].offset.source == undeclared ? 0 : i, plain = i - shifted;
        SPATE_REQUIRE(
            found[plain].offset.source != undeclared || found[shifted].offset.value == 0 ||
                found[plain].scale.source == by_values || found[plain].scale.source == own,
            error, "%s has an offset of %g, and %s declares none; give --scale and --offset",
            bands[shifted].layer.name, found[shifted].offset.value, bands[plain].layer.name);
    }
    SPATE_TRY(check_missing_offset(scene, bands, found, error));

    note_setting(scene, "scale", found, offsetof(calibration, scale));
    note_setting(scene, "offset", found, offsetof(calibration, offset));
    note_setting(scene, "nodata", found, offsetof(calibration, nodata));
    return SPATE_OK;
}

spate_status spate_choose_scales(spate_scene *scene, const spate_chosen *bands,
                                 const spate_ndvi_params *params, spate_error *error)
{
    const int reflectances = spate_index_reflectances(scene->index);
    for (int i = reflectances; i < scene->index->band_count; i++) {
        int has_nodata = 0;
        const double nodata =
            GDALGetRasterNoDataValue(spate_layer_band(scene, &bands[i].layer), &has_nodata);
        scene->bands.bands[bands[i].layer.role] =
            (spate_band){.scale = 1,
                         .nodata = {has_nodata ? nodata : NAN,
                                    spate_index_class_fill(scene->index, bands[i].layer.role)}};
    }
    if (reflectances == 0)
        return SPATE_OK;
    calibration found[SPATE_INDEX_BANDS] = {0};
    const spate_status status = calibrate_bands(scene, bands, params, found, error);
    for (int i = 0; i < SPATE_INDEX_BANDS; i++)
        g_clear_pointer(&found[i].sample, g_array_unref);
    return status;
}
