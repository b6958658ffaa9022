/* Every operation. The build takes its list of them from these lines. */
#ifndef SPATE_OPS_H
#define SPATE_OPS_H

#include <spate/blur.h>
#include <spate/canny.h>
#include <spate/colormap.h>
#include <spate/convert.h>
#include <spate/histogram.h>
#include <spate/key.h>
#include <spate/levels.h>
#include <spate/math.h>
#include <spate/mix.h>
#include <spate/morph.h>
#include <spate/sobel.h>
#include <spate/threshold.h>
#include <spate/warp.h>

#endif
