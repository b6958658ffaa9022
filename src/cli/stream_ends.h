/* Demuxers end a file that was cut short without complaint, so we see where its streams end. */
#ifndef SPATE_CLI_STREAM_ENDS_H
#define SPATE_CLI_STREAM_ENDS_H

#include "cli/pipeline.h"

typedef struct stream_ends stream_ends;

stream_ends *stream_ends_new(void);
void stream_ends_free(stream_ends *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stream_ends, stream_ends_free)

void stream_ends_watch(stream_ends *self, GstPad *pad, gboolean sound);

/* Takes the duration that the container states. */
void stream_ends_expect(stream_ends *self, GstElement *decoder);

/* Once the pipeline has stopped. Fails if every stream ended early, and warns if the sound did. */
gboolean stream_ends_check(const stream_ends *self, task *job, GError **error);

#endif
