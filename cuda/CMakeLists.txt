set(core ${PROJECT_SOURCE_DIR}/src/core)

add_library(spate-cuda MODULE
  ${core}/cuda/device.c
  ${core}/cuda/texture.c
  ${core}/cuda/transfer.c
  geo/ndvi.cu
  image/canny.cu
  image/colormap.cu
  image/histogram.cu
  image/key.cu
  image/key_screen.cu
  image/levels.cu
  image/line.cu
  image/mandelbrot/double.cu
  image/mandelbrot/float.cu
  image/mandelbrot/paint.cu
  image/ops.cu
  image/sobel.cu
  probe.cu)
target_include_directories(spate-cuda PRIVATE .)
target_link_libraries(spate-cuda PRIVATE spate-internal CUDA::cuda_driver)
target_compile_options(spate-cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--threads=0;-Xcompiler=-Wall>")
# Unfused products round as the CPU's do. The keyer promises no exact bytes, and takes the speed.
set_source_files_properties(geo/ndvi.cu image/colormap.cu image/levels.cu image/sobel.cu
  PROPERTIES COMPILE_OPTIONS --fmad=false)
set_source_files_properties(image/key_screen.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)
# The toolkit's stub of the driver must not be found at run time.
set_target_properties(spate-cuda PROPERTIES SKIP_BUILD_RPATH ON)
add_dependencies(spate spate-cuda)

# A module of its own, so that only a spectrometer needs cuFFT.
add_library(spate-cuda-signal MODULE signal/engine.cu signal/fused.cu signal/passes.cu)
target_include_directories(spate-cuda-signal PRIVATE .)
target_link_libraries(spate-cuda-signal PRIVATE spate-internal CUDA::cufft)
target_compile_options(spate-cuda-signal PRIVATE --threads=0 -Xcompiler=-Wall)

add_library(spate-cuda-solve MODULE)
target_link_libraries(spate-cuda-solve PRIVATE spate-internal)
function(add_cuda_table real wide)
  set(name spate_solve_${real}_cuda)
  add_library(${name} OBJECT solve/table.cu)
  target_include_directories(${name} PRIVATE .)
  target_compile_definitions(${name} PRIVATE SPATE_WIDE=${wide} SPATE_TABLE=${name})
  target_compile_options(${name} PRIVATE --threads=0 --extended-lambda -Xcompiler=-Wall)
  target_link_libraries(${name} PRIVATE spate-internal)
  target_link_libraries(spate-cuda-solve PRIVATE ${name})
endfunction()

add_cuda_table(float 0)
add_cuda_table(double 1)

foreach(name cuda cuda-signal cuda-solve)
  spate_module(spate-${name} ${name})
endforeach()
