# shellcheck shell=bash
# Sourced by the scripts here.
set -euo pipefail

build=${SPATE_BUILD:-$(dirname "${BASH_SOURCE[0]}")/../build}
export GST_PLUGIN_PATH=$build/lib/gstreamer-1.0${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}

# With a buffer, x264enc holds even constant quality to 2 Mbit/s, and smears what does not fit.
h264_in_matroska=(x264enc pass=qual vbv-buf-capacity=0 speed-preset=veryfast ! matroskamux)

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
    launch filesrc "$(location "$1")" ! decodebin ! videoconvert ! "${@:3}" \
        ! videoconvert ! "${h264_in_matroska[@]}" \
        ! filesink "$(location "$2")"
}
