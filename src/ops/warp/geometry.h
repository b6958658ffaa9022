/* From warp's options to where each pixel of the output comes from. */
#ifndef SPATE_OPS_WARP_GEOMETRY_H
#define SPATE_OPS_WARP_GEOMETRY_H

#include "pixel/remap.h"

/* The schema's check. */
spate_status spate_warp_check_options(const void *given, spate_error *error);

/* That between the corners, if there are any. */
spate_size spate_warp_natural_size(const spate_warp_params *params, spate_size src);

/* The options are checked, and `aspect` is the pixels'. It leaves out the border's colour. */
spate_warping spate_warp_geometry(const spate_warp_params *params, spate_size src, spate_size dst,
                                  double aspect);

#endif
