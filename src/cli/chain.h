/* The user's chain of elements, for `spate run`. */
#ifndef SPATE_CLI_CHAIN_H
#define SPATE_CLI_CHAIN_H

#include "cli/pipeline.h"

/* Parses it once, to refuse what GStreamer would only warn of, and notes the files that it reads.
 * Gives the description for chain_new(). */
char *chain_prepare(const char *typed, flags *options, GError **error);

/* A floating bin that takes and gives any raw video. */
GstElement *chain_new(const char *description, GError **error);

video_alpha chain_alpha(GstElement *chain);

#endif
