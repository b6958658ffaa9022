set(core ${PROJECT_SOURCE_DIR}/src/core)

add_library(spate-cuda MODULE
  ${core}/buffer.c
  ${core}/cuda/device.c
  ${core}/cuda/texture.c
  ${core}/cuda/transfer.c
  image/ops.cu
  image/sobel.cu
  probe.cu)
target_include_directories(spate-cuda PRIVATE .)
target_link_libraries(spate-cuda PRIVATE spate-options CUDA::cuda_driver)
# Products are fused only where the source says so, which makes every backend round alike.
target_compile_options(spate-cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--threads=0;-Xcompiler=-Wall>")
# The toolkit's stub of the driver must not be found at run time.
set_target_properties(spate-cuda PROPERTIES SKIP_BUILD_RPATH ON)
add_dependencies(spate spate-cuda)
