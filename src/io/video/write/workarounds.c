#include "io/video/write/workarounds.h"

#include <libavutil/intreadwrite.h>
#include <unistd.h>

#include "io/video/spans.h"

enum {
    LANGUAGE_FROM_END = 4, /* of an mdhd box */
};

gboolean work_around_paddings(int file, const GArray *paddings)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, NULL);
    const char *start = mapped ? g_mapped_file_get_contents(mapped) : NULL;
    for (guint i = 0; start && i < paddings->len; i++) {
        const gint64 value = g_array_index(paddings, gint64, i);
        const size_t size = g_bit_storage((gulong)value) / 8 + 1;
        guint8 element[3 + 8] = {0x75, 0xa2, 0x80 | size}, number[8];
        AV_WB64(number, value);
        memcpy(element + 3, number + 8 - size, size);
        const char *found = memmem(start, g_mapped_file_get_length(mapped), element, 3 + size);
        AV_WB64(number, -value);
        if (found && pwrite(file, number + 8 - size, size, found + 3 - start) < 0)
            return FALSE;
    }
    return start != NULL;
}

gboolean work_around_languages(int file, const AVFormatContext *format)
{
    for (unsigned i = 0; i < format->nb_streams; i++) {
        const AVDictionaryEntry *tag =
            av_dict_get(format->streams[i]->metadata, "language", NULL, 0);
        const char *code = tag ? tag->value : "";
        const span track = box_of_track(span_of_file(file), format->streams[i]->id);
        const span media = box_child(track, "mdia", 0, 0);
        const span header = box_child(media, "mdhd", 0, 0);
        if (strspn(code, G_CSET_a_2_z) != 3 || code[3] || header.start == header.end)
            continue;
        guint8 packed[2];
        AV_WB16(packed, (code[0] & 31) << 10 | (code[1] & 31) << 5 | (code[2] & 31));
        if (pwrite(file, packed, sizeof(packed), header.end - LANGUAGE_FROM_END) < 0)
            return FALSE;
    }
    return TRUE;
}
