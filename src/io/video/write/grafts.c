#include "io/video/write/grafts.h"

#include <libavutil/intreadwrite.h>
#include <unistd.h>

#include "io/video/spans.h"

enum {
    BOX_HEADER = 8,
    FULL_BOX_HEADER = 4,
    MAX_DEPTH = 8,
};

typedef struct graft {
    const AVStream *stream;
    const char *path, *replaced;
    GByteArray *box;
    gboolean is_default; /* so it is not added beside a box of its type */
} graft;

static GByteArray *prefixed(const void *head, guint size, GByteArray *rest)
{
    return g_byte_array_prepend(rest, head, size);
}

GByteArray *box_wrap(const char *type, GByteArray *content)
{
    guint8 header[BOX_HEADER];
    AV_WB32(header, BOX_HEADER + content->len);
    AV_WL32(header + 4, AV_RL32(type));
    return prefixed(header, sizeof(header), content);
}

static void clear_graft(gpointer each)
{
    g_byte_array_unref(((graft *)each)->box);
}

void grafts_add(muxer *self, const AVStream *stream, const char *path, const char *replaced,
                GByteArray *box)
{
    if (!self->grafts) {
        self->grafts = g_array_new(FALSE, FALSE, sizeof(graft));
        g_array_set_clear_func(self->grafts, clear_graft);
    }
    g_array_append_vals(self->grafts, &(graft){stream, path, replaced, box}, 1);
}

static void add_default(muxer *self, const char *path, GByteArray *box)
{
    grafts_add(self, NULL, path, NULL, box);
    g_array_index(self->grafts, graft, self->grafts->len - 1).is_default = TRUE;
}

void grafts_add_user_data(muxer *self, GByteArray *box)
{
    add_default(self, "udta", box);
}

/* FFmpeg writes iTunes's list only in an MP4 that has no free-form tags. */
static void ensure_item_list(muxer *self)
{
    static const char head[] = "\0\0\0\0\0\0\0\x21hdlr\0\0\0\0\0\0\0\0mdirappl\0\0\0\0\0\0\0\0";
    if (self->has_grafted_list || (self->job->container == FILE_MP4 && !self->has_free_tags))
        return;
    GByteArray *list = box_wrap("ilst", g_byte_array_new());
    grafts_add(self, NULL, "udta", NULL, box_wrap("meta", prefixed(head, sizeof(head), list)));
    self->has_grafted_list = TRUE;
}

void grafts_add_item(muxer *self, GByteArray *box)
{
    ensure_item_list(self);
    add_default(self, "udtametailst", box);
}

void grafts_add_cover(muxer *self, enum AVCodecID codec, const AVPacket *picture)
{
    const guint8 type[8] = {[3] = codec == AV_CODEC_ID_MJPEG ? 13
                                  : codec == AV_CODEC_ID_PNG ? 14
                                                             : 27};
    GByteArray *data = g_byte_array_append(g_byte_array_new(), picture->data, (guint)picture->size);
    grafts_add_item(self, box_wrap("covr", g_byte_array_new()));
    grafts_add(self, NULL, "udtametailstcovr", NULL,
               box_wrap("data", prefixed(type, sizeof(type), data)));
}

void grafts_reserve(muxer *self)
{
    g_autoptr(GByteArray) room = g_byte_array_new();
    for (guint i = 0; i < self->grafts->len; i++)
        g_byte_array_set_size(room, room->len + g_array_index(self->grafts, graft, i).box->len);
    memset(room->data, 0, room->len);
    box_wrap("free", room);
    avio_write(self->format->pb, room->data, (int)room->len);
}

static gboolean put(int file, const GByteArray *bytes, gint64 at)
{
    return pwrite(file, bytes->data, bytes->len, at) == (ssize_t)bytes->len;
}

static gboolean put_free_box(int file, gint64 start, gint64 end)
{
    guint8 header[BOX_HEADER] = {0, 0, 0, 0, 'f', 'r', 'e', 'e'};
    AV_WB32(header, end - start);
    return pwrite(file, header, sizeof(header), start) == sizeof(header);
}

/* The file starts with a free box, which shrinks as what precedes the graft moves into it. */
static gboolean apply(const graft *self, int file)
{
    const span whole = span_of_file(file);
    span parents[MAX_DEPTH] = {box_child(whole, "moov", 0, 0)}, parent = parents[0];
    int depth = 1;
    if (self->stream)
        parent = parents[depth++] = box_of_track(whole, self->stream->id);
    for (const char *type = self->path; *type; type += 4) {
        parent = parents[depth++] = box_child(parent, type, 0, 0);
        parent.start += g_str_has_prefix(type, "meta") ? FULL_BOX_HEADER : 0;
    }
    if (self->is_default && box_child(parent, (const char *)self->box->data + 4, 0, 0).end)
        return TRUE;
    const span old = self->replaced ? box_child(parent, self->replaced, 0, 0)
                                    : (span){file, parent.end + BOX_HEADER, parent.end};
    if (!old.end) /* FFmpeg leaves out a track with no samples. */
        return TRUE;
    const gint64 start = box_child(whole, "free", 0, 0).end, end = old.start - BOX_HEADER;
    const gint64 growth = self->box->len - (old.end - end);
    g_autoptr(GByteArray) head = span_read((span){file, start, end});
    if (!head)
        return FALSE;
    for (int i = 0; i < depth; i++) {
        guint8 *size = head->data + (parents[i].start - BOX_HEADER - start);
        AV_WB32(size, AV_RB32(size) + growth);
    }
    return put(file, head, start - growth) && put(file, self->box, end - growth) &&
           put_free_box(file, 0, start - growth);
}

/* A udta has only one meta, so free-form tags move up to moov, where phones put them. */
static gboolean move_free_tags(int file)
{
    const span movie = box_child(span_of_file(file), "moov", 0, 0);
    GByteArray *tags =
        span_read(box_child(box_child(movie, "udta", 0, 0), "meta", 0, FULL_BOX_HEADER));
    if (!tags)
        return FALSE;
    g_autoptr(GByteArray) moved = box_wrap("meta", tags), nothing = g_byte_array_new();
    return apply(&(graft){NULL, "udta", "meta", nothing}, file) &&
           apply(&(graft){NULL, "", NULL, moved}, file);
}

gboolean grafts_apply(const muxer *self, int file)
{
    if (self->has_grafted_list && self->has_free_tags && !move_free_tags(file))
        return FALSE;
    for (guint i = 0; i < self->grafts->len; i++)
        if (!apply(&g_array_index(self->grafts, graft, i), file))
            return FALSE;
    /* ftyp must come first, so the room that is left goes after moov. */
    const span whole = span_of_file(file);
    const gint64 end = box_child(whole, "moov", 0, 0).end;
    g_autoptr(GByteArray) head = span_read((span){file, box_child(whole, "free", 0, 0).end, end});
    return head && put(file, head, 0) && put_free_box(file, head->len, end);
}
