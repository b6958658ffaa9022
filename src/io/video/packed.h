/* Elements take no planar YUV with alpha, and none of 4:4:4 past 8 bits. These convert it to and
 * from the packed formats that they do take, in a fraction of swscale's time. */
#ifndef SPATE_IO_VIDEO_PACKED_H
#define SPATE_IO_VIDEO_PACKED_H

#include "io/video/frames.h"

/* Whether it is 4:4:4 of 10 or 12 bits, which packs into RGBA64. YUVA420P packs into AYUV. */
gboolean packs_to_rgba64(enum AVPixelFormat format);

/* `packed` is AYUV or RGBA64. Chroma is repeated in AYUV, so unpacking gives the same samples. */
void pack_frame(const GstVideoFrame *packed, const AVFrame *planar, sampling as);

/* Each allocates the planes of `planar`, which must have none. */
gboolean unpack_ayuv(AVFrame *planar, const GstVideoFrame *packed);
gboolean unpack_rgba64(AVFrame *planar, sampling as, const AVFrame *packed);

#endif
