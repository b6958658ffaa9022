#include "io/video/write/tags.h"

#include <libavutil/timecode.h>

#include "io/video/write/codecs.h"

/* Tags that describe the input's own encoding, or are copied in another way. */
#define OUTDATED                                                                                \
    "major_brand,minor_version,compatible_brands,encoder,vendor_id,rotate,alpha_mode,duration," \
    "bps,"                                                                                      \
    "number_of_frames,number_of_bytes,timecode,stereo_mode,software"
#define MP4_TAGS                                                                           \
    "creation_time,title,artist,album_artist,composer,album,date,comment,genre,copyright," \
    "grouping,"                                                                            \
    "lyrics,description,synopsis,show,episode_id,network,keywords,track,disc,location"
#define MOV_TAGS \
    "creation_time,title,artist,album,date,comment,genre,copyright,make,model,location,keywords"
#define QUICKTIME_STREAM_TAGS "language,handler_name,creation_time,title"

#define EACH_TAG(tag, dictionary)        \
    const AVDictionaryEntry *tag = NULL; \
    (tag = av_dict_get(dictionary, "", tag, AV_DICT_IGNORE_SUFFIX));

static gboolean is_outdated(const AVDictionary *tags, const AVDictionaryEntry *tag)
{
    /* FFmpeg reads a tag that has a language twice: as "title", and as "title-eng". */
    const char *dash = strrchr(tag->key, '-');
    g_autofree char *plain =
        dash && strlen(dash) == 4 ? g_strndup(tag->key, (gsize)(dash - tag->key)) : NULL;
    const AVDictionaryEntry *twin = plain ? av_dict_get(tags, plain, NULL, 0) : NULL;
    return is_listed(plain ? plain : tag->key, OUTDATED) ||
           g_str_has_prefix(tag->key, "_STATISTICS_") ||
           (twin && g_str_equal(twin->value, tag->value));
}

static const char *find_timecode(const AVFormatContext *source)
{
    const AVDictionaryEntry *found = av_dict_get(source->metadata, "timecode", NULL, 0);
    for (unsigned i = 0; i < source->nb_streams && !found; i++)
        found = av_dict_get(source->streams[i]->metadata, "timecode", NULL, 0);
    return found ? found->value : NULL;
}

static void copy_timecode(muxer *result, AVStream *video, const char *first, gint64 skipped)
{
    AVTimecode timecode;
    const AVRational rate = video->avg_frame_rate;
    if (av_timecode_init_from_string(&timecode, rate, first, NULL) < 0) {
        host_warn(result->job, "its timecode, %s, is left out: it does not suit the frame rate",
                  first);
        return;
    }
    char text[AV_TIMECODE_STR_SIZE];
    timecode.flags |= AV_TIMECODE_FLAG_24HOURSMAX;
    av_timecode_make_string(&timecode, text, (int)from_micros(skipped, av_inv_q(rate)));
    av_dict_set(muxer_is_quicktime(result) ? &video->metadata : &result->format->metadata,
                "timecode", text, 0);
}

static void copy_chapters(AVFormatContext *to, const AVFormatContext *from, excerpt part)
{
    to->chapters = av_calloc(from->nb_chapters + 1, sizeof(AVChapter *));
    for (unsigned i = 0; i < from->nb_chapters; i++) {
        const AVChapter *chapter = from->chapters[i];
        const AVRational base = chapter->time_base;
        const gint64 origin = from_micros(part.origin, base);
        const gint64 last = part.end == INT64_MAX ? INT64_MAX : from_micros(part.end, base);
        if (chapter->start >= last || (chapter->end <= origin && chapter->start < origin))
            continue;
        AVChapter *copy = to->chapters[to->nb_chapters++] = av_mallocz(sizeof(*copy));
        *copy = (AVChapter){to->nb_chapters, base, MAX(chapter->start, origin) - origin,
                            MIN(chapter->end, last) - origin};
        av_dict_copy(&copy->metadata, chapter->metadata, 0);
    }
}

static void warn_of_lost(const muxer *result, GString *lost, const char *owner)
{
    if (lost->len)
        host_warn(result->job, "%s cannot hold %s %s", container_name(result->job->container),
                  owner, lost->str + strlen(", "));
}

