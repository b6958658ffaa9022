/* A photo's gain and depth maps, which cover it at a resolution of their own. */
#ifndef SPATE_IO_PICTURES_MAP_H
#define SPATE_IO_PICTURES_MAP_H

#include "io/pictures/picture.h"

/* Moves an 8-bit map's pixels as the photo's have moved. Places that it did not cover get 0. */
gboolean map_follow(picture *map, const picture *photo, GError **error);

#endif
