/* The functions of spate._geo that have a file of their own. */
#ifndef SPATE_PYTHON_GEO_H
#define SPATE_PYTHON_GEO_H

#include "call.h"

/* statistics.c */
PyObject *statistics(PyObject *module, PyObject *arguments);
PyObject *zones(PyObject *module, PyObject *arguments);

#endif
