/* From the pipeline's frames to a whole file, or to pictures. */
#ifndef SPATE_IO_VIDEO_WRITE_WRITER_H
#define SPATE_IO_VIDEO_WRITE_WRITER_H

#include "io/video/read/reader.h"

typedef struct writer writer;

/* `source` is NULL if the pipeline makes its own frames. */
writer *writer_new(const video_job *job, const reader *source, video_result *result);
void writer_free(writer *self);

gboolean writer_write(writer *self, GstSample *sample, GError **error);
gboolean writer_finish(writer *self, GError **error);

#endif
