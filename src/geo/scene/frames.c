/* The calibration and alignment of bands that are a camera's raw frames. */
#include "geo/cameras/align.h"
#include "geo/scene/scene.h"

enum {
    MAX_FRAME_PIXELS = 1 << 25,
};

/* Whether a file with no maker's tags is still a raw frame: it is named like one, or it has a band
 * name but no coordinate system. */
static bool looks_raw(GDALDatasetH dataset, const spate_product *product)
{
    if (!spate_could_be_frame(dataset))
        return false;
    char **xmp = GDALGetMetadata(dataset, "xml:XMP");
    return (product->kind && product->kind->is_camera) ||
           (xmp && *xmp && strstr(*xmp, ":BandName") && !GDALGetSpatialRef(dataset));
}

static spate_status read_frame(spate_scene *scene, const spate_chosen *band, spate_frame *frame,
                               spate_error *error)
{
    const spate_file *file = spate_scene_file(scene, band->layer.file);
    SPATE_TRY(spate_frame_read(frame, file->dataset, file->path, error));
    if (!frame->maker && looks_raw(file->dataset, band->product))
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "%s is a raw frame that records no exposure in DJI's, MicaSense's or "
                          "Parrot's tags, so its bands cannot be compared",
                          spate_base_name(file->path));
    return SPATE_OK;
}

/* Refuses a VRT of raw frames, because it passes on their samples without their tags. */
static spate_status refuse_stacked_frames(spate_scene *scene, const spate_chosen *band,
                                          spate_error *error)
{
    g_autoptr(GArray) sources = spate_vrt_sources(spate_layer_band(scene, &band->layer), true);
    if (sources->len == 0)
        return SPATE_OK;
    spate_chosen source;
    spate_frame frame;
    SPATE_TRY(spate_find_source(scene, band, (spate_vrt_source *)sources->data, &source, error));
    SPATE_TRY(read_frame(scene, &source, &frame, error));
    if (frame.maker)
        return SPATE_FAIL(error, SPATE_ERROR_READ,
                          "%s stacks raw frames such as %s, which must be named themselves to be "
                          "calibrated",
                          spate_base_name(band->member.path), spate_base_name(source.member.path));
    return SPATE_OK;
}

static spate_status read_frames(spate_scene *scene, const spate_chosen *bands, spate_frame *frames,
                                spate_error *error)
{
    for (int i = 0; i < scene->index->band_count; i++) {
        SPATE_TRY(read_frame(scene, &bands[i], &frames[i], error));
        SPATE_TRY(refuse_stacked_frames(scene, &bands[i], error));
    }
    return SPATE_OK;
}

static spate_status check_one_capture(const spate_scene *scene, const spate_chosen *bands,
                                      const spate_frame *frames, spate_error *error)
{
    for (int i = 1; i < scene->index->band_count; i++) {
        const char *first = spate_base_name(bands[0].member.path),
                   *other = spate_base_name(bands[i].member.path);
        SPATE_REQUIRE(g_strcmp0(frames[i].maker, frames[0].maker) == 0, error,
                      "%s and %s are not both raw frames of one camera", first, other);
        SPATE_REQUIRE(!frames[i].maker || g_str_equal(frames[i].capture, frames[0].capture) ||
                          bands[i].is_given || bands[0].is_given,
                      error, "%s and %s are frames of different captures", first, other);
    }
    return SPATE_OK;
}

static void note_frames(spate_scene *scene, const spate_frame *frame, bool has_sun,
                        const spate_ndvi_params *params)
{
    const char *source = spate_scene_print(scene, "%s's tags", frame->maker);
    const char *steps =
        spate_scene_print(scene, "black level, exposure, gain%s%s",
                          frame->radial_count || frame->term_count ? ", vignetting" : "",
                          has_sun ? ", sun sensor" : "");
    spate_scene_note(
        scene, "scale", steps,
        params->scale == SPATE_AUTO ? source : spate_scene_print(scene, "%s and --scale", source));
    spate_scene_note(scene, "offset", params->offset == SPATE_AUTO ? "0" : "as given",
                     params->offset == SPATE_AUTO ? source : "--offset");
    spate_scene_note(scene, "nodata", spate_scene_print(scene, "%.0f and above", frame->saturated),
                     "saturated");
    if (!has_sun)
        g_ptr_array_add(scene->warnings,
                        "the frames have no reading of a sun sensor, so this is the index of "
                        "radiance, which depends on the light");
}

