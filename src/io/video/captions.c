#include "io/video/captions.h"

enum {
    MAX_TRIPLETS = 31, /* in a frame, since cc_count has five bits */
    CC_MARKER = 0xf8,
    CC_VALID = 0x04,
};

typedef struct triplet {
    gint64 time;
    guint8 bytes[3];
} triplet;

struct captions {
    GMutex lock;
    GArray *pending;
};

captions *captions_new(void)
{
    captions *self = g_new(captions, 1);
    g_mutex_init(&self->lock);
    self->pending = g_array_new(FALSE, FALSE, sizeof(triplet));
    return self;
}

void captions_free(captions *self)
{
    g_mutex_clear(&self->lock);
    g_array_unref(self->pending);
    g_free(self);
}

void captions_add(captions *self, const AVFrame *frame, gint64 time)
{
    const AVFrameSideData *found = av_frame_get_side_data(frame, AV_FRAME_DATA_A53_CC);
    g_mutex_lock(&self->lock);
    /* With its marker bits set, no run of triplets can look like a start code. */
    for (size_t i = 0; found && i + 3 <= found->size; i += 3) {
        const guint8 *at = found->data + i;
        g_array_append_vals(self->pending, &(triplet){time, {at[0] | CC_MARKER, at[1], at[2]}}, 1);
    }
    g_mutex_unlock(&self->lock);
}

/* Returns how many triplets it took. If more are due than a frame holds, it drops their padding,
 * and leaves any others for the next frame. */
static guint8 take_due(captions *self, gint64 time, guint8 bytes[MAX_TRIPLETS][3])
{
    g_mutex_lock(&self->lock);
    const triplet *pending = (const triplet *)self->pending->data;
    const guint length = self->pending->len;
    const gboolean is_crowded = length > MAX_TRIPLETS && pending[MAX_TRIPLETS].time <= time;
    guint8 count = 0;
    guint used = 0;
    for (; used < length && pending[used].time <= time && count < MAX_TRIPLETS; used++)
        if (!is_crowded || pending[used].bytes[0] & CC_VALID)
            memcpy(bytes[count++], pending[used].bytes, 3);
    g_array_remove_range(self->pending, 0, used);
    g_mutex_unlock(&self->lock);
    return count;
}

/* Broadcasts carry null pairs of line 21 whether or not the programme has captions. */
static gboolean is_padding(const guint8 bytes[3])
{
    return !(bytes[0] & CC_VALID) || ((bytes[1] | bytes[2]) & 0x7f) == 0;
}

#define APPEND(array, ...) \
    g_byte_array_append(array, (const guint8[]){__VA_ARGS__}, sizeof((const guint8[]){__VA_ARGS__}))

/* FFmpeg 5.1 does this only for x264. */
gboolean captions_embed(captions *self, gint64 time, enum AVCodecID codec, AVPacket *packet)
{
    guint8 triplets[MAX_TRIPLETS][3];
    const guint8 count = take_due(self, time, triplets);
    if (count == 0 || (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC)) {
        guint8 padding = 0;
        while (padding < count && is_padding(triplets[padding]))
            padding++;
        return padding == count;
    }
    /* An SEI unit with one message, of ITU-T T.35's user data. */
    g_autoptr(GByteArray) unit = g_byte_array_new();
    if (codec == AV_CODEC_ID_H264)
        APPEND(unit, 0, 0, 0, 1, 0x06);
    else
        APPEND(unit, 0, 0, 0, 1, 0x4e, 0x01);
    APPEND(unit, 4, 11 + 3 * count, 0xb5, 0x00, 0x31, 'G', 'A', '9', '4', 0x03, 0x40 | count, 0xff);
    g_byte_array_append(unit, *triplets, 3u * count);
    APPEND(unit, 0xff, 0x80);

    if (av_grow_packet(packet, (int)unit->len) < 0)
        return FALSE;
    memmove(packet->data + unit->len, packet->data, (size_t)packet->size - unit->len);
    memcpy(packet->data, unit->data, unit->len);
    return TRUE;
}
