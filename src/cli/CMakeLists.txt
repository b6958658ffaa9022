pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)

# Linked into the command and into each of its modules.
add_library(spate-batch STATIC
  batch/batch.c
  batch/commit.c
  batch/crossover.c
  batch/json_line.c
  batch/provenance.c
  batch/reporter.c
  batch/task.c
  batch/walk.c
  batch/worklist.c
  batch/worklist_files.c
  command.c
  flags.c
  stop.c)
target_link_libraries(spate-batch
  PUBLIC spate spate-pictures spate-io PRIVATE PkgConfig::XxHash)

add_library(spate-subcommands STATIC
  commands/composite.c
  commands/info.c
  commands/j2k.c
  commands/j2k_picture.c
  commands/kernel.c
  commands/mandelbrot.c
  commands/run.c
  commands/tensor.c
  dispatch.c
  media/chain.c
  media/flags.c
  media/frame_files.c
  media/frame_times.c
  media/levels_nodata.c
  media/light.c
  media/light_layers.c
  media/picture_tags.c
  media/picture_task.c
  media/pipeline.c
  media/same_grid.c
  media/sequence.c
  media/video.c
  media/worklist.c
  modules.c
  operation/kernel_nodata.c
  operation/key_findings.c
  operation/key_flags.c
  operation/math_nodata.c
  operation/move_nodata.c
  operation/filter_light.c
  operation/operand.c
  operation/operation.c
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
  solve/units.c)
target_link_libraries(spate-subcommands PUBLIC spate-batch spate-ftm-frontend PkgConfig::GStreamerApp)

add_executable(spate-command main.c)
add_executable(Spate::command ALIAS spate-command)
set_target_properties(spate-command PROPERTIES OUTPUT_NAME spate)
target_link_libraries(spate-command PRIVATE spate-subcommands)
if(TARGET spate-video)
  add_dependencies(spate-command spate-video)
endif()

if(SPATE_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(SPATE_MPI AND MPI_C_FOUND)
  add_executable(spate-mpi mpi/main.c)
  target_link_libraries(spate-mpi PRIVATE spate-subcommands MPI::MPI_C)
elseif(SPATE_MPI)
  spate_leave_out(spate-mpi MPI)
endif()

function(add_command_module name)
  add_library(spate-command-${name} MODULE ${ARGN})
  spate_module(spate-command-${name} ${name})
  target_link_libraries(spate-command-${name} PRIVATE spate-batch)
endfunction()

spate_find(Cairo "spate ndvi" cairo)
if(TARGET spate-geo AND TARGET PkgConfig::Cairo)
  add_command_module(ndvi
    commands/ndvi/figures.c
    commands/ndvi/main.c
    commands/ndvi/preview.c
    commands/ndvi/scene.c)
  target_link_libraries(spate-command-ndvi PRIVATE spate-geo PkgConfig::Cairo)
endif()
if(TARGET spate-signal)
  add_command_module(spectrum spectrum/main.c)
  target_link_libraries(spate-command-spectrum PRIVATE spate-signal)
endif()
