/* NumPy's .npy files. */
#ifndef SPATE_SUPPORT_NPY_H
#define SPATE_SUPPORT_NPY_H

#include <stdint.h>
#include <stdio.h>

/* For rows of `type`, such as "<f4". Its length is fixed, so it can be written again once the shape
 * is known. */
void spate_npy_write_header(FILE *stream, const char *type, int dimensions, const int64_t *shape);

#endif
