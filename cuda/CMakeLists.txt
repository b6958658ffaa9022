set(core ${PROJECT_SOURCE_DIR}/src/core)

function(add_cuda_module name)
  add_library(spate-${name} MODULE)
  spate_add_sources(spate-${name} ${core}/cuda/version.c ${ARGN})
  spate_module(spate-${name} ${name})
  set_target_properties(spate-${name} PROPERTIES LINKER_LANGUAGE CUDA)
  target_link_libraries(spate-${name} PRIVATE spate-internal CUDA::cudart_static)
endfunction()

file(GLOB op_kernels CONFIGURE_DEPENDS ops/*.cu)
add_cuda_module(cuda
  ${core}/cuda/device.c
  ${core}/cuda/program.c
  ${core}/cuda/texture.c
  ${core}/cuda/transfer.c
  core/probe.cu
  geo/index/ndvi.cu
  pixel/planar.cu
  pixel/plane.cu
  pixel/recolor.cu
  pixel/remap.cu
  pixel/resample.cu
  ${op_kernels})
target_link_libraries(spate-cuda PRIVATE spate-nvrtc CUDA::cuda_driver)
# Finding the screen is no stage, and its time is the latency of its divisions and roots.
set_source_files_properties(ops/key_screen.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)
# The toolkit's stub of the driver must not be found at run time.
set_target_properties(spate-cuda PROPERTIES SKIP_BUILD_RPATH ON)
add_dependencies(spate spate-cuda)

# A module of its own, so that only a spectrometer needs cuFFT.
add_cuda_module(cuda-signal
  signal/spectrometer/fused.cu
  signal/spectrometer/kernels.cu
  signal/spectrometer/passes.cu
  signal/waterfall.cu)
target_link_libraries(spate-cuda-signal PRIVATE CUDA::cufft)

add_cuda_module(cuda-solve
  solve/blend.cu
  solve/chain_real.cu
  solve/ftm.cu
  solve/knn.cu
  solve/picture.cu
  solve/poisson_real.cu
  solve/sparse_real.cu
  solve/vector_real.cu)
