/* Each band's scale, offset and nodata. The user's word comes first, then the product's metadata,
 * then the file's own, then what holds for every product of its kind. */
#include "geo/scene.h"

/* No surface is as bright as this, or everywhere as dark as its reciprocal squared. */
#define IMPLAUSIBLE_REFLECTANCE 20

static const char standard[] = "the product's standard", undeclared[] = "none is declared";

typedef struct figure {
    double value;
    const char *source; /* NULL until it is known */
} figure;

typedef struct figures {
    figure scale, offset, nodata;
    const double *saturated;
} figures;

static void offer(figure *self, bool has_value, double value, const char *source)
{
    if (!self->source && has_value && value != SPATE_AUTO)
        *self = (figure){value, source};
}

/* A kind's figures are for its bands, and not for whatever else lies with them. */
static const spate_kind *kind_of(const spate_chosen *band)
{
    const spate_kind *kind = band->product->kind;
    if (!kind || spate_matches(kind->mask.part, band->member.part))
        return NULL;
    return spate_matches(kind->stack ? kind->stack : "B\\d+A?", band->member.part) ||
                   kind->common_names
               ? kind
               : NULL;
}

static spate_status offer_metadata(spate_scene *scene, const spate_chosen *band, figures *found,
                                   spate_error *error)
{
    const spate_kind *kind = kind_of(band);
    if (!kind || !kind->read_metadata || (found->scale.source && found->offset.source))
        return SPATE_OK;
    spate_declared declared = {SPATE_AUTO, SPATE_AUTO, SPATE_AUTO};
    spate_error reason;
    if (kind->read_metadata(band->product, &band->member, band->layer.number, &declared, &reason))
        return SPATE_FAIL(error, reason.status, "%.440s; --scale and --offset do without it",
                          reason.message);
    const char *source = spate_scene_print(scene, "%s", declared.source);
    offer(&found->scale, true, declared.scale, source);
    offer(&found->offset, true, declared.offset, source);
    offer(&found->nodata, true, declared.nodata, source);
    return SPATE_OK;
}

static spate_status find_figures(spate_scene *scene, const spate_chosen *band,
                                 const spate_ndvi_params *params, figures *found,
                                 spate_error *error)
{
    offer(&found->scale, true, params->scale, "--scale");
    offer(&found->offset, true, params->offset, "--offset");
    offer(&found->nodata, true, params->nodata, "--nodata");

    /* A file's nodata outranks the metadata's, since whoever warps or clips it may change that. */
    GDALRasterBandH raster = spate_layer_band(scene, &band->layer);
    int has_nodata = 0;
    const double nodata = GDALGetRasterNoDataValue(raster, &has_nodata);
    offer(&found->nodata, has_nodata, nodata, "the file");
    SPATE_TRY(offer_metadata(scene, band, found, error));

    const double scale = GDALGetRasterScale(raster, NULL),
                 offset = GDALGetRasterOffset(raster, NULL);
    offer(&found->scale, scale != 1 || offset != 0, scale, "the file");
    offer(&found->offset, scale != 1 || offset != 0, offset, "the file");

    const spate_kind *kind = kind_of(band);
    if (kind) {
        offer(&found->scale, kind->scale != 0, kind->scale, standard);
        offer(&found->offset, kind->scale != 0 && !kind->offset_varies, kind->offset, standard);
        offer(&found->nodata, kind->nodata, kind->nodata ? *kind->nodata : 0, standard);
        found->saturated = kind->saturated;
    }
    offer(&found->scale, true, 1, undeclared);
    offer(&found->offset, true, 0, undeclared);
    offer(&found->nodata, true, NAN, undeclared);
    if (GDALGetRasterDataType(raster) == GDT_Float32)
        found->nodata.value = (float)found->nodata.value;

    if (!(found->scale.value >= SPATE_MIN_SCALE && found->scale.value <= SPATE_MAX_SCALE &&
          fabs(found->offset.value) <= SPATE_MAX_SCALE))
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "%s has a scale of %g (%s) and an offset of %g, which cannot be used; "
                          "--scale and --offset override them",
                          spate_role_name(band->layer.role), found->scale.value,
                          found->scale.source, found->offset.value);
    return SPATE_OK;
}

/* Floats may be reflectance already, or counts that were converted, whatever their file's name. */
static bool gives_reflectance(GDALRasterBandH raster, const figures *found)
{
    if (found->scale.source != undeclared && found->scale.source != standard)
        return true;
    if (!GDALDataTypeIsFloating(GDALGetRasterDataType(raster)))
        return found->scale.source == standard;
    double range[2] = {NAN, NAN};
    GDALComputeRasterMinMax(raster, TRUE, range);
    const double brightest = range[1] * found->scale.value;
    return !(brightest > IMPLAUSIBLE_REFLECTANCE ||
             (found->scale.source == standard &&
              brightest * IMPLAUSIBLE_REFLECTANCE * IMPLAUSIBLE_REFLECTANCE < 1));
}

