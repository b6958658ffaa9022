#include "cli/media/media.h"
#include "cli/media/video.h"

static const char *const codecs[] = {VIDEO_CODEC_NAMES, NULL};
static const char *const presets[] = {VIDEO_PRESET_NAMES, NULL};
static const char *const audio_codecs[] = {AUDIO_CODEC_NAMES, NULL};

enum {
    READING_OPTIONS = 6,
};

#define START                                                        \
    {                                                                \
        "start", "Leave out what comes before this time of a video", \
            SPATE_NUMBER(media_params, start, 0, 1e9), .unit = "s"   \
    }
#define DURATION                                                      \
    {                                                                 \
        "duration", "Take only this much of a video, or 0 for all",   \
            SPATE_NUMBER(media_params, duration, 0, 1e9), .unit = "s" \
    }
#define INPUT_BITS                                                                        \
    {                                                                                     \
        "input-bits",                                                                     \
            "How many bits of a 16-bit picture's samples are used, or 0 to ask the file", \
            SPATE_INT(media_params, input_bits, 0, 16)                                    \
    }
#define STRIP_METADATA                                                            \
    {                                                                             \
        "strip-metadata", "Leave out EXIF, XMP, tags, timecode and extra tracks", \
            SPATE_SWITCH(media_params, encoding.strips_metadata)                  \
    }
#define QUALITY                                                                               \
    {                                                                                         \
        "quality",                                                                            \
            "For lossy pictures and videos; higher is better, and 0 is the format's default", \
            SPATE_INT(media_params, encoding.quality, 0, 100)                                 \
    }

static const spate_option options[] = {
    START,
    DURATION,
    {"fps", "The frame rate of numbered pictures", SPATE_NUMBER(media_params, fps, 0.001, 1000)},
    INPUT_BITS,
    STRIP_METADATA,
    {"audio-codec", "For a video's sound; auto copies what the container can hold",
     SPATE_CHOICE(media_params, encoding.audio, audio_codecs)},
    {"codec", "For a video; auto suits the container, alpha and HDR",
     SPATE_CHOICE(media_params, encoding.codec, codecs)},
    QUALITY,
    {"bitrate", "For a video, in place of a quality: bits a second, such as 8M",
     SPATE_NUMBER(media_params, encoding.bitrate, 0, 2e9), .unit = "bps"},
    {"preset", "For a video: a slower one makes a smaller file",
     SPATE_CHOICE(media_params, encoding.preset, presets)},
    {0},
};

static void set_defaults(void *params)
{
    *(media_params *)params = (media_params){.fps = 25};
}

static spate_status check(const void *data, spate_error *error)
{
    const media_params *params = data;
    SPATE_REQUIRE(
        isfinite(params->start + params->duration + params->fps + params->encoding.bitrate), error,
        "--start, --duration, --fps and --bitrate take a number, not auto");
    SPATE_REQUIRE(params->encoding.bitrate == 0 || params->encoding.bitrate >= 1000, error,
                  "--bitrate is in bits a second, so %g is too few; write it as 800k or 8M",
                  params->encoding.bitrate);
    return SPATE_OK;
}

flag_set media_flags(flags *parsed, gboolean reads)
{
    static const spate_schema schemas[] = {
        {"media", sizeof(media_params), set_defaults, options + READING_OPTIONS, check},
        {"media", sizeof(media_params), set_defaults, options, check},
    };
    return (flag_set){&schemas[reads != 0], &parsed->media};
}

flag_set reading_flags(flags *parsed)
{
    static const spate_option list[] = {START, DURATION, INPUT_BITS, {0}};
    static const spate_schema schema = {"media", sizeof(media_params), set_defaults, list, check};
    return (flag_set){&schema, &parsed->media};
}

flag_set coding_flags(flags *parsed)
{
    static const spate_option list[] = {START, DURATION, INPUT_BITS, STRIP_METADATA, {0}};
    static const spate_schema schema = {"media", sizeof(media_params), set_defaults, list, check};
    return (flag_set){&schema, &parsed->media};
}

