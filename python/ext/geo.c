/* spate._geo: indices of bands in memory, and scenes. */
#include "geo.h"

#include "array.h"
#include "geo/options.h"
#include "io/partial.h"
#include "keywords.h"
#include "pixel/array.h"

static spate_status compute(py_call *call, const spate_ndvi_params *params,
                            const spate_bands *bands, const spate_array *dst)
{
    return params->expr
               ? spate_ndvi_expr(call->context, bands, dst, params->expr, NULL, &call->error)
               : spate_ndvi(call->context, bands, dst, params->index, NULL, &call->error);
}

/* The names of the bands that the options need, in the index's order. */
static PyObject *band_names(PyObject *module, PyObject *keywords)
{
    CALL(call);
    spate_ndvi_params params;
    if (!PyArg_ParseTuple(keywords, "O", &keywords) ||
        !keywords_read(&call, &spate_ndvi_schema, &params, keywords))
        return NULL;
    const spate_index_info index = spate_index_of(&params);
    PyObject *names = PyList_New(0);
    for (int i = 0; names && i < index.band_count; i++)
        if (!list_add(names, text_new(spate_index_band_name(&index, index.roles[i]))))
            Py_CLEAR(names);
    return names;
}

static spate_array grid_at(const ndarray *batch, int64_t item)
{
    spate_array grid = array_as_grid(batch);
    grid.data = batch->data + array_offset(batch, batch->shape.axes - 2, item);
    return grid;
}

static bool take_band(py_call *call, ndarray *band, PyObject *given, const char *name)
{
    if (!array_take(call, band, given, name))
        return false;
    const int y = band->shape.axes - 2;
    if (y < 0)
        return RAISE(ValueError, "%s must have 2 or more axes, and has %d", name, y + 2);
    if (!band->type || band->type > SPATE_TYPE_FLOAT64)
        return RAISE(TypeError, "%s is %s, which an index does not take", name, band->dtype);
    return check_size(call, band->shape.at[y + 1], band->shape.at[y], name) &&
           (array_is_grid(band) || array_pack(call, band));
}

static spate_status compute_batch(py_call *call, const spate_ndvi_params *params,
                                  const ndarray *given, const ndarray *result)
{
    const spate_index_info index = spate_index_of(params);
    int64_t count = 1;
    for (int i = 0; i < result->shape.axes - 2; i++)
        count *= result->shape.at[i];
    for (int64_t item = 0; item < count; item++) {
        spate_bands bands = {0};
        for (int i = 0; i < index.band_count; i++)
            bands.bands[index.roles[i]] = (spate_band){
                grid_at(&given[i], item),
                params->scale == SPATE_AUTO ? 1 : params->scale,
                params->offset == SPATE_AUTO ? 0 : params->offset,
                {params->nodata == SPATE_AUTO ? NAN : params->nodata, NAN},
            };
        for (int i = spate_index_reflectances(&index); i < index.band_count; i++)
            bands.bands[index.roles[i]] =
                (spate_band){grid_at(&given[i], item),
                             1,
                             0,
                             {spate_index_class_fill(&index, index.roles[i]), NAN}};
        const spate_array dst = grid_at(result, item);
        SPATE_TRY(call_poll(call));
        SPATE_TRY(compute(call, params, &bands, &dst));
    }
    return SPATE_OK;
}

static PyObject *ndvi(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given = NULL, *keywords = NULL, *out = NULL;
    spate_ndvi_params params;
    int holds_counts = 0;
    ndarray bands[SPATE_INDEX_BANDS], result;
    if (!PyArg_ParseTuple(arguments, "O&O!OOp", call_begin, &call, &PyTuple_Type, &given, &keywords,
                          &out, &holds_counts) ||
        !keywords_read(&call, &spate_ndvi_schema, &params, keywords) ||
        !array_take_out(&call, &result, out))
        return NULL;
    const spate_index_info index = spate_index_of(&params);
    if (index.band_count < 1 || PyTuple_Size(given) != index.band_count)
        return PyErr_Format(PyExc_TypeError, "%s needs %d bands", index.name, index.band_count);
    for (int i = 0; i < index.band_count; i++)
        if (!take_band(&call, &bands[i], PyTuple_GetItem(given, i),
                       spate_index_band_name(&index, index.roles[i])) ||
            !array_expect(&bands[i], bands->dtype, bands->shape))
            return NULL;
    if (params.scale == SPATE_AUTO && holds_counts &&
        (index.needs_scale || (params.offset != SPATE_AUTO && params.offset != 0)))
        return PyErr_Format(PyExc_ValueError,
                            "%s needs reflectance, and the bands are integers: give scale",
                            index.needs_scale ? index.name : "an offset");
    return array_make_packed(&call, &result, "float32", bands->shape) &&
                   CALL_RUN(&call, compute_batch(&call, &params, bands, &result))
               ? array_finish(&call, &result)
               : NULL;
}

