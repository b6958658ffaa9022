#include "ops/tensor/tensor.h"

#include "ops/tensor/options.h"
#include "pixel/image.h"

/* The part of the image that an item shows, and where. */
static spate_status place_item(const spate_tensor_item *item, const spate_tensor_params *params,
                               spate_geometry *geometry, spate_error *error)
{
    const spate_image *image = item->image;
    spate_window at = item->region;
    if ((at.x | at.y | at.width | at.height) == 0)
        SPATE_TRY(spate_tensor_crop(params, image, &at, error));
    else
        SPATE_REQUIRE(!spate_tensor_crops(params), error, "a region contradicts the crop options");
    SPATE_REQUIRE(at.x >= 0 && at.y >= 0 && at.width > 0 && at.height > 0 &&
                      at.width <= image->width - at.x && at.height <= image->height - at.y,
                  error, "the region of %dx%d at %d,%d is not inside the %dx%d picture", at.width,
                  at.height, at.x, at.y, image->width, image->height);
    const double aspect = item->pixel_aspect ? item->pixel_aspect : 1;
    SPATE_REQUIRE(aspect > 0 && isfinite(aspect), error, "pixel_aspect is %g", aspect);
    const spate_window box = {0, 0, params->size.width, params->size.height};
    *geometry = spate_geometry_of(at, box, params->mode, aspect);
    geometry->filter = params->filter;
    geometry->antialias = !params->no_antialias;
    return spate_geometry_check(geometry, error);
}

/* The resampler makes a field from a field. So the item stands for one field of a frame of twice
 * its height, shifted by half a row so that this field's rows are centred where the item's are. */
static void take_field(spate_geometry *geometry, spate_tensor_field field)
{
    geometry->field = (int)field;
    geometry->place.y *= 2, geometry->place.height *= 2;
    const double shift = field == SPATE_TENSOR_TOP_FIELD ? 0.5 : -0.5;
    geometry->down.start += shift * geometry->down.length / geometry->place.height;
}

static spate_tensor_mapping mapping_of(const spate_geometry *geometry)
{
    const spate_window to = geometry->place;
    const double x = geometry->across.length / to.width, y = geometry->down.length / to.height;
    return (spate_tensor_mapping){geometry->across.start - x * to.x,
                                  geometry->down.start - y * to.y, x, y};
}

static spate_status check_item(const spate_tensor_item *item, const spate_tensor_params *params,
                               spate_plane dst, spate_tensor_mapping *mapping, spate_error *error)
{
    SPATE_TRY(spate_image_check(item->image, "image", error));
    SPATE_REQUIRE((unsigned)item->field <= SPATE_TENSOR_BOTTOM_FIELD, error,
                  "field has the unknown value %d", item->field);
    if (item->field)
        SPATE_TRY(spate_image_check_fields(item->image, "the frame", error));
    for (int i = 0; i < spate_format_describe(item->image->format)->planes; i++)
        SPATE_REQUIRE(!spate_planes_overlap(spate_image_plane(item->image, i), dst), error,
                      "image and dst overlap in memory");
    spate_geometry geometry;
    SPATE_TRY(place_item(item, params, &geometry, error));
    if (mapping)
        *mapping = mapping_of(&geometry);
    return SPATE_OK;
}

static spate_tensor_output plan_output(const spate_tensor_params *params)
{
    static const spate_rgb weights[][3] = {
        [SPATE_TENSOR_RGB] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        [SPATE_TENSOR_BGR] = {{0, 0, 1}, {0, 1, 0}, {1, 0, 0}},
        [SPATE_TENSOR_GRAY] = {{0.299f, 0.587f, 0.114f}},
    };
    const int channels = spate_tensor_channels(params);
    const bool is_planar = params->layout == SPATE_TENSOR_NCHW;
    const float scale = params->type == SPATE_TENSOR_UINT8 ? 255 : params->scale;
    spate_tensor_output out = {
        .type = params->type,
        .width = params->size.width,
        .height = params->size.height,
        .channels = channels,
        .pixel_step = is_planar ? 1 : channels,
        .channel_step = is_planar ? params->size.width * params->size.height : 1,
        .pad = rgb_from_hex(params->background),
    };
    for (int c = 0; c < channels; c++) {
        const float std = spate_tensor_number(&params->std, c, 1);
        out.matrix[c] = (spate_rgba){rgb_scale(weights[params->color][c], scale / std),
                                     -spate_tensor_number(&params->mean, c, 0) / std};
    }
    return out;
}

/* The items of one launch. */
typedef struct group {
    const spate_tensor_params *params;
    const spate_tensor_kernels *kernels;
    spate_tensor_output out;
    int count, image_count;
    spate_geometry geometries[SPATE_TENSOR_ITEMS];
    int sources[SPATE_TENSOR_ITEMS]; /* each item's image */
    spate_image images[SPATE_TENSOR_SOURCES];
} group;

/* Takes as many items as fit, all frames or all fields. Those that follow each other with one image
 * share it. */
