pkg_check_modules(Json REQUIRED IMPORTED_TARGET json-glib-1.0)
pkg_check_modules(GStreamerApp REQUIRED IMPORTED_TARGET gstreamer-app-1.0)
pkg_check_modules(Cairo REQUIRED IMPORTED_TARGET cairo)

# Linked into the command and into each of its modules.
add_library(spate-batch STATIC batch.c command.c flags.c plan.c plan_media.c report.c)
target_link_libraries(spate-batch PUBLIC spate spate-files spate-support PkgConfig::Json)

add_executable(spate-command
  canny.c
  filter.c
  info.c
  key.c
  levels.c
  main.c
  modules.c
  pipeline.c
  run.c
  sobel.c
  stream_ends.c
  video.c
  video_encoders.c)
set_target_properties(spate-command PROPERTIES OUTPUT_NAME spate)
target_link_libraries(spate-command PRIVATE spate-batch PkgConfig::GStreamerApp ${CMAKE_DL_LIBS})

set(module_dir ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/spate)
file(RELATIVE_PATH modules_from_bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${module_dir})
file(RELATIVE_PATH plugins_from_bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${SPATE_PLUGIN_DIR})
target_compile_definitions(spate-command PRIVATE
  SPATE_MODULES_FROM_BIN="${modules_from_bin}" SPATE_PLUGINS_FROM_BIN="${plugins_from_bin}")

add_library(spate-command-ndvi MODULE ndvi/figures.c ndvi/main.c ndvi/preview.c ndvi/scene.c)
set_target_properties(spate-command-ndvi PROPERTIES
  PREFIX "" OUTPUT_NAME ndvi LIBRARY_OUTPUT_DIRECTORY ${module_dir})
target_link_libraries(spate-command-ndvi PRIVATE spate-batch spate-geo PkgConfig::Cairo)
