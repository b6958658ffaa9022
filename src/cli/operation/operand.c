#include "cli/operation/operand.h"

#include "cli/media/picture_task.h"
#include "cli/solve/numbers.h"
#include "io/tables/npy.h"
#include "ops/run.h"

static const char *const npy_types[] = {
    [SPATE_TYPE_UINT8] = "|u1",   [SPATE_TYPE_UINT16] = "<u2",  [SPATE_TYPE_INT16] = "<i2",
    [SPATE_TYPE_INT32] = "<i4",   [SPATE_TYPE_FLOAT16] = "<f2", [SPATE_TYPE_FLOAT32] = "<f4",
    [SPATE_TYPE_FLOAT64] = "<f8",
};

void operand_clear(operand *self)
{
    picture_clear(&self->picture);
    spate_table_clear(&self->numbers);
}

/* Gives the numbers the type that their file had, in the same memory. */
static spate_array restore_type(const spate_table *numbers)
{
    spate_array grid = spate_array_tight(SPATE_TYPE_FLOAT64, numbers->columns, (int)numbers->rows,
                                         numbers->values);
    const char *own = g_str_equal(numbers->npy_type, "b1") ? "u1" : numbers->npy_type;
    for (size_t type = SPATE_TYPE_UINT8; type < G_N_ELEMENTS(npy_types); type++)
        if (g_str_equal(npy_types[type] + 1, own))
            grid = spate_array_tight((spate_type)type, grid.width, grid.height, grid.data);
    for (int y = 0; grid.type != SPATE_TYPE_FLOAT64 && y < grid.height; y++)
        for (int x = 0; x < grid.width; x++) {
            double value;
            memcpy(&value, numbers->values + (ptrdiff_t)y * grid.width + x, sizeof(value));
            spate_array_set(&grid, x, y, value);
        }
    return grid;
}

gboolean operand_read(operand *self, spate_kind kind, task *job, const char *path, GError **error)
{
    if (file_is_video(file_type_of(file_extension(path))))
        return FAIL(error, "it is a video, which only the element takes");
    if (kind == SPATE_PICTURE) {
        if (!(job ? task_read_picture(job, &self->picture, error)
                  : picture_read(&self->picture, path, error)))
            return FALSE;
        self->view = spate_view_of_image(&self->picture.image);
        self->view.pixel_aspect =
            picture_pixel_aspect(&self->picture, file_type_of(file_extension(path)));
        return TRUE;
    }
    spate_table *numbers = &self->numbers;
    if (!read_grid(numbers, path, error))
        return FALSE;
    const spate_array grid = restore_type(numbers);
    self->view = spate_view_of_array(&grid, kind);
    return TRUE;
}

gboolean operand_read_points(operand *self, const char *path, GError **error)
{
    spate_array points;
    spate_error reason;
    if (!SUCCEEDS(spate_npy_read_points(&points, path, &reason), error))
        return FALSE;
    self->numbers.values = points.data;
    self->view = spate_view_of_array(&points, SPATE_ARRAY);
    return TRUE;
}

gboolean operand_fit_colors(operand *self, const spate_op *op, const void *params, GError **error)
{
    if (!op->colors || self->view.kind != SPATE_PICTURE)
        return TRUE;
    const spate_image wanted = spate_op_output(op, &self->view, params).image;
    const uint32_t formats =
        SPATE_FORMATS(GRAY8, RGB) | SPATE_BIT(SPATE_FORMAT_RGBA) | SPATE_BIT(SPATE_FORMAT_RGBA64);
    if (!(formats & SPATE_BIT(wanted.format)) && !wanted.matrix)
        return FAIL(error, "a picture file's --pixel-format is gray8, gray16, rgb, rgba or rgba64");
    const char *flag = wanted.range == SPATE_RANGE_LIMITED                    ? "range"
                       : wanted.transfer                                      ? "transfer"
                       : wanted.primaries > SPATE_PRIMARIES_BT709             ? "primaries"
                       : wanted.matrix && wanted.format > SPATE_FORMAT_GRAY16 ? "matrix"
                                                                              : NULL;
    if (flag)
        return FAIL(error,
                    "only a video can have this --%s; a picture file keeps its own colours, or "
                    "becomes sRGB "
                    "with --primaries bt709",
                    flag);
    /* A profile is either for grey or for colour. */
    const gboolean was_grey = picture_channels(&self->picture) == 1 || self->picture.was_grey;
    const gboolean changes_model = spate_op_traits(op, params) & SPATE_SETS_FORMAT &&
                                   was_grey != (wanted.format <= SPATE_FORMAT_GRAY16);
    if ((wanted.primaries || changes_model) && !picture_to_srgb(&self->picture, error))
        return FALSE;
    self->view.image = self->picture.image;
    return TRUE;
}

