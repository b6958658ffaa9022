set(kernels
  blend/kernels_tmpl.c
  ftm/kernels_tmpl.c
  heat/kernels_real_tmpl.c
  knn/kernels_tmpl.c
  picture/kernels_tmpl.c
  poisson/kernels_real_tmpl.c
  sparse/kernels_real_tmpl.c
  vector/kernels_real_tmpl.c)
add_library(spate-solve SHARED)
spate_add_sources(spate-solve
  blend/blend.c
  checkpoint.c
  ftm/bubbles.c
  ftm/case.c
  ftm/checkpoint.c
  ftm/ftm.c
  ftm/series.c
  ftm/step.c
  ftm/view.c
  heat/chain.c
  heat/plate.c
  knn/knn.c
  krylov.c
  limits.c
  newmark/modal.c
  newmark/modes.c
  newmark/newmark.c
  newmark/skyline.c
  newmark/stepping.c
  picture/picture.c
  poisson/levels.c
  poisson/multigrid.c
  poisson/poisson.c
  solver.c
  sparse/cg.c
  sparse/csr.c
  sparse/matrix_market.c
  sparse/spmv.c
  ${kernels})
add_library(Spate::solve ALIAS spate-solve)
set_target_properties(spate-solve PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(spate-solve PUBLIC spate PRIVATE spate-io OpenMP::OpenMP_C)
set_source_files_properties(ftm/case.c PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated
  COMPILE_DEFINITIONS SPATE_FTM_CASES="${SPATE_FTM_CASES}")

# For the command and the plugin.
add_library(spate-ftm-frontend STATIC ftm/frontend.c)
target_link_libraries(spate-ftm-frontend PUBLIC spate-solve spate-io)

# Solvers promise no exact bytes, so their products may fuse.
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
if(SPATE_HAVE_CUDA)
  add_dependencies(spate-solve spate-cuda-solve)
endif()
