/* A task's picture files, read and written as the flags ask, with their warnings passed on. */
#ifndef SPATE_CLI_MEDIA_PICTURE_TASK_H
#define SPATE_CLI_MEDIA_PICTURE_TASK_H

#include "cli/batch/task.h"
#include "io/pictures/picture.h"

/* Only reads, with a photo's attachments if the result will keep them. */
gboolean task_read_file(const task *job, picture *source, const char *path, GError **error);
gboolean task_read_picture(task *job, picture *source, GError **error);
/* The same, but it also refuses what elements would get wrong in a GeoTIFF. */
gboolean task_read_for_chain(task *job, picture *source, GError **error);
/* Prepares a numbered picture that task_read_file() has read. Highlights are tone-mapped
 * from `peak`, unless the result keeps them. With `keeps_mask`, the result will inherit its nodata.
 */
gboolean task_prepare_frame(task *job, picture *source, float peak, gboolean keeps_mask,
                            GError **error);
gboolean task_keeps_highlights(const task *job);
/* Whether task_read_picture() leaves this source's light as it is, to be filtered as light. */
gboolean task_filters_light(const task *job, const picture *source);

gboolean task_write_picture(task *job, const picture *result, GError **error);

/* Passes on the warnings of an extra picture, which was read once for all tasks. */
void task_warn_of_still(task *job, const char *path, const picture *still);

#endif
