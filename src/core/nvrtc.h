/* Compiling CUDA source at run time. It needs no GPU. */
#ifndef SPATE_CORE_NVRTC_H
#define SPATE_CORE_NVRTC_H

#include "core/cache.h"

/* Gives a cubin for an architecture such as 90, from the cache if it is there; NVRTC is then not
 * even loaded. Fails as unavailable without an NVRTC that knows the architecture, and with the
 * compiler's own words if the source is wrong. */
spate_status spate_nvrtc_compile(const char *source, int architecture, spate_code *cubin,
                                 spate_error *error);

#endif
