/* A video's frames as pictures: numbered files or an animated WebP in, and pictures out. */
#ifndef SPATE_CLI_MEDIA_FRAME_FILES_H
#define SPATE_CLI_MEDIA_FRAME_FILES_H

#include "cli/batch/task.h"
#include "io/pictures/animation.h"

/* Takes a frame as an sRGB picture, and its pixels' width over their height. Numbers count from 0,
 * and do so again if the job restarts. */
typedef gboolean frame_fn(void *data, int number, const picture *frame, double aspect,
                          GError **error);

typedef struct frame_files {
    task *job;
    frame_fn *take; /* in place of writing files, or NULL */
    void *take_data;
    animation *webp;
    picture current;
    picture animated;     /* only an animation's metadata, for pictures of its frames */
    GHashTable *tags;     /* see video_job */
    gboolean keeps_order; /* the filter gives one frame for each */
    GAsyncQueue *sources; /* the inputs' metadata, as pictures without pixels, for the results */
    gboolean is_streamed;
    float peak;        /* for tone-mapping every frame, as a multiple of white */
    float needed_peak; /* the peak to restart with, if a later frame is brighter */
    int read, written;
    int skipped; /* numbered pictures before --start */
} frame_files;

void frame_files_clear(frame_files *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(frame_files, frame_files_clear)

/* If the task's input is numbered pictures or a WebP, sets the job up to read it as pictures. */
gboolean frame_files_open(frame_files *self, video_job *described, GError **error);

/* The callbacks of a video_host, whose data is a frame_files. */
gboolean frame_files_read(void *data, video_picture *frame, gint64 *ticks, GError **error);
gboolean frame_files_write(void *data, const video_picture *made, GError **error);

/* For a result that holds none of a picture's metadata, or only its XMP. */
void warn_of_lost_metadata(task *job, const picture *file, gboolean keeps_xmp);

/* 29.97 and the like stand for NTSC's rates. */
void rate_as_fraction(double fps, int *frames, int *seconds);

#endif
