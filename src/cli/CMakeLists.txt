pkg_check_modules(CommandLibraries REQUIRED IMPORTED_TARGET gstreamer-app-1.0 json-glib-1.0)

add_executable(spate-command
  batch.c
  canny.c
  filter.c
  flags.c
  info.c
  key.c
  levels.c
  main.c
  pipeline.c
  plan.c
  report.c
  run.c
  sobel.c
  stream_ends.c
  video.c
  video_encoders.c)
set_target_properties(spate-command PROPERTIES OUTPUT_NAME spate)
target_link_libraries(spate-command PRIVATE spate spate-files PkgConfig::CommandLibraries m)

file(RELATIVE_PATH plugins_from_bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${SPATE_PLUGIN_DIR})
target_compile_definitions(spate-command PRIVATE SPATE_PLUGINS_FROM_BIN="${plugins_from_bin}")
