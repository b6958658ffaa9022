/* Everything in libspate. */
#ifndef SPATE_SPATE_H
#define SPATE_SPATE_H

#include <spate/array.h>
#include <spate/canny.h>
#include <spate/colormap.h>
#include <spate/core.h>
#include <spate/history.h>
#include <spate/image.h>
#include <spate/key.h>
#include <spate/levels.h>
#include <spate/mandelbrot.h>
#include <spate/sobel.h>
#include <spate/statistics.h>

#endif
