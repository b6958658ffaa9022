add_library(spate-solve SHARED
  blend.c
  cg.c
  checkpoint.c
  csr.c
  engine.c
  ftm/bubbles.c
  ftm/case.c
  ftm/ftm.c
  ftm/records.c
  ftm/series.c
  ftm/step.c
  ftm/view.c
  heat/chain.c
  heat/plate.c
  knn.c
  krylov.c
  levels.c
  limits.c
  matrix_market.c
  multigrid.c
  newmark/modal.c
  newmark/modes.c
  newmark/newmark.c
  newmark/skyline.c
  newmark/stepping.c
  painter.c
  poisson.c
  spmv.c)
add_library(Spate::solve ALIAS spate-solve)
set_target_properties(spate-solve PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(spate-solve PUBLIC spate PRIVATE spate-support OpenMP::OpenMP_C)
set_source_files_properties(ftm/case.c PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated
  COMPILE_DEFINITIONS SPATE_FTM_CASES="${SPATE_FTM_CASES}")

# For the command and the plugin.
add_library(spate-ftm-choice STATIC ftm/choice.c)
target_link_libraries(spate-ftm-choice PUBLIC spate-solve spate-support)

function(add_cpu_table real wide instructions)
  set(name spate_solve_${real}_${instructions})
  add_library(${name} OBJECT cpu/table.c)
  target_compile_definitions(${name} PRIVATE SPATE_WIDE=${wide} SPATE_TABLE=${name})
  target_compile_options(${name} PRIVATE ${SPATE_MATH_OPTIONS} ${ARGN})
  target_link_libraries(${name} PRIVATE spate-internal OpenMP::OpenMP_C)
  target_link_libraries(spate-solve PRIVATE ${name})
endfunction()

add_cpu_table(float 0 c)
add_cpu_table(double 1 c)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_cpu_table(float 0 avx2 -mavx2 -mfma -ffp-contract=fast)
  add_cpu_table(double 1 avx2 -mavx2 -mfma -ffp-contract=fast)
endif()
if(SPATE_HAVE_CUDA)
  add_dependencies(spate-solve spate-cuda-solve)
endif()