static PyObject *list_of(const char *const *texts)
{
    PyObject *list = PyList_New(0);
    for (; list && *texts; texts++)
        if (!list_add(list, text_new(*texts)))
            Py_CLEAR(list);
    return list;
}

/* Takes the scene, and gives its handle and what describes it. */
static PyObject *describe(py_call *call, spate_scene *scene)
{
    PyObject *handle = call_hold(call, HANDLE_NEW(spate_scene, scene, spate_scene_close, NULL));
    if (!handle)
        return NULL;
    const spate_scene_info *info = spate_scene_describe(scene);
    PyObject *choices = PyList_New(0);
    for (const spate_choice *each = info->choices; choices && each->subject; each++)
        if (!list_add(choices, Py_BuildValue("NNN", text_new(each->subject), text_new(each->value),
                                             text_new(each->source))))
            Py_CLEAR(choices);
    return Py_BuildValue("O(ii)NdNN", handle, info->height, info->width, text_new(info->header),
                         info->nodata, choices, list_of(info->warnings));
}

/* With None for the options, it opens every band as it is stored. */
static PyObject *scene_open(PyObject *module, PyObject *arguments)
{
    CALL(call);
    const char *path = NULL;
    PyObject *keywords = NULL;
    spate_ndvi_params params;
    spate_scene *scene = NULL;
    return PyArg_ParseTuple(arguments, "yO", &path, &keywords) &&
                   (keywords == Py_None ||
                    keywords_read(&call, &spate_ndvi_schema, &params, keywords)) &&
                   CALL_RUN(&call, keywords == Py_None
                                       ? spate_scene_open_raster(&scene, path, &call.error)
                                       : spate_scene_open(&scene, path, &params, &call.error))
               ? describe(&call, scene)
               : NULL;
}

/* Gives a handle, and the name and path of each entry. */
static PyObject *catalog_search(PyObject *module, PyObject *arguments)
{
    CALL(call);
    const char *path = NULL;
    PyObject *keywords = NULL;
    spate_ndvi_params params;
    spate_catalog *catalog = NULL;
    if (!PyArg_ParseTuple(arguments, "yO", &path, &keywords) ||
        !keywords_read(&call, &spate_ndvi_schema, &params, keywords) ||
        !CALL_RUN(&call, spate_catalog_search(&catalog, path, NULL, &params, call_is_interrupted,
                                              &call, &call.error)))
        return NULL;
    PyObject *handle =
        call_hold(&call, HANDLE_NEW(spate_catalog, catalog, spate_catalog_close, NULL));
    PyObject *entries = handle ? PyList_New(0) : NULL;
    const spate_catalog_entry *each = NULL;
    for (int number = 0; entries && (each = spate_catalog_at(catalog, number)); number++)
        if (!list_add(entries, Py_BuildValue("yy", each->name, each->path)))
            Py_CLEAR(entries);
    return entries ? Py_BuildValue("ON", handle, entries) : NULL;
}

static PyObject *catalog_open_scene(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *keywords = NULL;
    int number = 0;
    const spate_catalog *catalog = NULL;
    spate_ndvi_params params;
    spate_scene *scene = NULL;
    return PyArg_ParseTuple(arguments, "OiO", &handle, &number, &keywords) &&
                   (catalog = HANDLE_GET(spate_catalog, handle)) &&
                   keywords_read(&call, &spate_ndvi_schema, &params, keywords) &&
                   CALL_RUN(&call,
                            spate_catalog_open_scene(catalog, number, &scene, &params, &call.error))
               ? describe(&call, scene)
               : NULL;
}

