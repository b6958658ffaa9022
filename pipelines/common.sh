# shellcheck shell=bash
# Sourced by the scripts here.
set -euo pipefail

build=${SPATE_BUILD:-$(dirname "${BASH_SOURCE[0]}")/../build}
export GST_PLUGIN_PATH=$build/lib/gstreamer-1.0${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}

# Phones store frames sideways with a tag. In a JPEG only jpegparse reads it, and decodebin does
# not pick that unless it outranks the decoder.
export GST_PLUGIN_FEATURE_RANK=jpegparse:MAX${GST_PLUGIN_FEATURE_RANK:+,$GST_PLUGIN_FEATURE_RANK}
# These would fetch whatever a playlist names, even one that is called clip.mkv.
for fetcher in {hls,dash,mss}demux{,2} sdpdemux rtspsdp; do
    GST_PLUGIN_FEATURE_RANK+=,$fetcher:NONE
done
decode_upright=(decodebin ! videoconvert ! videoflip video-direction=auto ! videoconvert)
# This leaves frames on the GPU if they are decoded there, and so cannot turn them upright.
# shellcheck disable=SC2034
decode_in_place=(decodebin ! videoconvert)
decode_on_gpu() {
    GST_PLUGIN_FEATURE_RANK=nvh264dec:MAX,nvh265dec:MAX,$GST_PLUGIN_FEATURE_RANK
}

# Many players take only 8-bit 4:2:0, which cannot have odd sizes. With a buffer, x264enc holds even
# constant quality to 2 Mbit/s, and smears what does not fit.
h264_in_matroska=(
    videoscale ! "video/x-raw,format=NV12,width=[2,32768,2],height=[2,32768,2]"
    ! x264enc pass=qual vbv-buf-capacity=0 speed-preset=veryfast ! matroskamux
)

# PROPERTY=NAME for gst-launch-1.0, quoted so that no name is read as pipeline text.
quoted() {
    local name=${2//\\/\\\\}
    printf '%s="%s"' "$1" "${name//\"/\\\"}"
}

location() {
    quoted location "$1"
}

# Ctrl-C ends the stream, so that a muxer can finish its file.
launch() {
    gst-launch-1.0 --quiet --eos-on-shutdown "$@"
}

# filter_video IN OUT.mkv ELEMENT [PROPERTY...]
filter_video() {
    # Before filesink empties OUT. To open a pipe and close it would stop its writer.
    [[ -r $1 ]] || { echo "cannot read $1" >&2 && return 1; }
    launch filesrc "$(location "$1")" ! "${decode_upright[@]}" ! "${@:3}" \
        ! videoconvert ! "${h264_in_matroska[@]}" \
        ! filesink "$(location "$2")"
}
