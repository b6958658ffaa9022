add_library(spate-solve SHARED)
spate_add_sources(spate-solve
  blend.c
  cg.c
  checkpoint.c
  cpu/table_real_tmpl.c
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

# Solvers have no stages and promise no exact bytes, so their products may fuse.
set_source_files_properties(cpu/table_real_tmpl.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
if(SPATE_HAVE_CUDA)
  add_dependencies(spate-solve spate-cuda-solve)
endif()
