/* Running GStreamer pipelines for a task. */
#ifndef SPATE_CLI_MEDIA_PIPELINE_H
#define SPATE_CLI_MEDIA_PIPELINE_H

#include <gst/gst.h>

#include "cli/batch/batch.h"

/* Starts GStreamer, once, with the plugins that were built or installed beside this command. */
void pipeline_init(void);

/* How the names of elements that we put round a user's chain start. */
#define OWN_PREFIX "spate-"

/* Those in a bin and its bins, from its sinks to its sources. */
GPtrArray *pipeline_elements(GstElement *bin);

/* Its factory's name. */
const char *pipeline_kind_of(GstElement *element);

/* A floating element of ours. */
GstElement *pipeline_make(const char *name, GError **error);

/* Sets a property for each option that is not an image. */
void pipeline_set_options(GstElement *element, const spate_schema *schema, const void *params);

/* Plays the pipeline to its end and stops it. Spate's elements take the task's settings where they
 * have none of their own, and the task learns which backend they used. */
gboolean pipeline_run(GstElement *pipeline, task *job, GError **error);

#endif
