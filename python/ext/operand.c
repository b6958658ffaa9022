#include "operand.h"

#include <strings.h>

#include "pixel/array.h"
#include "pixel/format.h"

#define MAX_CHANNELS 4
#define MOST_USUAL_BANDS 16

int format_read(PyObject *name, void *result)
{
    spate_format *format = result;
    *format = 0;
    if (name == Py_None)
        return true;
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    if (!text)
        return refuse_type("format", "a str", name);
    for (*format = SPATE_FORMAT_GRAY8; spate_format_describe(*format); ++*format)
        if (strcasecmp(spate_format_describe(*format)->name, text) == 0)
            return true;
    return RAISE(ValueError, "format is %R, not a pixel format such as bgr, rgba or nv12", name);
}

spate_format format_ordered_like(spate_format format, spate_format like)
{
    const spate_format_info *info = spate_format_describe(like);
    if (!info || info->yuv || info->red <= info->blue)
        return format;
    return format == SPATE_FORMAT_RGB    ? SPATE_FORMAT_BGR
           : format == SPATE_FORMAT_RGBA ? SPATE_FORMAT_BGRA
                                         : format;
}

static spate_type sample_type(const spate_format_info *format)
{
    return format->depth > 8 ? SPATE_TYPE_UINT16 : SPATE_TYPE_UINT8;
}

/* Planes lie one below another, as in OpenCV. This gives the rows that two of the picture take. */
static int rows_for_two(const spate_format_info *format)
{
    return format->planes == 1 ? 2 : format->halved_y ? 3 : format->halved_x ? 4 : 6;
}

static bool has_format(const operand *self, spate_format format)
{
    const spate_format_info *info = spate_format_describe(format);
    const int samples = spate_pixel_samples(info->pixel);
    return self->array.type == sample_type(info) && (samples == 1 || samples == self->channels);
}

static bool holds_pixels(const ndarray *given)
{
    return given->type == SPATE_TYPE_UINT8 || given->type == SPATE_TYPE_UINT16;
}

/* Read as a batch, each colour would get its own levels or edges, with no sign of the mistake. */
static bool has_channels_first(const operand *self)
{
    const shape *sides = &self->array.shape;
    const int64_t planes = sides->axes > 2 ? sides->at[sides->axes - 3] : 0;
    return !self->channels && (planes == 3 || planes == 4);
}

static spate_format format_by_shape(const operand *self)
{
    static const spate_format formats[2][MAX_CHANNELS + 1] = {
        {SPATE_FORMAT_GRAY8, SPATE_FORMAT_GRAY8, 0, SPATE_FORMAT_RGB, SPATE_FORMAT_RGBA},
        {SPATE_FORMAT_GRAY16, SPATE_FORMAT_GRAY16, 0, SPATE_FORMAT_RGBA64, SPATE_FORMAT_RGBA64},
    };
    const ndarray *given = &self->array;
    return holds_pixels(given) ? formats[given->type == SPATE_TYPE_UINT16][self->channels] : 0;
}

static bool choose_format(operand *self, reading how, spate_format *format)
{
    const ndarray *given = &self->array;
    const spate_format_info *named = spate_format_describe(how.format);
    const bool is_grey = named && spate_pixel_samples(named->pixel) == 1;
    if (named && has_format(self, how.format) && !(how.is_hint && is_grey && self->channels > 1)) {
        self->channels = is_grey ? self->channels == 1 : self->channels;
        *format = how.format;
        return true;
    }
    if (named && !how.is_hint)
        return PyErr_Format(given->type == sample_type(named) ? PyExc_ValueError : PyExc_TypeError,
                            "%s must be %s with %d channel%s for the format %s", given->name,
                            spate_type_name(sample_type(named)), spate_pixel_samples(named->pixel),
                            is_grey ? "" : "s", named->name);

    *format = how.is_grid_only ? 0 : format_ordered_like(format_by_shape(self), how.format);
    self->is_rgb16 = *format == SPATE_FORMAT_RGBA64 && self->channels == 3;
    if (how.is_grid_only && self->channels > 1)
        return RAISE(ValueError, "%s has %d channels, and must have 1", given->name,
                     self->channels);
    if (!*format && !how.is_grid_only && holds_pixels(given))
        return RAISE(ValueError,
                     "%s has 2 channels, and a picture has 1, 3 or 4: give grey with alpha as "
                     "RGBA, or move the axis of two grey pictures to the front",
                     given->name);
    if (*format && has_channels_first(self))
        return RAISE(ValueError,
                     "%s seems to have its channels first: move that axis to the end. If it is a "
                     "batch of grey pictures, add a last axis of 1",
                     given->name);
    if (*format || (given->type && how.types & 1u << given->type))
        return true;
    if (how.types)
        return RAISE(TypeError, "%s is %s; convert it to a type such as uint8 or float32",
                     given->name, given->dtype);
    return RAISE(TypeError, "%s is %s, and must be a picture of uint8 or uint16", given->name,
                 given->dtype);
}

