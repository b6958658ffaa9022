/* Everything in libspate. */
#ifndef SPATE_SPATE_H
#define SPATE_SPATE_H

#include <spate/core.h>
#include <spate/image.h>
#include <spate/sobel.h>

#endif
