/* Running GStreamer pipelines for a task. */
#ifndef SPATE_CLI_PIPELINE_H
#define SPATE_CLI_PIPELINE_H

#include <gst/gst.h>

#include "cli/batch.h"

/* Starts GStreamer, once, with the plugins that were built or installed beside this command. */
void pipeline_init(void);

/* A floating bin with ghost pads. Never give it a file's name: set those as properties. */
GstElement *pipeline_parse(const char *description, GError **error);

/* A floating element of ours. */
GstElement *pipeline_make(const char *name, GError **error);

/* Sets a property for each option that is not an image. */
void pipeline_set_options(GstElement *element, const spate_schema *schema, const void *params);

/* Plays the pipeline to its end and stops it. Spate's elements take the task's settings where they
 * have none of their own, and the task learns which backend they used. */
gboolean pipeline_run(GstElement *pipeline, task *job, GError **error);

/* Stops the pipeline that holds `element` with this reason. */
void pipeline_fail(GstElement *element, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
