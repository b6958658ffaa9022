/* Everything in libspate-geo. */
#ifndef SPATE_GEO_H
#define SPATE_GEO_H

#include <spate/geotiff.h>
#include <spate/ndvi.h>
#include <spate/scene.h>
#include <spate/spate.h>
#include <spate/zones.h>

#endif