static bool is_hidden(const spate_bands *bands, int x, int y)
{
    if (bands->alpha.data && spate_array_at(&bands->alpha, x, y) == 0)
        return true;
    if (!bands->mask.data)
        return false;
    const uint32_t value = (uint32_t)spate_array_at(&bands->mask, x, y);
    return value & bands->mask_bits || (value < 32 && bands->mask_classes >> value & 1);
}

static void calibrate(const spate_bands *bands, spate_role role, const spate_array *dst)
{
    const spate_band *band = &bands->bands[role];
    double nodata[2];
    for (int i = 0; i < 2; i++)
        nodata[i] =
            band->samples.type == SPATE_TYPE_FLOAT32 ? (float)band->nodata[i] : band->nodata[i];
    for (int y = 0; y < dst->height; y++) {
        float *row = spate_array_row(dst, y);
        for (int x = 0; x < dst->width; x++) {
            const double sample = spate_array_at(&band->samples, x, y);
            const bool is_absent =
                sample == nodata[0] || sample == nodata[1] || is_hidden(bands, x, y);
            row[x] = is_absent ? NAN : (float)(sample * band->scale + band->offset);
        }
    }
}

static spate_array part_of(const ndarray *whole, int band, spate_window window)
{
    spate_array part = grid_at(whole, band);
    part.data = (float *)spate_array_row(&part, window.y) + window.x;
    part.width = window.width, part.height = window.height;
    return part;
}

/* A result of three axes gets the bands, and one of two gets the index. */
static spate_status read_windows(py_call *call, spate_scene *scene, const spate_ndvi_params *params,
                                 void *memory, const ndarray *result)
{
    const spate_index_info index = spate_index_of(params);
    for (int number = 0; number < spate_scene_describe(scene)->window_count; number++) {
        spate_bands bands;
        SPATE_TRY(call_poll(call));
        SPATE_TRY(spate_scene_read(scene, number, memory, &bands, &call->error));
        const spate_window window = spate_scene_window(scene, number);
        for (int i = 0; result->shape.axes == 3 && i < index.band_count; i++) {
            const spate_array part = part_of(result, i, window);
            SPATE_REQUIRE(bands.bands[index.roles[i]].samples.data, &call->error,
                          "the scene was opened with other bands");
            calibrate(&bands, index.roles[i], &part);
        }
        const spate_array part = part_of(result, 0, window);
        if (result->shape.axes == 2)
            SPATE_TRY(compute(call, params, &bands, &part));
    }
    return SPATE_OK;
}

static PyObject *scene_read(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *keywords = NULL;
    int wants_bands = 0;
    spate_ndvi_params params;
    spate_scene *scene = NULL;
    if (!PyArg_ParseTuple(arguments, "O&OOp", call_begin, &call, &handle, &keywords,
                          &wants_bands) ||
        !(scene = HANDLE_GET(spate_scene, handle)) ||
        !keywords_read(&call, &spate_ndvi_schema, &params, keywords))
        return NULL;
    const spate_scene_info *info = spate_scene_describe(scene);
    void *memory = call_alloc(&call, info->window_size, 1);
    ndarray result = {0};
    const shape sides = wants_bands
                            ? SHAPE(spate_index_of(&params).band_count, info->height, info->width)
                            : SHAPE(info->height, info->width);
    return memory && array_make_packed(&call, &result, "float32", sides) &&
                   CALL_RUN(&call, read_windows(&call, scene, &params, memory, &result))
               ? array_finish(&call, &result)
               : NULL;
}

static spate_status read_stored(py_call *call, spate_scene *scene, void *memory,
                                const ndarray *result)
{
    const spate_scene_info *info = spate_scene_describe(scene);
    const int64_t *strides = result->strides;
    for (int number = 0; number < info->window_count; number++) {
        SPATE_TRY(call_poll(call));
        SPATE_TRY(spate_scene_read(scene, number, memory, NULL, &call->error));
        const spate_window window = spate_scene_window(scene, number);
        const size_t size = (size_t)(window.width * result->item_size);
        uint8_t *corner = result->data + window.y * strides[1] + window.x * strides[2];
        const uint8_t *row = memory;
        for (int band = 0; band < info->band_count; band++)
            for (int y = 0; y < window.height; y++, row += size)
                memcpy(corner + band * strides[0] + y * strides[1], row, size);
    }
    return SPATE_OK;
}

