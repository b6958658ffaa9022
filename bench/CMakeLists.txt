add_executable(bench-library library.c)
target_link_libraries(bench-library PRIVATE spate spate-io)

add_executable(bench-sweep sweep.c)
target_link_libraries(bench-sweep PRIVATE spate spate-io)

add_executable(bench-compile compile.c)
target_link_libraries(bench-compile PRIVATE spate spate-nvrtc)

add_executable(bench-mandelbrot mandelbrot.c ${PROJECT_SOURCE_DIR}/tests/support/exact.c)
target_include_directories(bench-mandelbrot PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench-mandelbrot PRIVATE spate PkgConfig::MPFR OpenMP::OpenMP_C m)

add_executable(bench-j2k j2k.c)
target_link_libraries(bench-j2k PRIVATE spate spate-io)

add_executable(bench-kernel kernel.c)
target_link_libraries(bench-kernel PRIVATE spate spate-nvrtc)

add_executable(bench-math math.c)
target_link_libraries(bench-math PRIVATE spate spate-io m)

add_executable(bench-ndvi ndvi.c)
target_link_libraries(bench-ndvi PRIVATE spate-geo)

add_executable(bench-plain-chain plain_chain.c)
target_compile_options(bench-plain-chain PRIVATE -O2)
target_link_libraries(bench-plain-chain PRIVATE m)

add_executable(bench-simulate simulate.c)
target_link_libraries(bench-simulate PRIVATE spate-solve)

add_executable(bench-solve solve.c)
target_link_libraries(bench-solve PRIVATE spate-solve m)

add_executable(bench-spectrometer spectrometer.c)
target_link_libraries(bench-spectrometer PRIVATE spate-signal)

add_executable(bench-element element.c)
target_link_libraries(bench-element PRIVATE gstspate)

add_executable(bench-pipeline pipeline.c)
target_link_libraries(bench-pipeline PRIVATE PkgConfig::GStreamer)

if(SPATE_HAVE_CUDA)
  add_executable(bench-gpu-peers gpu_peers.cu)
  target_link_libraries(bench-gpu-peers PRIVATE CUDA::cufft)
  add_executable(bench-kernel-peers kernel_peers.cu)
  target_link_libraries(bench-kernel-peers PRIVATE spate)
  if(TARGET CUDA::cusparse)
    add_executable(bench-cusparse cusparse.cu)
    target_link_libraries(bench-cusparse PRIVATE CUDA::cusparse)
  endif()
  if(TARGET CUDA::nppif AND TARGET CUDA::nppist)
    target_compile_definitions(bench-gpu-peers PRIVATE HAVE_NPP)
    target_link_libraries(bench-gpu-peers PRIVATE CUDA::nppif CUDA::nppist)
  endif()
endif()