static void set_tag(muxer *result, const char *key, const char *value, GString *lost)
{
    const video_job *job = result->job;
    if (job->encoding.strips_metadata)
        return;
    /* Matroska's names are in capitals, and QuickTime's are not. */
    g_autofree char *lower = g_ascii_strdown(key, -1);
    const gboolean is_known = is_listed(lower, job->container == FILE_MP4 ? MP4_TAGS : MOV_TAGS);
    result->has_free_tags |= !is_known;
    av_dict_set(&result->format->metadata, is_known ? lower : key, value, 0);
    if (job->container == FILE_Y4M)
        g_string_append_printf(lost, ", %s", key);
}

void tags_add_to_file(muxer *result, GHashTable *tags)
{
    g_autoptr(GString) lost = g_string_new(NULL);
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(tags), (GCompareFunc)strcmp);
    for (const GList *key = keys; key; key = key->next)
        set_tag(result, key->data, g_hash_table_lookup(tags, key->data), lost);
    warn_of_lost(result, lost, "its");
}

void tags_copy_file(muxer *result, AVStream *video, const AVFormatContext *source, excerpt part,
                    gboolean cuts_start)
{
    const video_job *job = result->job;
    const gboolean holds_tags = job->container != FILE_Y4M;
    g_autoptr(GString) lost = g_string_new(NULL);
    for (EACH_TAG(tag, source->metadata))
        if (!is_outdated(source->metadata, tag))
            set_tag(result, tag->key, tag->value, lost);
    const char *timecode = job->encoding.strips_metadata ? NULL : find_timecode(source);
    const gint64 start = source->start_time == AV_NOPTS_VALUE ? 0 : MAX(source->start_time, 0);
    if (timecode && holds_tags)
        copy_timecode(result, video, timecode, cuts_start ? part.origin - start : 0);
    if (holds_tags)
        copy_chapters(result->format, source, part);
    else
        g_string_append_printf(lost, "%s%s", timecode ? ", timecode" : "",
                               source->nb_chapters ? ", chapters" : "");
    warn_of_lost(result, lost, "its");
}

void tags_add_side_data(AVStream *out, enum AVPacketSideDataType type, const void *data,
                        size_t size)
{
    uint8_t *copy = data ? stream_new_side_data(out, type, size) : NULL;
    if (copy)
        memcpy(copy, data, size);
}

static void copy_side_data(const muxer *result, AVStream *out, const AVStream *in)
{
    static const enum AVPacketSideDataType kept[] = {AV_PKT_DATA_SPHERICAL, AV_PKT_DATA_STEREO3D,
                                                     AV_PKT_DATA_AUDIO_SERVICE_TYPE};
    for (size_t i = 0, size = 0; i < G_N_ELEMENTS(kept); i++) {
        const uint8_t *data = stream_side_data(in, kept[i], &size);
        tags_add_side_data(out, kept[i], data, size);
    }
    if (stream_side_data(in, AV_PKT_DATA_DOVI_CONF, NULL))
        host_warn(result->job,
                  "its Dolby Vision data is left out, since it describes the frames as they were");
}

void tags_copy_stream(muxer *result, AVStream *out, const AVStream *in)
{
    out->disposition = in->disposition;
    if (out->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT)
        out->disposition &= ~AV_DISPOSITION_ATTACHED_PIC;
    copy_side_data(result, out, in);
    const gboolean is_quicktime = muxer_is_quicktime(result);
    g_autoptr(GString) lost = g_string_new(NULL);
    for (EACH_TAG(tag, in->metadata)) {
        if (is_outdated(in->metadata, tag) || (result->job->encoding.strips_metadata &&
                                               !is_listed(tag->key, "language,filename,mimetype")))
            continue;
        av_dict_set(&out->metadata, tag->key, tag->value, 0);
        if (is_quicktime && !is_listed(tag->key, QUICKTIME_STREAM_TAGS ",filename,mimetype"))
            g_string_append_printf(lost, ", %s", tag->key);
    }
    /* Players show a QuickTime track's handler as its title. */
    const AVDictionaryEntry *title = av_dict_get(out->metadata, "title", NULL, 0);
    if (is_quicktime && title)
        av_dict_set(&out->metadata, "handler_name", title->value, 0);
    g_autofree char *owner = g_strdup_printf("stream %d's", in->index);
    warn_of_lost(result, lost, owner);
}
