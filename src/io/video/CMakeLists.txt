spate_find(VideoLibraries "Video files" libavcodec>=59.37 libavfilter libavformat libavutil)
if(NOT TARGET PkgConfig::VideoLibraries)
  return()
endif()

add_library(spate-video MODULE
  av.c
  captions.c
  frames.c
  graph.c
  module.c
  packed.c
  read/alpha_track.c
  read/apng.c
  read/boxes.c
  read/crop.c
  read/decoder.c
  read/demuxer.c
  read/loop.c
  read/mdpm.c
  read/reader.c
  spans.c
  tracks/audio.c
  tracks/opaque.c
  tracks/subtitles.c
  tracks/tracks.c
  write/codecs.c
  write/encoder.c
  write/grafts.c
  write/muxer.c
  write/retag.c
  write/tags.c
  write/track_keys.c
  write/user_data.c
  write/workarounds.c
  write/writer.c)
spate_module(spate-video video)
# So that its clamps vectorise.
set_source_files_properties(packed.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
target_link_libraries(spate-video PRIVATE
  spate-pictures PkgConfig::GStreamerApp PkgConfig::VideoLibraries)
