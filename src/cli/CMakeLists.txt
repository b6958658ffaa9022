pkg_check_modules(Cairo REQUIRED IMPORTED_TARGET cairo)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)

# Linked into the command and into each of its modules.
add_library(spate-batch STATIC
  batch.c
  command.c
  commit.c
  flags.c
  json_line.c
  plan.c
  plan_files.c
  provenance.c
  report.c
  stop.c
  task.c
  walk.c)
target_link_libraries(spate-batch
  PUBLIC spate spate-files spate-support ${CMAKE_DL_LIBS} PRIVATE PkgConfig::XxHash)

add_library(spate-subcommands STATIC
  chain.c
  dispatch.c
  frame_files.c
  info.c
  levels_nodata.c
  mandelbrot.c
  media_flags.c
  modules.c
  operand.c
  operation.c
  picture_task.c
  pipeline.c
  plan_media.c
  run.c
  sequence.c
  solve/blend.c
  solve/checkpoint_policy.c
  solve/columns.c
  solve/ftm.c
  solve/ftm_files.c
  solve/heat.c
  solve/knn.c
  solve/newmark.c
  solve/numbers.c
  solve/peer.c
  solve/points.c
  solve/record.c
  solve/sparse.c
  solve/units.c
  video.c)
target_link_libraries(spate-subcommands PUBLIC spate-batch spate-ftm-choice PkgConfig::GStreamerApp)

add_executable(spate-command main.c)
add_dependencies(spate-command spate-video)
add_executable(Spate::command ALIAS spate-command)
set_target_properties(spate-command PROPERTIES OUTPUT_NAME spate)
target_link_libraries(spate-command PRIVATE spate-subcommands)

if(SPATE_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(SPATE_MPI AND MPI_C_FOUND)
  add_executable(spate-mpi mpi/main.c)
  target_link_libraries(spate-mpi PRIVATE spate-subcommands MPI::MPI_C)
elseif(SPATE_MPI)
  message(STATUS "spate-mpi: left out, because no MPI was found")
endif()

function(add_command_module name)
  add_library(spate-command-${name} MODULE ${ARGN})
  spate_module(spate-command-${name} ${name})
  target_link_libraries(spate-command-${name} PRIVATE spate-batch)
endfunction()

add_command_module(ndvi ndvi/figures.c ndvi/main.c ndvi/preview.c ndvi/scene.c)
target_link_libraries(spate-command-ndvi PRIVATE spate-geo PkgConfig::Cairo)
add_command_module(spectrum spectrum/main.c)
target_link_libraries(spate-command-spectrum PRIVATE spate-signal)
