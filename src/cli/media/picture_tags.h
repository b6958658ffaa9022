/* The tags of a video that is made from pictures. */
#ifndef SPATE_CLI_MEDIA_PICTURE_TAGS_H
#define SPATE_CLI_MEDIA_PICTURE_TAGS_H

#include "io/pictures/metadata/metadata.h"

/* Adds the time, place, camera, credits and comment, under FFmpeg's names. The table frees its
 * values. */
void picture_tags_add(GHashTable *tags, const metadata *source);

#endif