static const char *print_figure(spate_scene *scene, const figure *self)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (isnan(self->value))
        return self->source == undeclared ? "none" : "NaN";
    return spate_scene_print(scene, "%s",
                             g_ascii_formatd(digits, sizeof(digits), "%.10g", self->value));
}

/* Once if the bands agree, and otherwise for each. */
static const char *join(spate_scene *scene, const char *const *texts)
{
    g_autoptr(GString) each = g_string_new(NULL);
    bool same = true;
    for (int i = 0; i < scene->index->band_count; i++) {
        same &= g_strcmp0(texts[i], texts[0]) == 0;
        g_string_append_printf(each, "%s%s %s", i ? ", " : "",
                               spate_role_name(scene->index->roles[i]), texts[i]);
    }
    return same ? texts[0] : spate_scene_print(scene, "%s", each->str);
}

static void note_figure(spate_scene *scene, const char *subject, const figures *found,
                        size_t offset)
{
    const char *values[SPATE_INDEX_BANDS] = {0}, *sources[SPATE_INDEX_BANDS] = {0};
    for (int i = 0; i < scene->index->band_count; i++) {
        const figure *each = (const figure *)((const char *)&found[i] + offset);
        values[i] = print_figure(scene, each);
        if (each == &found[i].nodata && found[i].saturated)
            values[i] = spate_scene_print(scene, "%s and %.0f", values[i], *found[i].saturated);
        sources[i] = each->source;
    }
    spate_scene_note(scene, subject, join(scene, values), join(scene, sources));
}

static bool betrays(const spate_scene *scene, const spate_chosen *band, const char *pattern)
{
    GDALDatasetH dataset = spate_scene_file(scene, band->layer.file)->dataset;
    bool found = spate_product_find(band->product, pattern) != NULL;
    for (int number = 1; number <= GDALGetRasterCount(dataset); number++)
        found |= spate_matches(pattern, GDALGetDescription(GDALGetRasterBand(dataset, number)));
    char **sources = GDALGetFileList(dataset);
    for (char **path = sources; !found && path && *path; path++) {
        g_autofree char *name = g_strconcat("/", spate_base_name(*path), NULL);
        found = spate_matches(pattern, name);
    }
    CSLDestroy(sources);
    return found;
}

static void warn_of_hidden_offset(spate_scene *scene, const spate_chosen *bands,
                                  const figures *found)
{
    for (const spate_offset_clue *clue = spate_offset_clues; clue->pattern; clue++) {
        for (int i = 0; i < scene->index->band_count; i++) {
            if (found[i].offset.source == undeclared && betrays(scene, &bands[i], clue->pattern)) {
                g_ptr_array_add(scene->warnings, (gpointer)clue->warning);
                return;
            }
        }
    }
}

spate_status spate_choose_scales(spate_scene *scene, const spate_chosen *bands,
                                 const spate_ndvi_params *params, spate_error *error)
{
    figures found[SPATE_INDEX_BANDS] = {0};
    for (int i = 0; i < scene->index->band_count; i++) {
        const char *role = spate_role_name(bands[i].layer.role);
        SPATE_TRY(find_figures(scene, &bands[i], params, &found[i], error));
        const double offset = fabs(found[i].offset.value);
        const char *needy = spate_index_needs_scale(scene->index) ? scene->index->name
                            : offset > 0 && offset < 1            ? "an offset as small as that"
                                                                  : NULL;
        SPATE_REQUIRE(
            !needy || gives_reflectance(spate_layer_band(scene, &bands[i].layer), &found[i]), error,
            "%s needs reflectance from 0 to 1, and the scale of %s is not declared; "
            "--scale settles it",
            needy, role);
        scene->bands.bands[bands[i].layer.role] = (spate_band){
            .scale = found[i].scale.value,
            .offset = found[i].offset.value,
            .nodata = {found[i].nodata.value, found[i].saturated ? *found[i].saturated : NAN},
        };
    }
    for (int i = 1; i < scene->index->band_count; i++) {
        const int scaled = found[i].scale.source == undeclared ? 0 : i, bare = i - scaled;
        SPATE_REQUIRE(found[bare].scale.source != undeclared || found[scaled].scale.value == 1,
                      error,
                      "%s has a scale of %g, and %s declares none; --scale and --offset settle it",
                      spate_role_name(bands[scaled].layer.role), found[scaled].scale.value,
                      spate_role_name(bands[bare].layer.role));
    }

    note_figure(scene, "scale", found, offsetof(figures, scale));
    note_figure(scene, "offset", found, offsetof(figures, offset));
    note_figure(scene, "nodata", found, offsetof(figures, nodata));
    warn_of_hidden_offset(scene, bands, found);
    return SPATE_OK;
}
