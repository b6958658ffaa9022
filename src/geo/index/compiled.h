/* An index that is an expression, as a GPU kernel of its own. */
#ifndef SPATE_GEO_INDEX_COMPILED_H
#define SPATE_GEO_INDEX_COMPILED_H

#include "geo/index/ndvi.h"

/* Within a call: queues it and sets *has_run, unless there is no compiler. */
spate_status spate_ndvi_run_compiled(spate_context *context, const spate_ndvi_plan *plan,
                                     int multiprocessors, bool *has_run, spate_error *error);

#endif
