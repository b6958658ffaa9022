/* The options of a video writer. */
#ifndef SPATE_PYTHON_ENCODING_H
#define SPATE_PYTHON_ENCODING_H

#include "core/options.h"

/* Its struct is a video_encoding. */
extern const spate_schema spate_encoding_schema;

#endif
