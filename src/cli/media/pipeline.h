/* Running GStreamer pipelines for a task. */
#ifndef SPATE_CLI_MEDIA_PIPELINE_H
#define SPATE_CLI_MEDIA_PIPELINE_H

#include <gst/gst.h>

#include "cli/batch/batch.h"

/* Starts GStreamer, once, with the plugins that were built or installed beside this command. */
void pipeline_init(void);

/* The prefix of the names of the elements that we put around a user's chain. */
#define OWN_PREFIX "spate-"

/* Lists the elements of a bin and of its nested bins, from sinks to sources. */
GPtrArray *pipeline_elements(GstElement *bin);

/* Returns the name of the element's factory. */
const char *pipeline_kind_of(GstElement *element);

/* Returns a floating element. */
GstElement *pipeline_make(const char *name, GError **error);

/* Sets a property of an element or a pad for each option that is not an image. */
void pipeline_set_options(gpointer element, const spate_schema *schema, const void *params);

/* Shows each of the element's messages to a function, which returns whether it dealt with it. */
typedef gboolean message_fn(GstMessage *message, gpointer data);
void pipeline_listen(GstElement *element, message_fn *take, gpointer data);

/* Plays the pipeline to its end and stops it. Spate's elements take the task's settings unless they
 * have their own, and the task records which backend they used. */
gboolean pipeline_run(GstElement *pipeline, task *job, GError **error);

#endif
