cmake_minimum_required(VERSION 3.25)
project(Spate VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "GStreamer elements around CUDA kernels")

option(SPATE_CUDA "Build the CUDA backend if nvcc is found" ON)
option(SPATE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SPATE_TESTS "Build the tests, samples and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Settings.cmake)
include(cmake/Cases.cmake)
include(cmake/Cuda.cmake)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GStreamer REQUIRED IMPORTED_TARGET
  gstreamer-1.0>=1.22 gstreamer-base-1.0 gstreamer-video-1.0)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

add_subdirectory(src)
if(SPATE_HAVE_CUDA)
  add_subdirectory(cuda)
endif()
add_subdirectory(src/support)
add_subdirectory(src/files)
add_subdirectory(src/geo)
add_subdirectory(src/signal)
add_subdirectory(src/solve)
add_subdirectory(plugins)
add_subdirectory(src/cli)

if(SPATE_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(samples)
  add_subdirectory(tests)
endif()