static PyObject *raster_read(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL;
    spate_scene *scene = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O", call_begin, &call, &handle) ||
        !(scene = HANDLE_GET(spate_scene, handle)))
        return NULL;
    const spate_scene_info *info = spate_scene_describe(scene);
    void *memory = call_alloc(&call, info->window_size, 1);
    ndarray result = {0};
    return memory &&
                   array_make_packed(&call, &result, spate_type_name(info->type),
                                     SHAPE(info->band_count, info->height, info->width)) &&
                   array_expect_memory(&result, SPATE_MEMORY_HOST) &&
                   CALL_RUN(&call, read_stored(&call, scene, memory, &result))
               ? array_finish(&call, &result)
               : NULL;
}

static spate_status write_windows(py_call *call, spate_geotiff *file, const ndarray *values,
                                  spate_statistics *statistics)
{
    const spate_array whole = array_as_grid(values);
    spate_statistics_init(statistics, -SPATE_INDEX_SPAN, SPATE_INDEX_SPAN);
    for (int y = 0; y < whole.height; y += SPATE_RASTER_TILE) {
        const spate_window rows = {0, y, whole.width,
                                   spate_min(SPATE_RASTER_TILE, whole.height - y)};
        const float *first = spate_array_row(&whole, y);
        spate_statistics_add(statistics, first, (size_t)rows.width * (size_t)rows.height);
        SPATE_TRY(call_poll(call));
        SPATE_TRY(spate_geotiff_write(file, rows, first, &call->error));
    }
    SPATE_REQUIRE(!spate_geotiff_unfit(file), &call->error,
                  "%llu values are too large for int16, whose scale is 0.0001",
                  (unsigned long long)spate_geotiff_unfit(file));
    return spate_geotiff_finish(file, statistics, call_is_interrupted, call, &call->error);
}

static spate_status write_raster(py_call *call, const spate_scene_info *info, const char *path,
                                 const spate_geotiff_params *params, const ndarray *values,
                                 spate_statistics *statistics)
{
    const spate_geotiff_layout layout = {info->width, info->height, SPATE_TYPE_FLOAT32, 1,
                                         info->header};
    spate_geotiff *file = NULL;
    SPATE_REQUIRE(values->memory == SPATE_MEMORY_HOST, &call->error, "values is on a GPU");
    SPATE_TRY(spate_spare_inputs(path, info->files, &call->error));
    SPATE_TRY(spate_geotiff_create(&file, path, &layout, params, 0, &call->error));
    const spate_status status = write_windows(call, file, values, statistics);
    spate_geotiff_destroy(file);
    return status;
}

static PyObject *scene_write(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *given = NULL, *keywords = NULL;
    const char *path = NULL;
    spate_geotiff_params params;
    const spate_scene *scene = NULL;
    ndarray values;
    if (!PyArg_ParseTuple(arguments, "O&OyOO", call_begin, &call, &handle, &path, &given,
                          &keywords) ||
        !(scene = HANDLE_GET(spate_scene, handle)) ||
        !keywords_read(&call, &spate_geotiff_schema, &params, keywords))
        return NULL;
    const spate_scene_info *info = spate_scene_describe(scene);
    spate_statistics *statistics = call_alloc(&call, 1, sizeof(*statistics));
    return statistics &&
                   array_take_packed(&call, &values, given, "values", "float32",
                                     SHAPE(info->height, info->width)) &&
                   CALL_RUN(&call, write_raster(&call, info, path, &params, &values, statistics))
               ? Py_NewRef(Py_None)
               : NULL;
}

DEFINE_MODULE(_geo, METHOD(band_names), METHOD(ndvi), METHOD(scene_open), METHOD(scene_read),
              METHOD(scene_write), METHOD(raster_read), METHOD(catalog_search),
              METHOD(catalog_open_scene), METHOD(statistics), METHOD(zones))
