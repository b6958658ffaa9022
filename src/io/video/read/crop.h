/* The part of a frame that its container says to show, which FFmpeg reads only from 7.1 on. */
#ifndef SPATE_IO_VIDEO_READ_CROP_H
#define SPATE_IO_VIDEO_READ_CROP_H

#include "io/video/read/demuxer.h"

typedef struct frame_crop {
    int left, top, right, bottom; /* pixels to take off */
    AVRational aspect;            /* of a pixel, where cropping changes it; or 0 */
} frame_crop;

/* From Matroska's PixelCrop or QuickTime's clean aperture. All is zero if there is none. */
frame_crop crop_of(const demuxer *file, const AVStream *stream);

#endif