/* Whether kernels can take the array as it lies. Rows may have padding, or run upwards. */
static bool has_whole_rows(const operand *self)
{
    const ndarray *given = &self->array;
    const int y = self->batch_axes;
    if (self->view.kind == SPATE_PICTURE &&
        spate_format_describe(self->view.image.format)->planes == 3)
        return array_is_packed(given, y);
    const int64_t pitch = llabs(given->strides[y]);
    return array_is_packed(given, y + 1) && pitch <= INT32_MAX &&
           pitch >= given->shape.at[y + 1] * given->strides[y + 1];
}

static void point_view(operand *self)
{
    const ndarray *given = &self->array;
    const ptrdiff_t stride = given->strides[self->batch_axes];
    self->view.memory = given->memory;
    if (self->view.kind != SPATE_PICTURE) {
        self->view.array.data = given->data;
        self->view.array.stride = stride;
        self->view.array.step = self->channels;
        return;
    }
    spate_image *image = &self->view.image;
    const spate_format_info *format = spate_format_describe(image->format);
    uintptr_t data = (uintptr_t)given->data;
    for (int i = 0; i < format->planes; i++) {
        image->data[i] = (void *)data;
        image->stride[i] = i && format->planes == 3 ? stride >> format->halved_x : stride;
        data += (uintptr_t)(image->stride[i] * spate_image_plane(image, i).rows);
    }
}

static bool check_even(const spate_format_info *format, int64_t width, int64_t height,
                       const char *name)
{
    return ((!format->halved_x || width % 2 == 0) && (!format->halved_y || height % 2 == 0)) ||
           RAISE(ValueError, "%s is %lldx%lld, and an array of %s needs even sides", name,
                 (long long)width, (long long)height, format->name);
}

/* Such a cube would be read as a batch of thin pictures, and give a wrong result of its shape. */
static bool has_bands_last(const shape *sides)
{
    const int64_t *last = &sides->at[sides->axes - 1];
    return sides->axes > 2 && *last > MAX_CHANNELS && *last <= MOST_USUAL_BANDS &&
           Py_MIN(last[-1], last[-2]) >= 4 * *last;
}

