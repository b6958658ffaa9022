/* Keyword arguments as a schema's struct, and a schema as data for docstrings and stubs. */
#ifndef SPATE_PYTHON_KEYWORDS_H
#define SPATE_PYTHON_KEYWORDS_H

#include "call.h"

#include "core/options.h"

/* Fills params from the defaults and a dict, and checks them. An image or array option is left
 * pointing at its Python object, which is enough for a test of whether it is set. */
bool keywords_read(py_call *call, const spate_schema *schema, void *params, PyObject *keywords);

/* A tuple (keyword, kind, default, help, min, max, choices) for each option. */
PyObject *keywords_describe(const spate_schema *schema);

/* Sets a new reference, or NULL, under a name whose dashes become underscores. */
bool dict_add(PyObject *dict, const char *name, PyObject *value);

#endif
