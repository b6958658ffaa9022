pkg_check_modules(CommandLibraries REQUIRED IMPORTED_TARGET
  gstreamer-app-1.0 json-glib-1.0 libexif libjpeg libpng libtiff-4>=4.5)

add_executable(spate-command
  batch.c
  file_type.c
  filter.c
  flags.c
  info.c
  main.c
  picture/jpeg.c
  picture/orientation.c
  picture/picture.c
  picture/png.c
  picture/tiff.c
  pipeline.c
  plan.c
  report.c
  run.c
  sobel.c
  video.c
  video_encoders.c)
set_target_properties(spate-command PROPERTIES OUTPUT_NAME spate)
target_link_libraries(spate-command PRIVATE
  spate spate-options PkgConfig::GStreamer PkgConfig::CommandLibraries m)

file(RELATIVE_PATH plugins_from_bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${SPATE_PLUGIN_DIR})
target_compile_definitions(spate-command PRIVATE SPATE_PLUGINS_FROM_BIN="${plugins_from_bin}")
