/* An array as a batch of pictures or grids: (batch..., height, width) with perhaps an axis of
 * channels after those. */
#ifndef SPATE_PYTHON_OPERAND_H
#define SPATE_PYTHON_OPERAND_H

#include "array.h"
#include "core/view.h"

typedef struct operand {
    ndarray array;
    spate_view view; /* of the first item, and of a grid's first channel */
    int batch_axes;
    int64_t count; /* of items */
    int channels;  /* the length of their axis, or 0 if there is none */
    bool is_rgb16; /* so the view has an alpha that the caller's array lacks */
} operand;

/* What an array may be read as. */
typedef struct reading {
    spate_format format; /* or 0 for grey, RGB or RGBA, by the shape */
    bool is_hint;        /* so an array that does not have that format goes by its shape */
    bool is_grid_only;
    uint32_t types; /* of grids */
} reading;

/* A converter for "O&", from a format's name or None. */
int format_read(PyObject *name, void *result);

/* `given` may also be the handle of a spate_view, which is a frame that was decoded. */
bool operand_take(py_call *call, operand *self, PyObject *given, const char *name, reading how);

/* Fails unless it has the batch of `first`, or none, when it serves every item. */
bool operand_check_batch(const operand *self, const operand *first);

/* Makes or checks the result, after array_take_out() of its array. It has the batch of `first`. */
bool operand_make_out(py_call *call, operand *self, const spate_view *view, bool is_rgb16,
                      const operand *first);

spate_view operand_at(const operand *self, int64_t item, int channel);

/* The format with this one's channels in BGR order, if `like` has them so. */
spate_format format_ordered_like(spate_format format, spate_format like);

#endif
