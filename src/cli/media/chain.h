/* The user's chain of elements, for `spate run`. */
#ifndef SPATE_CLI_MEDIA_CHAIN_H
#define SPATE_CLI_MEDIA_CHAIN_H

#include "cli/media/pipeline.h"

/* Checks the chain by parsing it once, refusing what GStreamer would only warn about. Records the
 * files that it reads and what it needs of pictures, and returns the description for
 * chain_new(). */
char *chain_prepare(const char *typed, flags *options, GError **error);

/* A floating bin that takes and gives any raw video, and whose Spate elements fuse. */
GstElement *chain_new(const char *description, GError **error);

/* The first element from this factory, or NULL. The chain owns it. */
GstElement *chain_find(GstElement *chain, const char *kind);

video_alpha chain_alpha(GstElement *chain);

/* The elements that may give the result another transfer or other primaries, from last to first. */
GPtrArray *chain_color_changers(GstElement *chain);

/* Whether the chain only moves pixels, and takes 16 bits as grey but not as RGBA. */
gboolean chain_needs_planes(GstElement *chain);

/* Whether the chain would mix the two fields of an interlaced frame. */
gboolean chain_mixes_fields(GstElement *chain);

#endif
