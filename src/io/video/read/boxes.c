#include "io/video/read/boxes.h"

#include <libavutil/display.h>
#include <unistd.h>

enum {
    FULL_BOX_HEADER = 4,
    STSD_HEADER = 8,
    SAMPLE_ENTRY_HEADER = 78,
};

span track_of(const demuxer *file, const AVStream *stream)
{
    const span whole = span_of_file(fileno(file->file));
    return demuxer_is(file, "mov") ? box_of_track(whole, stream->id) : (span){whole.file};
}

static span sample_property(span track, const char *type, int header)
{
    span at = box_child(box_child(box_child(track, "mdia", 0, 0), "minf", 0, 0), "stbl", 0, 0);
    at = box_child(box_child(at, "stsd", 0, STSD_HEADER), NULL, 0, SAMPLE_ENTRY_HEADER);
    return box_child(at, type, 0, header);
}

gboolean read_sample_property(const demuxer *file, const AVStream *stream, const char *type,
                              void *bytes, size_t size)
{
    const span box = sample_property(track_of(file, stream), type, 0);
    return box.end - box.start >= (gint64)size &&
           pread(box.file, bytes, size, box.start) == (ssize_t)size;
}

gboolean read_heif_turn(const demuxer *file, const AVStream *stream, int32_t matrix[9])
{
    guint8 quarters = 0, axis = 0;
    const gboolean is_turned = read_sample_property(file, stream, "irot", &quarters, 1);
    const gboolean is_mirrored = read_sample_property(file, stream, "imir", &axis, 1);
    av_display_rotation_set(matrix, -90.0 * (quarters & 3));
    av_display_matrix_flip(matrix, is_mirrored && axis & 1, is_mirrored && !(axis & 1));
    return is_turned || is_mirrored;
}

static gboolean has_reference(span track, const char *type)
{
    const span ids = box_child(box_child(track, "tref", 0, 0), type, 0, 0);
    return ids.start < ids.end;
}

gboolean is_auxiliary(const demuxer *file, const AVStream *stream)
{
    const span track = track_of(file, stream);
    return has_reference(track, "auxl") || has_reference(track, "vdep");
}

gboolean has_further_layers(const demuxer *file, const AVStream *stream)
{
    return sample_property(track_of(file, stream), "lhvC", 0).end != 0;
}

/* An auxiliary track may also be depth. Early AVIFs name no kind, and have only alpha. */
static gboolean is_alpha(span track)
{
    const span kind = sample_property(track, "auxi", FULL_BOX_HEADER);
    char urn[64] = {0};
    const size_t size = MIN((size_t)(kind.end - kind.start), sizeof(urn) - 1);
    return has_reference(track, "auxl") && pread(kind.file, urn, size, kind.start) >= 0 &&
           (!*urn || g_str_has_suffix(urn, ":alpha") || g_str_has_suffix(urn, ":auxid:1"));
}

AVStream *alpha_stream(const demuxer *file)
{
    for (unsigned i = 1; i < file->format->nb_streams; i++) {
        AVStream *stream = file->format->streams[i];
        if (stream->codecpar->width && stream->nb_frames > 1 && is_alpha(track_of(file, stream)))
            return stream;
    }
    return NULL;
}

gboolean is_premultiplied(const demuxer *file, const AVStream *color)
{
    return has_reference(track_of(file, color), "prem");
}
