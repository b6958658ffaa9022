/* The functions of spate._solve that have files of their own. */
#ifndef SPATE_PYTHON_SOLVE_H
#define SPATE_PYTHON_SOLVE_H

#include "call.h"

#include <spate/sparse.h>

/* From a path's bytes, or (rows, columns, count, entries' rows, their columns, their values). */
bool read_entries(py_call *call, spate_csr *entries, PyObject *source);

/* grids.c */
PyObject *poisson(PyObject *module, PyObject *arguments);
PyObject *blend(PyObject *module, PyObject *arguments);

/* heat_chain.c */
PyObject *chain_new(PyObject *module, PyObject *arguments);
PyObject *chain_run(PyObject *module, PyObject *arguments);
PyObject *chain_report(PyObject *module, PyObject *arguments);
PyObject *chain_profile(PyObject *module, PyObject *arguments);
PyObject *chain_checkpoint(PyObject *module, PyObject *arguments);

/* newmark.c */
PyObject *newmark(PyObject *module, PyObject *arguments);

/* simulations.c */
PyObject *plate_new(PyObject *module, PyObject *arguments);
PyObject *plate_step(PyObject *module, PyObject *arguments);
PyObject *plate_show(PyObject *module, PyObject *arguments);
PyObject *ftm_new(PyObject *module, PyObject *arguments);
PyObject *ftm_step(PyObject *module, PyObject *arguments);
PyObject *ftm_show(PyObject *module, PyObject *arguments);
PyObject *ftm_front(PyObject *module, PyObject *arguments);
PyObject *ftm_figures(PyObject *module, PyObject *arguments);
PyObject *ftm_series(PyObject *module, PyObject *arguments);
PyObject *ftm_checkpoint(PyObject *module, PyObject *arguments);
PyObject *ftm_write_case(PyObject *module, PyObject *arguments);

#endif
