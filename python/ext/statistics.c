/* The figures of an index, over the whole of it or in polygons. */
#include "geo.h"

#include <spate/zones.h>

#include "array.h"
#include "geo/index/figures.h"
#include "keywords.h"

/* Values between looks for Ctrl-C. */
#define PIECE (1 << 20)

static PyObject *figures_of(const spate_statistics *all, const spate_outliers *outliers)
{
    PyObject *dict = Py_BuildValue(
        "{sKsK}", "pixels", (unsigned long long)all->valid + all->absent[SPATE_ABSENT_NODATA],
        "valid", (unsigned long long)all->valid);
    for (int i = 0; dict && i < SPATE_FIGURE_COUNT; i++)
        if (!dict_add(dict, spate_figure_names[i],
                      PyFloat_FromDouble(all->valid ? spate_figure(all, outliers, i) : NAN)))
            Py_CLEAR(dict);
    return dict;
}

static spate_status gather(py_call *call, const ndarray *values, spate_statistics *all,
                           spate_outliers *outliers)
{
    const size_t count = (size_t)values->shape.at[0];
    spate_statistics_init(all, -SPATE_INDEX_SPAN, SPATE_INDEX_SPAN);
    for (size_t done = 0; done < count; done += PIECE) {
        const float *first = (const float *)values->data + done;
        SPATE_TRY(call_poll(call));
        spate_statistics_add(all, first, Py_MIN(count - done, PIECE));
        spate_outliers_add(outliers, first, Py_MIN(count - done, PIECE), all);
    }
    return SPATE_OK;
}

PyObject *statistics(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given = NULL;
    ndarray values;
    if (!PyArg_ParseTuple(arguments, "O&O", call_begin, &call, &given) ||
        !array_take(&call, &values, given, "values") ||
        !array_expect(&values, "float32", SHAPE(values.shape.at[0])) ||
        !array_expect_memory(&values, SPATE_MEMORY_HOST) || !array_pack(&call, &values))
        return NULL;
    spate_statistics *all = call_alloc(&call, 1, sizeof(*all));
    spate_outliers *outliers = spate_outliers_new();
    PyObject *figures = all && CALL_RUN(&call, gather(&call, &values, all, outliers))
                            ? figures_of(all, outliers)
                            : NULL;
    spate_outliers_free(outliers);
    return figures;
}

typedef struct table {
    py_call *call;
    spate_zones *zones;
    PyObject *rows;
} table;

static void on_zone(void *data, int number, const char *name, const spate_statistics *all)
{
    const table *self = data;
    PyEval_RestoreThread(self->call->thread);
    if (!PyErr_Occurred())
        list_add(self->rows, Py_BuildValue("iNN", number, text_new(name),
                                           figures_of(all, spate_zones_outliers(self->zones))));
    self->call->thread = PyEval_SaveThread();
}

static spate_status fill_table(table *self, const char *path, const char *name_field,
                               const spate_scene_info *info, const float *values)
{
    spate_error *error = &self->call->error;
    SPATE_TRY(spate_zones_open(&self->zones, path, name_field, info->header, on_zone, self, error));
    for (int y = 0; y < info->height; y += SPATE_RASTER_TILE) {
        const spate_window rows = {0, y, info->width,
                                   spate_min(SPATE_RASTER_TILE, info->height - y)};
        SPATE_TRY(call_poll(self->call));
        SPATE_TRY(spate_zones_add(self->zones, rows, values + (ptrdiff_t)y * info->width, error));
    }
    return SPATE_OK;
}

/* Gives each feature's number, name and figures, in no set order. */
PyObject *zones(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *handle = NULL, *given = NULL;
    const char *path = NULL, *name_field = NULL;
    const spate_scene *scene = NULL;
    table self = {&call};
    ndarray values;
    if (!PyArg_ParseTuple(arguments, "O&OyzO", call_begin, &call, &handle, &path, &name_field,
                          &given) ||
        !(scene = HANDLE_GET(spate_scene, handle)))
        return NULL;
    const spate_scene_info *info = spate_scene_describe(scene);
    const bool is_filled =
        array_take_packed(&call, &values, given, "values", "float32",
                          SHAPE(info->height, info->width)) &&
        array_expect_memory(&values, SPATE_MEMORY_HOST) &&
        (self.rows = call_hold(&call, PyList_New(0))) &&
        CALL_RUN(&call, fill_table(&self, path, name_field, info, (const float *)values.data));
    spate_zones_close(self.zones);
    return is_filled ? Py_NewRef(self.rows) : NULL;
}
