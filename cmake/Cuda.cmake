# Looks for the CUDA toolkit, and sets SPATE_HAVE_CUDA to 0 or 1.

set(SPATE_HAVE_CUDA 0)
if(SPATE_CUDA)
  find_package(CUDAToolkit 12.2 QUIET)
endif()

if(SPATE_CUDA AND CUDAToolkit_FOUND)
  set(SPATE_HAVE_CUDA 1)
  if(NOT DEFINED CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()

  # One architecture keeps a daily build short: that of this machine's GPU, or else Hopper's.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
      OUTPUT_VARIABLE capability ERROR_QUIET)
    set(architecture 90)
    if(capability MATCHES "^([0-9]+)\\.([0-9])")
      set(architecture ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architecture} CACHE STRING "CUDA architectures")
  endif()

  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  enable_language(CUDA)
  message(STATUS "CUDA backend: ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")
elseif(SPATE_CUDA)
  message(STATUS "CUDA backend: left out, because no CUDA toolkit of 12.2 or later was found")
endif()

add_compile_definitions(SPATE_HAVE_CUDA=${SPATE_HAVE_CUDA})
