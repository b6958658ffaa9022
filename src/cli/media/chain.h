/* The user's chain of elements, for `spate run`. */
#ifndef SPATE_CLI_MEDIA_CHAIN_H
#define SPATE_CLI_MEDIA_CHAIN_H

#include "cli/media/pipeline.h"

/* Parses it once, to refuse what GStreamer would only warn of, and notes the files that it reads
 * and what it needs of pictures. Gives the description for chain_new(). */
char *chain_prepare(const char *typed, flags *options, GError **error);

/* A floating bin that takes and gives any raw video. */
GstElement *chain_new(const char *description, GError **error);

/* The first element from this factory, or NULL. The chain owns it. */
GstElement *chain_find(GstElement *chain, const char *kind);

video_alpha chain_alpha(GstElement *chain);

/* Whether any element may put a pixel somewhere else, even at the same size. */
gboolean chain_moves_pixels(GstElement *chain);

/* Whether it only moves pixels, and can do that in 16 bits to one channel but not to four. */
gboolean chain_needs_planes(GstElement *chain);

/* Whether it must be given whole frames, and not fields. */
gboolean chain_mixes_fields(GstElement *chain);

#endif
