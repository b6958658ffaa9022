/* A subcommand that is one library call on a picture and one element on a video. */
#ifndef SPATE_CLI_FILTER_H
#define SPATE_CLI_FILTER_H

#include "cli/batch.h"
#include "cli/picture_task.h"

typedef struct filter {
    const spate_schema *schema;
    const char *element;
    spate_format (*result_format)(spate_format source, const void *params);
    gboolean (*apply)(task *job, spate_context *context, const picture *source,
                      const picture *result, const void *params, GError **error);
    picture_needs (*needs)(const void *params); /* or NULL, if it has none */
    video_alpha (*alpha)(const void *params);   /* or NULL, if it passes alpha on */
} filter;

int filter_run(const filter *self, const command *subcommand, int argc, char **argv);

/* For result_format: one channel, as deep as the source. */
spate_format grey_result(spate_format source, const void *params);

#endif