static void fill_group(group *self, const spate_tensor_item *items, int count)
{
    self->image_count = 0;
    for (self->count = 0; self->count < spate_min(count, SPATE_TENSOR_ITEMS); self->count++) {
        const spate_tensor_item *item = &items[self->count];
        if (!item->field != !items->field)
            break;
        if (item == items || item->image != item[-1].image) {
            if (self->image_count == SPATE_TENSOR_SOURCES)
                break;
            self->images[self->image_count++] = spate_image_in_usual_gamut(item->image);
        }
        place_item(item, self->params, &self->geometries[self->count], NULL);
        if (item->field)
            take_field(&self->geometries[self->count], item->field);
        self->sources[self->count] = self->image_count - 1;
    }
}

static spate_status sample(spate_context *context, const group *self, spate_error *error)
{
    spate_tensor_plan plan;
    plan.out = self->out;
    plan.count = self->count;
    for (int i = 0; i < self->image_count; i++)
        plan.sources[i] = spate_color_reader(&self->images[i]);
    for (int i = 0; i < self->count; i++) {
        const spate_geometry *geometry = &self->geometries[i];
        const spate_tensor_mapping map = mapping_of(geometry);
        plan.parts[i] = (spate_tensor_part){
            self->sources[i],
            geometry->crop,
            geometry->place,
            (float)(geometry->across.start + (map.scale_x - 1) / 2),
            (float)(geometry->down.start + (map.scale_y - 1) / 2),
            (float)map.scale_x,
            (float)map.scale_y,
        };
    }
    return self->kernels->sample(context, &plan, error);
}

static spate_status resize(spate_context *context, const group *self, spate_error *error)
{
    const spate_tensor_params *params = self->params;
    spate_recolor recolors[SPATE_TENSOR_SOURCES];
    bool can_sample =
        params->no_antialias && params->filter == SPATE_FILTER_LINEAR && !self->geometries[0].field;
    for (int i = 0; i < self->image_count; i++) {
        recolors[i] = spate_recolor_between(&self->images[i], &(spate_image){SPATE_FORMAT_RGB},
                                            spate_convert_defaults().peak, params->background);
        can_sample &= !recolors[i].changes_light;
    }
    if (can_sample)
        return sample(context, self, error);
    spate_resampling plans[SPATE_TENSOR_ITEMS];
    for (int i = 0; i < self->count; i++)
        plans[i] = spate_resampling_of(&self->images[self->sources[i]], &self->geometries[i],
                                       &recolors[self->sources[i]]);
    return self->kernels->resample(context, &self->out, plans, self->count, error);
}

static spate_status run_group(spate_context *context, group *self, spate_memory memory,
                              spate_error *error)
{
    spate_bindings bindings;
    bindings.count = 0;
    for (int i = 0; i < self->image_count; i++)
        spate_bind_image(&bindings, &self->images[i], SPATE_MAX_PLANES, SPATE_READ);
    spate_bind_bytes(&bindings, &self->out.data,
                     spate_tensor_item_size(self->params) * (size_t)self->count, memory,
                     SPATE_WRITE);
    SPATE_TRY(spate_bindings_begin(&bindings, context, error));
    return context->backend.end(context, resize(context, self, error), error);
}

spate_status spate_tensor(spate_context *context, const spate_tensor_item *items, int count,
                          void *dst, spate_memory dst_memory, const spate_tensor_params *given,
                          spate_tensor_mapping *mappings, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(tensor, "cuda");
    spate_tensor_params params;
    SPATE_TRY(spate_schema_import(&spate_tensor_schema, &params, given, error));
    SPATE_REQUIRE(context, error, "context is NULL");
    SPATE_REQUIRE(count >= 0, error, "count is %d, which is negative", count);
    if (count == 0)
        return SPATE_OK;
    SPATE_REQUIRE(items && dst, error, "%s is NULL", items ? "dst" : "items");
    SPATE_REQUIRE((unsigned)dst_memory <= SPATE_MEMORY_DEVICE, error,
                  "dst has the unknown memory %d", dst_memory);
    SPATE_REQUIRE((uintptr_t)dst % spate_tensor_sample_size(&params) == 0, error,
                  "dst is not aligned to a sample");
    const size_t size = spate_tensor_item_size(&params);
    const spate_plane whole = spate_bytes_written(dst, size * (size_t)count, dst_memory);
    for (int i = 0; i < count; i++) {
        spate_error reason;
        if (check_item(&items[i], &params, whole, mappings ? &mappings[i] : NULL, &reason))
            return count == 1
                       ? SPATE_FAIL(error, reason.status, "%s", reason.message)
                       : SPATE_FAIL(error, reason.status, "item %d: %.200s", i, reason.message);
    }
    group each;
    each.params = &params;
    each.out = plan_output(&params);
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&each.kernels, error));

    const int most = (int)(INT32_MAX / size); /* a transfer has a limit */
    for (int done = 0; done < count; done += each.count) {
        fill_group(&each, items + done, spate_min(count - done, most));
        each.out.data = whole.data + size * (size_t)done;
        SPATE_TRY(run_group(context, &each, dst_memory, error));
    }
    return SPATE_OK;
}
