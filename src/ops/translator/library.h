/* The names from the standard headers that mean the same on a GPU. Each gives NULL for any other.
 */
#ifndef SPATE_OPS_TRANSLATOR_LIBRARY_H
#define SPATE_OPS_TRANSLATOR_LIBRARY_H

#include "ops/translator/source.h"

const c_type *c_library_type(const c_token *name);

/* Its value in CUDA. */
const char *c_library_constant(const c_token *name);

/* The parameters that C gives it, which are called a, b and c; or "" if C++ has no overloads that
 * would choose others. */
const char *c_library_function(const c_token *name);

#endif
