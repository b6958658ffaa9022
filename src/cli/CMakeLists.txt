pkg_check_modules(GStreamerApp REQUIRED IMPORTED_TARGET gstreamer-app-1.0)
pkg_check_modules(Cairo REQUIRED IMPORTED_TARGET cairo)

# Linked into the command and into each of its modules.
add_library(spate-batch STATIC batch.c command.c flags.c plan.c plan_files.c report.c)
target_link_libraries(spate-batch PUBLIC spate spate-files spate-support)

add_executable(spate-command
  canny.c
  filter.c
  info.c
  key.c
  levels.c
  main.c
  mandelbrot.c
  modules.c
  pipeline.c
  run.c
  sobel.c
  solve/blend.c
  solve/ftm.c
  solve/ftm_files.c
  solve/heat.c
  solve/keeper.c
  solve/knn.c
  solve/newmark.c
  solve/numbers.c
  solve/sparse.c
  stream_ends.c
  video.c
  video_encoders.c)
set_target_properties(spate-command PROPERTIES OUTPUT_NAME spate)
target_link_libraries(spate-command PRIVATE
  spate-batch spate-ftm-choice PkgConfig::GStreamerApp ${CMAKE_DL_LIBS})

set(module_dir ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/spate)
file(RELATIVE_PATH modules_from_bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${module_dir})
file(RELATIVE_PATH plugins_from_bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${SPATE_PLUGIN_DIR})
target_compile_definitions(spate-command PRIVATE
  SPATE_MODULES_FROM_BIN="${modules_from_bin}" SPATE_PLUGINS_FROM_BIN="${plugins_from_bin}")

function(add_command_module name)
  add_library(spate-command-${name} MODULE ${ARGN})
  set_target_properties(spate-command-${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${module_dir})
  target_link_libraries(spate-command-${name} PRIVATE spate-batch)
endfunction()

add_command_module(ndvi ndvi/figures.c ndvi/main.c ndvi/preview.c ndvi/scene.c)
target_link_libraries(spate-command-ndvi PRIVATE spate-geo PkgConfig::Cairo)
add_command_module(spectrum spectrum/main.c)
target_link_libraries(spate-command-spectrum PRIVATE spate-signal)
