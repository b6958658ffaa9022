/* The names of spate_resize_mode and spate_filter, for the options of operations that resize. */
#ifndef SPATE_OPS_RESIZING_H
#define SPATE_OPS_RESIZING_H

#include <stddef.h>

static const char *const spate_resize_mode_names[] = {"stretch", "fit", "fill", NULL};
static const char *const spate_filter_names[] = {"nearest", "linear",  "cubic",
                                                 "area",    "lanczos", NULL};

#endif