bool operand_take(py_call *call, operand *self, PyObject *given, const char *name, reading how)
{
    if (PyCapsule_CheckExact(given)) {
        const spate_view *decoded = HANDLE_GET(spate_view, given);
        if (decoded)
            *self = (operand){.array.name = name, .view = *decoded, .count = 1};
        call->must_wait = true;
        return decoded;
    }
    if (!array_take(call, &self->array, given, name))
        return false;
    const shape *sides = &self->array.shape;
    if (sides->axes < 2)
        return RAISE(ValueError, "%s must have 2 or more axes, and has %d", name, sides->axes);
    const int64_t last = sides->at[sides->axes - 1];
    self->channels = sides->axes > 2 && last <= MAX_CHANNELS ? (int)last : 0;
    self->is_rgb16 = false;
    if (!how.format && has_bands_last(sides))
        return RAISE(
            ValueError,
            "%s seems to have %lld channels, and may have %d: move that axis to the front. "
            "If it is a batch of narrow pictures, add a last axis of 1",
            name, (long long)last, MAX_CHANNELS);
    spate_format format = 0;
    if (!choose_format(self, how, &format))
        return false;

    self->batch_axes = sides->axes - (self->channels ? 3 : 2);
    self->count = 1;
    for (int i = 0; i < self->batch_axes; i++)
        self->count *= sides->at[i];
    const spate_format_info *info = spate_format_describe(format);
    const int64_t rows = sides->at[self->batch_axes], width = sides->at[self->batch_axes + 1];
    const int64_t height = info && info->planes > 1 ? 2 * rows / rows_for_two(info) : rows;
    if (info && height * rows_for_two(info) != 2 * rows)
        return RAISE(ValueError, "%s has %lld rows, which are not the planes of %s", name,
                     (long long)rows, info->name);
    if (!check_size(call, width, height, name) || (info && !check_even(info, width, height, name)))
        return false;
    self->view =
        format ? spate_view_of_image(&(spate_image){format, (int)width, (int)height})
               : spate_view_of_array(&(spate_array){self->array.type, (int)width, (int)height},
                                     SPATE_ARRAY);
    if (self->is_rgb16 ? !array_add_alpha(call, &self->array)
                       : !has_whole_rows(self) && !array_pack(call, &self->array))
        return false;
    point_view(self);
    return true;
}

bool operand_check_batch(const operand *self, const operand *first)
{
    const size_t size = sizeof(int64_t) * (size_t)self->batch_axes;
    return !self->batch_axes ||
           (self->batch_axes == first->batch_axes &&
            memcmp(self->array.shape.at, first->array.shape.at, size) == 0) ||
           RAISE(ValueError, "%s and %s are batches of different shapes", first->array.name,
                 self->array.name);
}

bool operand_make_out(py_call *call, operand *self, const spate_view *view, bool is_rgb16,
                      const operand *first)
{
    const spate_format_info *format =
        view->kind == SPATE_PICTURE ? spate_format_describe(view->image.format) : NULL;
    if (!check_size(call, view->width, view->height, "the result") ||
        (format && !check_even(format, view->width, view->height, "the result")))
        return false;
    self->view = *view;
    self->batch_axes = first->batch_axes;
    self->count = first->count;
    self->is_rgb16 = is_rgb16;
    if (format && spate_pixel_samples(format->pixel) > 1)
        self->channels = spate_pixel_samples(format->pixel);
    else if (view->kind == SPATE_ARRAY && first->view.kind == SPATE_ARRAY)
        self->channels = first->channels;
    else
        self->channels = first->channels == 1 && view->kind != SPATE_TABLE;

    shape sides = first->array.shape;
    sides.axes = self->batch_axes;
    const bool is_one_field = view->kind == SPATE_TABLE && view->height == 1;
    if (!is_one_field)
        sides.at[sides.axes++] = format ? view->height * rows_for_two(format) / 2 : view->height;
    sides.at[sides.axes++] = view->width;
    if (self->channels)
        sides.at[sides.axes++] = self->channels - is_rgb16;
    ndarray *out = &self->array;
    if (!array_make_out(call, out, spate_type_name(format ? sample_type(format) : view->array.type),
                        sides))
        return false;

    sides.at[sides.axes - 1] += is_rgb16;
    const bool fits = is_one_field ? array_is_packed(out, self->batch_axes) : has_whole_rows(self);
    if ((is_rgb16 || call->reads_out || !fits) && !array_stage(call, out, sides))
        return false;
    point_view(self);
    if (is_one_field)
        self->view.array.stride = view->width * out->item_size;
    return true;
}

spate_view operand_at(const operand *self, int64_t item, int channel)
{
    const ndarray *given = &self->array;
    const ptrdiff_t offset = array_offset(given, self->batch_axes, item);
    spate_view view = self->view;
    if (view.kind != SPATE_PICTURE)
        view.array.data = (uint8_t *)view.array.data + offset + channel * given->item_size;
    for (int i = 0; view.kind == SPATE_PICTURE && i < SPATE_MAX_PLANES && view.image.data[i]; i++)
        view.image.data[i] = (uint8_t *)view.image.data[i] + offset;
    return view;
}
