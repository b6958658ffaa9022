/* ATSC A/53 closed captions, which travel within the frames' bitstream. They pass from the decoder
 * to the encoder by their times, around the filter, which may drop or repeat frames. */
#ifndef SPATE_IO_VIDEO_CAPTIONS_H
#define SPATE_IO_VIDEO_CAPTIONS_H

#include "io/video/av.h"

/* One thread may add to it while another takes from it. Times are microseconds of the result. */
typedef struct captions captions;

captions *captions_new(void);
void captions_free(captions *self);

void captions_add(captions *self, const AVFrame *frame, gint64 time);

/* Moves the captions that are due by this time into a packet of this codec. Returns FALSE if there
 * are more than padding, and the codec has no place for them. */
gboolean captions_embed(captions *self, gint64 time, enum AVCodecID codec, AVPacket *packet);

#endif
