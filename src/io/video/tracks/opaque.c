/* Tracks of an MP4 or MOV that FFmpeg does not know, such as a camera's data. */
#include <libavutil/intreadwrite.h>

#include "io/video/read/boxes.h"
#include "io/video/tracks/track.h"
#include "io/video/write/grafts.h"

enum {
    MAX_BOX_BYTES = 1 << 20,
    MAX_REFERENCE_KINDS = 16,
};

static GByteArray *read_box(span parent, const char *type)
{
    const span content = box_child(parent, type, 0, 0);
    GByteArray *bytes =
        content.end && content.end - content.start <= MAX_BOX_BYTES ? span_read(content) : NULL;
    return bytes ? box_wrap(type, bytes) : NULL;
}

static void graft_box(track *self, span parent, const char *type, const char *path,
                      const char *replaced)
{
    GByteArray *box = read_box(parent, type);
    if (box)
        grafts_add(self->result, self->out, path, replaced, box);
}

gboolean opaque_fits(const track *self)
{
    return demuxer_is(self->file, "mov") && muxer_is_quicktime(self->result);
}

/* FFmpeg writes the samples as those of a codec that it knows and does not parse. The boxes that
 * say what they really are come from the input. */
gboolean opaque_open(track *self, GError **error)
{
    const span media = box_child(track_of(self->file, self->in), "mdia", 0, 0);
    const span info = box_child(media, "minf", 0, 0), table = box_child(info, "stbl", 0, 0);
    const gboolean is_sound = self->in->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
    g_autoptr(GByteArray) entries = read_box(table, "stsd");
    if (!entries || entries->len < 16 || AV_RB32(entries->data + 12) != 1)
        return (!is_sound && self->result->job->encoding.strips_metadata) ||
               FAIL(error, "stream %d has no single format, so it cannot be copied; %s lets it go",
                    self->in->index, is_sound ? "--audio-codec none" : "--strip-metadata");
    track_copy_timed(self);
    self->is_opaque = TRUE;
    grafts_add(self->result, self->out, "mdiaminfstbl", "stsd", g_steal_pointer(&entries));
    AVCodecParameters *coded = self->out->codecpar;
    if (is_sound) {
        self->write = track_write_coded;
        coded->codec_id = AV_CODEC_ID_ALAC;
        coded->sample_rate = self->in->time_base.den;
        av_channel_layout_uninit(&coded->ch_layout);
        av_channel_layout_default(&coded->ch_layout, 2);
        return TRUE;
    }
    coded->codec_type = AVMEDIA_TYPE_DATA;
    coded->codec_id = AV_CODEC_ID_BIN_DATA;
    coded->codec_tag = MKTAG('g', 'p', 'm', 'd');
    graft_box(self, media, "hdlr", "mdia", "hdlr");
    for (const char *type = "gmhdnmhdsthd"; *type; type += 4)
        graft_box(self, info, type, "mdiaminf", "gmhd");
    return TRUE;
}

/* Returns the result's id for a track of the input, or 0. */
static guint32 new_id(const track *all, int count, int video, guint32 id)
{
    for (int i = 0; i < count; i++)
        if ((guint32)all[i].in->id == id && (all[i].out || i == video))
            return i == video ? 1 : (guint32)all[i].out->index + 1;
    return 0;
}

void opaque_link(const track *self, const track *all, int count, int video)
{
    const span references = box_child(track_of(self->file, self->in), "tref", 0, 0);
    g_autoptr(GByteArray) kept = g_byte_array_new();
    for (int i = 0; i < MAX_REFERENCE_KINDS; i++) {
        const span ids = box_child(references, NULL, i, 0);
        g_autoptr(GByteArray) old = ids.end && ids.end - ids.start <= MAX_BOX_BYTES
                                        ? span_read((span){ids.file, ids.start - 4, ids.end})
                                        : NULL;
        g_autoptr(GByteArray) renamed = g_byte_array_new();
        for (guint at = 4; old && at + 4 <= old->len; at += 4) {
            const guint32 id = GUINT32_TO_BE(new_id(all, count, video, AV_RB32(old->data + at)));
            g_byte_array_append(renamed, (const guint8 *)&id, id ? 4 : 0);
        }
        if (old && renamed->len) {
            box_wrap((const char *)old->data, renamed);
            g_byte_array_append(kept, renamed->data, renamed->len);
        }
    }
    if (kept->len)
        grafts_add(self->result, self->out, "", NULL, box_wrap("tref", g_steal_pointer(&kept)));
}
