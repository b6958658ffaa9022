/* Everything in libspate. */
#ifndef SPATE_SPATE_H
#define SPATE_SPATE_H

#include <spate/array.h>
#include <spate/composite.h>
#include <spate/core.h>
#include <spate/fuse.h>
#include <spate/history.h>
#include <spate/image.h>
#include <spate/j2k.h>
#include <spate/kernel.h>
#include <spate/mandelbrot.h>
#include <spate/ops.h>
#include <spate/statistics.h>
#include <spate/tensor.h>

#endif
