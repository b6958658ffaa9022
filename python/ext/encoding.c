#include "encoding.h"

#include "io/video/video.h"

static const char *const codecs[] = {VIDEO_CODEC_NAMES, NULL};
static const char *const audio_codecs[] = {AUDIO_CODEC_NAMES, NULL};
static const char *const presets[] = {VIDEO_PRESET_NAMES, NULL};

static const spate_option options[] = {
    {"codec", "Auto suits the container, alpha and depth",
     SPATE_CHOICE(video_encoding, codec, codecs)},
    {"quality", "Higher is better, and 0 is the codec's default",
     SPATE_INT(video_encoding, quality, 0, 100)},
    {"bitrate", "In place of a quality: bits a second",
     SPATE_NUMBER(video_encoding, bitrate, 0, 2e9)},
    {"preset", "A slower one makes a smaller file", SPATE_CHOICE(video_encoding, preset, presets)},
    {"audio", "The codec of the source's sound; auto copies it if the container can hold it",
     SPATE_CHOICE(video_encoding, audio, audio_codecs)},
    {"strip-metadata", "Leave out the source's tags",
     SPATE_SWITCH(video_encoding, strips_metadata)},
    {0},
};

static void set_defaults(void *params)
{
    *(video_encoding *)params = (video_encoding){0};
}

static spate_status check(const void *params, spate_error *error)
{
    const video_encoding *encoding = params;
    SPATE_REQUIRE(encoding->bitrate != SPATE_AUTO, error, "bitrate must be a number");
    SPATE_REQUIRE(!encoding->bitrate || !encoding->quality, error,
                  "give either quality or bitrate");
    return SPATE_OK;
}

const spate_schema spate_encoding_schema = {"encoding", sizeof(video_encoding), set_defaults,
                                            options, check};