static spate_format file_format(spate_format suited, unsigned traits)
{
    const gboolean is_deep =
        spate_format_describe(suited)->depth > 8 && !(traits & SPATE_READS_8_BITS);
    if (traits & SPATE_MAKES_GREY)
        return is_deep ? SPATE_FORMAT_GRAY16 : SPATE_FORMAT_GRAY8;
    if (traits & SPATE_MAKES_OPAQUE)
        return is_deep ? SPATE_FORMAT_RGBA64 : SPATE_FORMAT_RGB;
    return suited;
}

gboolean operand_init_result(operand *self, const spate_op *op, const spate_view *first,
                             const void *params, picture_gpu *gpu, GError **error)
{
    spate_view *view = &self->view;
    *view = spate_op_output(op, first, params);
    if (view->kind == SPATE_PICTURE) {
        const spate_format format = file_format(view->image.format, spate_op_traits(op, params));
        if (!picture_gpu_init_result(gpu, &self->picture, format, view->width, view->height) &&
            !picture_init(&self->picture, format, (guint32)view->width, (guint32)view->height,
                          error))
            return FALSE;
        const spate_matrix weights_of_grey = view->image.matrix;
        view->image = self->picture.image;
        view->image.matrix = weights_of_grey;
        return TRUE;
    }
    view->array = spate_array_tight(view->array.type, view->width, view->height, NULL);
    view->array.data = self->numbers.values =
        g_try_malloc0_n((gsize)view->height, (gsize)view->array.stride);
    return view->array.data || FAIL(error, "out of memory for the result");
}

/* A table's records become lines, under a header. */
static void write_csv(FILE *stream, const spate_view *view, const char *const *fields)
{
    const gboolean is_table = view->kind == SPATE_TABLE;
    const int lines = is_table ? view->width : view->height;
    const int count = is_table ? view->height : view->width;
    for (int i = 0; is_table && i < count; i++)
        fprintf(stream, "%s%c", fields[i], i + 1 < count ? ',' : '\n');
    g_autofree double *values = g_new(double, (gsize)count);
    for (int line = 0; line < lines; line++) {
        for (int i = 0; i < count; i++)
            values[i] = spate_array_at(&view->array, is_table ? line : i, is_table ? i : line);
        write_row(stream, values, count);
    }
}

static void write_npy(FILE *stream, const spate_array *array)
{
    spate_npy_write_header(stream, npy_types[array->type], 2,
                           (int64_t[]){array->height, array->width});
    fwrite(array->data, (size_t)array->stride, (size_t)array->height, stream);
}

gboolean operand_write(const operand *self, const spate_port *port, task *job, GError **error)
{
    if (self->view.kind == SPATE_PICTURE)
        return task_write_picture(job, &self->picture, error);
    FILE *stream = open_output(job, error);
    if (!stream)
        return FALSE;
    task_set_size(job, self->view.width, self->view.height);
    if (has_extension(job->item->outputs[0], "npy"))
        write_npy(stream, &self->view.array);
    else
        write_csv(stream, &self->view, port->fields);
    return close_output(stream, error);
}
