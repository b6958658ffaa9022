# The headers that kernels may include when they are compiled at run time. core/nvrtc.c holds them.

set(embedded
  include/spate/array.h
  include/spate/colormap.h
  include/spate/core.h
  include/spate/image.h
  include/spate/ndvi.h
  include/spate/statistics.h
  src/core/common.h
  src/core/error.h
  src/core/freestanding.h
  src/core/kernel.cuh
  src/core/kernels.h
  src/core/plane.h
  src/geo/index/grid.h
  src/geo/index/index.h
  src/geo/index/kernels.cuh
  src/geo/index/ndvi.h
  src/graph/arguments.h
  src/graph/tile.cuh
  src/ops/expression/elementary.h
  src/ops/expression/expression.h
  src/ops/expression/functions.h
  src/ops/filters/combine.h
  src/ops/filters/convolve.h
  src/ops/filters/layers.h
  src/ops/sobel/sobel.h
  src/ops/translator/loop.cuh
  src/ops/translator/loop.h
  src/pixel/array.h
  src/pixel/border.h
  src/pixel/color.h
  src/pixel/format.h
  src/pixel/luma.h
  src/pixel/power.h
  src/pixel/rgb.h
  src/pixel/samples.h
  src/pixel/statistics.h)

set(lines "")
foreach(path ${embedded})
  string(REGEX REPLACE "^(include|src)/(.*)" "\\2" name ${path})
  string(MAKE_C_IDENTIFIER "embedded_${name}" symbol)
  string(APPEND lines "HEADER(${symbol}, \"${name}\", \"${PROJECT_SOURCE_DIR}/${path}\")\n")
endforeach()
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/core/embedded.h CONTENT "${lines}")

add_library(spate-nvrtc STATIC core/nvrtc.c)
set_property(SOURCE core/nvrtc.c PROPERTY OBJECT_DEPENDS ${embedded})
target_include_directories(spate-nvrtc PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(spate-nvrtc PRIVATE SPATE_NVRTC="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}")
target_link_libraries(spate-nvrtc PUBLIC spate-internal PRIVATE ${CMAKE_DL_LIBS})
