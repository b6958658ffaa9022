/* Palettes, which Python holds as the bytes of a spate_palette. */
#include "core.h"

#include "keywords.h"
#include "operand.h"
#include "ops/colormap/options.h"
#include "pixel/array.h"

/* The first pass finds the extremes, and the second counts in bins between them. */
static spate_status measure_and_make(py_call *call, spate_palette *made,
                                     const spate_colormap_params *params, const ndarray *values,
                                     spate_statistics *all)
{
    const size_t count = (size_t)values->shape.at[0];
    spate_statistics_init(all, 0, 1);
    spate_statistics_add(all, (const float *)values->data, count);
    SPATE_REQUIRE(all->valid, &call->error, "values has no finite number");
    SPATE_TRY(call_poll(call));
    if (all->min < all->max) {
        spate_statistics_init(all, all->min, all->max);
        spate_statistics_add(all, (const float *)values->data, count);
    }
    return spate_palette_make(made, params, all, &call->error);
}

/* Gives the palette, its two ends, and where its colours start. */
PyObject *palette_make(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given = NULL, *keywords = NULL;
    spate_colormap_params params;
    spate_palette *made = NULL;
    spate_statistics *all = NULL;
    ndarray values;
    if (!PyArg_ParseTuple(arguments, "O&OO", call_begin, &call, &given, &keywords) ||
        !keywords_read(&call, &spate_palette_schema, &params, keywords) ||
        !(made = call_alloc(&call, 1, sizeof(*made))) ||
        !(all = call_alloc(&call, 1, sizeof(*all))))
        return NULL;
    const bool has_ends = params.contrast == SPATE_CONTRAST_FIXED && params.min != SPATE_AUTO &&
                          params.max != SPATE_AUTO;
    if (given == Py_None && !has_ends)
        return PyErr_Format(PyExc_TypeError, "a Palette needs values, or else min and max");
    const bool is_made =
        given == Py_None
            ? CALL_RUN(&call, spate_palette_make(made, &params, NULL, &call.error))
            : array_take(&call, &values, given, "values") &&
                  array_expect(&values, "float32", SHAPE(values.shape.at[0])) &&
                  array_expect_memory(&values, SPATE_MEMORY_HOST) && array_pack(&call, &values) &&
                  CALL_RUN(&call, measure_and_make(&call, made, &params, &values, all));
    return is_made ? Py_BuildValue("y#ffn", made, (Py_ssize_t)sizeof(*made), made->low, made->high,
                                   (Py_ssize_t)offsetof(spate_palette, rgba))
                   : NULL;
}

static spate_status paint(py_call *call, const spate_palette *palette, const operand *grids,
                          const operand *result)
{
    for (int64_t i = 0; i < grids->count; i++) {
        const spate_view src = operand_at(grids, i, 0), dst = operand_at(result, i, 0);
        SPATE_TRY(call_poll(call));
        SPATE_TRY(spate_colormap(call->context, &src.array, &dst.image, palette, &call->error));
    }
    return SPATE_OK;
}

PyObject *palette_paint(PyObject *module, PyObject *arguments)
{
    CALL(call);
    PyObject *given = NULL, *out = NULL;
    const char *palette = NULL;
    Py_ssize_t size = 0;
    operand grids, result;
    if (!PyArg_ParseTuple(arguments, "O&y#OO", call_begin, &call, &palette, &size, &given, &out) ||
        (size != sizeof(spate_palette) && !RAISE(ValueError, "that is not a palette")) ||
        !array_take_out(&call, &result.array, out) ||
        !operand_take(&call, &grids, given, "src",
                      (reading){.is_grid_only = true, .types = SPATE_ALL_TYPES}))
        return NULL;
    const spate_view view = {SPATE_PICTURE,
                             .image = {SPATE_FORMAT_RGBA, grids.view.width, grids.view.height}};
    return operand_make_out(&call, &result, &view, false, &grids) &&
                   CALL_RUN(&call, paint(&call, (const spate_palette *)palette, &grids, &result))
               ? array_finish(&call, &result.array)
               : NULL;
}
