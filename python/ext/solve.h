/* The functions of spate._solve that have files of their own. */
#ifndef SPATE_PYTHON_SOLVE_H
#define SPATE_PYTHON_SOLVE_H

#include "call.h"

/* grids.c */
PyObject *poisson(PyObject *module, PyObject *arguments);
PyObject *blend(PyObject *module, PyObject *arguments);

/* simulations.c */
PyObject *plate_new(PyObject *module, PyObject *arguments);
PyObject *plate_step(PyObject *module, PyObject *arguments);
PyObject *plate_show(PyObject *module, PyObject *arguments);
PyObject *ftm_new(PyObject *module, PyObject *arguments);
PyObject *ftm_step(PyObject *module, PyObject *arguments);
PyObject *ftm_show(PyObject *module, PyObject *arguments);
PyObject *ftm_front(PyObject *module, PyObject *arguments);
PyObject *ftm_figures(PyObject *module, PyObject *arguments);

#endif
