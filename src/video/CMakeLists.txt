pkg_check_modules(GStreamerApp REQUIRED IMPORTED_TARGET GLOBAL gstreamer-app-1.0)
pkg_check_modules(VideoLibraries REQUIRED IMPORTED_TARGET
  libavcodec>=59.37 libavfilter libavformat libavutil)

add_library(spate-video MODULE
  amend.c
  audio.c
  av.c
  codecs.c
  crop.c
  decoder.c
  demuxer.c
  encoder.c
  frames.c
  graph.c
  module.c
  muxer.c
  reader.c
  spans.c
  subtitles.c
  tags.c
  track_keys.c
  tracks.c
  writer.c)
spate_module(spate-video video)
target_link_libraries(spate-video PRIVATE
  spate-files PkgConfig::GStreamerApp PkgConfig::VideoLibraries)