spate_status spate_choose_frames(spate_scene *scene, const spate_chosen *bands,
                                 const spate_ndvi_params *params, bool *are_frames,
                                 spate_error *error)
{
    spate_frame frames[SPATE_INDEX_BANDS] = {0};
    spate_error reason;
    if (read_frames(scene, bands, frames, &reason) != SPATE_OK)
        return params->scale != SPATE_AUTO && params->offset != SPATE_AUTO
                   ? SPATE_OK
                   : SPATE_FAIL(error, reason.status,
                                "%.400s; if they have been calibrated, give --scale and --offset",
                                reason.message);
    SPATE_TRY(check_one_capture(scene, bands, frames, error));
    *are_frames = frames[0].maker != NULL;
    if (!*are_frames)
        return SPATE_OK;

    bool has_sun = true, is_reflectance = true;
    for (int i = 0; i < scene->index->band_count; i++) {
        has_sun &= frames[i].irradiance > 0 && isfinite(frames[i].irradiance);
        is_reflectance &= frames[i].is_reflectance;
    }
    SPATE_REQUIRE((has_sun && is_reflectance) || params->scale != SPATE_AUTO ||
                      !scene->index->needs_scale,
                  error,
                  "%s needs reflectance from 0 to 1, and these frames give it only up to a factor; "
                  "give --scale",
                  scene->index->name);

    for (int i = 0; i < scene->index->band_count; i++) {
        int has_nodata = 0;
        const double nodata =
            GDALGetRasterNoDataValue(spate_layer_band(scene, &bands[i].layer), &has_nodata);
        frames[i].nodata = params->nodata != SPATE_AUTO ? params->nodata
                           : has_nodata                 ? nodata
                                                        : NAN;
        frames[i].gain /= has_sun ? frames[i].irradiance : 1;
        spate_file *file = spate_scene_file(scene, bands[i].layer.file);
        if (!file->frame)
            file->frame = g_memdup2(&frames[i], sizeof(frames[i]));
        scene->bands.bands[bands[i].layer.role] = (spate_band){
            .scale = params->scale == SPATE_AUTO ? 1 : params->scale,
            .offset = params->offset == SPATE_AUTO ? 0 : params->offset,
            .nodata = {NAN, NAN},
        };
    }
    note_frames(scene, &frames[0], has_sun, params);
    return SPATE_OK;
}

/* A frame that has been given a geotransform is placed by that. */
static bool has_own_lens(const spate_file *file)
{
    return file->frame && !file->resampled &&
           GDALGetGeoTransform(file->dataset, (double[6]){0}) != CE_None;
}

static spate_status align_frame(spate_scene *scene, const spate_file *fixed, int file,
                                bool *is_refined, spate_error *error)
{
    SPATE_TRY(spate_scene_load_frame(scene, file, error));
    spate_file *moving = spate_scene_file(scene, file);
    const spate_alignment outcome = spate_align_frame(&fixed->aligned, &fixed->frame->lens,
                                                      &moving->aligned, &moving->frame->lens);
    *is_refined |= outcome == SPATE_ALIGNED_BY_PICTURES;
    if (outcome < SPATE_UNMATCHED)
        return SPATE_OK;
    return SPATE_FAIL(error, SPATE_ERROR_READ,
                      "%s and %s come from separate lenses and cannot be aligned: %s",
                      spate_base_name(moving->path), spate_base_name(fixed->path),
                      outcome == SPATE_PARALLAX
                          ? "their parts are shifted by different amounts, as when the subject is "
                            "near the camera or moves"
                          : "too little of one can be found in the other");
}

spate_status spate_scene_align_frames(spate_scene *scene, int grid, spate_error *error)
{
    const spate_file *fixed = spate_scene_file(scene, grid);
    if (!has_own_lens(fixed))
        return SPATE_OK;
    if ((int64_t)fixed->x.size * fixed->y.size > MAX_FRAME_PIXELS)
        return SPATE_FAIL(
            error, SPATE_ERROR_LIMIT, "%s is %dx%d, past the limit of %d pixels for a raw frame",
            spate_base_name(fixed->path), fixed->x.size, fixed->y.size, MAX_FRAME_PIXELS);
    SPATE_GDAL_ONE_THREAD(single);
    SPATE_TRY(spate_scene_load_frame(scene, grid, error));
    bool is_refined = false;
    for (int file = 0; file < (int)scene->files->len; file++)
        if (file != grid && has_own_lens(spate_scene_file(scene, file)))
            SPATE_TRY(align_frame(scene, fixed, file, &is_refined, error));
    spate_scene_note(scene, "grid", spate_base_name(fixed->path),
                     is_refined ? "the other frames are aligned to it by their tags and pictures"
                                : "the other frames are aligned to it by their tags");
    return SPATE_OK;
}
