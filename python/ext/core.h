/* The functions of spate._core that have files of their own. _core.pyi gives their arguments. */
#ifndef SPATE_PYTHON_CORE_H
#define SPATE_PYTHON_CORE_H

#include "call.h"

/* operation.c */
PyObject *run(PyObject *module, PyObject *arguments);

/* palette.c */
PyObject *palette_make(PyObject *module, PyObject *arguments);
PyObject *palette_paint(PyObject *module, PyObject *arguments);

/* pictures.c */
PyObject *tensor(PyObject *module, PyObject *arguments);
PyObject *j2k_new(PyObject *module, PyObject *arguments);
PyObject *j2k(PyObject *module, PyObject *arguments);
PyObject *composite(PyObject *module, PyObject *arguments);
PyObject *mandelbrot(PyObject *module, PyObject *arguments);
PyObject *mandelbrot_move(PyObject *module, PyObject *arguments);

#endif
