#include "files/animation.h"

#include <webp/demux.h>

#include "files/codecs.h"

struct animation {
    char *bytes;
    WebPAnimDecoder *decoder;
    WebPAnimInfo info;
    int frames, end_ms; /* so far */
};

animation *animation_open(const char *path, GError **error)
{
    g_autoptr(animation) self = g_new0(animation, 1);
    WebPData data = {0};
    int width = 0, height = 0;
    if (!g_file_get_contents(path, &self->bytes, &data.size, error))
        return NULL;
    data.bytes = (const guint8 *)self->bytes;
    if (WebPGetInfo(data.bytes, data.size, &width, &height) &&
        !check_picture_size((guint32)width, (guint32)height, error))
        return NULL;
    self->decoder = WebPAnimDecoderNew(&data, NULL);
    if (WebPAnimDecoderGetInfo(self->decoder, &self->info))
        return g_steal_pointer(&self);
    set_failure(error, "the WebP is damaged or cut short");
    return NULL;
}

gboolean animation_next(animation *self, picture *frame, gint64 *duration_ms, GError **error)
{
    if (!WebPAnimDecoderHasMoreFrames(self->decoder))
        return FALSE;
    guint8 *canvas = NULL;
    const int start_ms = self->end_ms;
    self->frames++;
    if (!WebPAnimDecoderGetNext(self->decoder, &canvas, &self->end_ms))
        return FAIL(error, "frame %d of the WebP is damaged", self->frames);
    picture_clear(frame);
    if (!picture_init(frame, SPATE_FORMAT_RGBA, self->info.canvas_width, self->info.canvas_height,
                      error))
        return FALSE;
    memcpy(frame->image.data[0], canvas, (size_t)frame->image.stride[0] * self->info.canvas_height);
    *duration_ms = self->end_ms - start_ms;
    return TRUE;
}

void animation_close(animation *self)
{
    WebPAnimDecoderDelete(self->decoder);
    g_free(self->bytes);
    g_free(self);
}