flag_set picture_flags(flags *parsed, const spate_op *op)
{
    static const spate_option lists[][4] = {
        {{0}}, {INPUT_BITS}, {QUALITY}, {INPUT_BITS, STRIP_METADATA, QUALITY}};
    static const spate_schema schemas[] = {
        {"media", sizeof(media_params), set_defaults, lists[0]},
        {"media", sizeof(media_params), set_defaults, lists[1]},
        {"media", sizeof(media_params), set_defaults, lists[2]},
        {"media", sizeof(media_params), set_defaults, lists[3]},
    };
    const int which =
        2 * (op->output.kind == SPATE_PICTURE) + (op->inputs[0].kind == SPATE_PICTURE);
    return (flag_set){&schemas[which], &parsed->media};
}

gboolean media_flag_affects(const char *flag, const char *output)
{
    static const char *const of_video[] = {"--codec", "--bitrate", "--preset", "--audio-codec",
                                           NULL};
    const file_type type = type_of_path(output);
    return file_is_video(type) ||
           (g_str_equal(flag, "--quality") ? file_is_lossy(type)
                                           : !g_strv_contains(of_video, flag));
}

/* What at least one item does. */
typedef struct uses {
    gboolean reads_picture, reads_video, reads_container, reads_sequence;
    gboolean makes_frames, makes_lossy, makes_array;
    guint containers; /* a bit for each type of video that is made */
} uses;

static uses uses_of(const worklist *work)
{
    uses found = {0};
    for (guint i = 0; i < work->items->len; i++) {
        const work_item *item = &g_array_index(work->items, work_item, i);
        const file_type type = item->outputs[0] ? item_output_type(item) : FILE_OTHER;
        found.reads_picture |= !item->video || item->frames;
        found.reads_video |= item->video;
        found.reads_sequence |= item->frames != NULL;
        found.reads_container |= item->video && !item->frames && file_is_video(type);
        found.makes_frames |= file_is_video(type) || item->is_numbered;
        found.makes_array |= item->input && item->outputs[0] && type == FILE_OTHER;
        found.makes_lossy |= file_is_lossy(type) || file_is_video(type);
        found.containers |= (guint)(file_is_video(type) && file_is_writable(type)) << type;
    }
    return found;
}

gboolean media_check_flags(const flags *parsed, const worklist *work, GError **error)
{
    const work_item *first = &g_array_index(work->items, work_item, 0);
    if (work->items->len == 1 && first->problem)
        return TRUE;
    const uses used = uses_of(work);
    /* spate j2k has a --quality and an --fps of its own. */
    const gboolean is_j2k = parsed->needs.makes_jpeg2000;
    const struct {
        const char *flags;
        gboolean is_met;
        const char *need;
    } needs[] = {
        {"--codec --bitrate --preset", used.containers != 0, "OUT is a video"},
        {"--quality", used.makes_lossy || is_j2k, "OUT is a video, a JPEG or a WebP"},
        {"--audio-codec", used.reads_container, "IN and OUT are video files"},
        {"--start", used.reads_video, "IN is a video"},
        {"--duration --smoothing", used.makes_array ? used.reads_video : used.makes_frames,
         used.makes_array ? "IN is a video" : "a video or numbered pictures are made"},
        {"--fps", first->input ? used.reads_sequence || is_j2k : used.makes_frames,
         first->input ? "IN is numbered pictures" : "OUT is a video"},
        {"--input-bits", used.reads_picture, "IN is a picture"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        g_auto(GStrv) names = g_strsplit(needs[i].flags, " ", 0);
        for (char **name = names; *name; name++)
            if (!needs[i].is_met && g_hash_table_contains(parsed->given, *name))
                return FAIL(error, "%s has no effect unless %s", *name, needs[i].need);
    }

    /* Only warn, because one command line may draw the same view as a picture and as a video. */
    if (!used.makes_frames && g_hash_table_contains(parsed->given, "--zoom-speed"))
        fputs("spate: warning: --zoom-speed has no effect on a picture\n", stderr);

    const video_encoding *asked = &parsed->media.encoding;
    const gboolean is_usual =
        !asked->codec && !asked->audio && !asked->quality && !asked->bitrate && !asked->preset;
    for (file_type type = FILE_MP4; type < FILE_OTHER_VIDEO && !is_usual; type++)
        if (used.containers >> type & 1 && !video_check(asked, type, error))
            return FALSE;
    return TRUE;
}
