# Every file of an operation's folder is built. Those named here have a folder but no descriptor.
set(op_sources "")
foreach(op ${SPATE_OPS} composite filters j2k jpeg kernel mandelbrot tensor translator)
  file(GLOB sources CONFIGURE_DEPENDS ops/${op}/*.c)
  list(APPEND op_sources ${sources})
endforeach()
set(shared_options ${op_sources})
list(FILTER shared_options INCLUDE REGEX "/options\\.c$")
list(REMOVE_ITEM op_sources ${shared_options})

# Private code, of which each library, plugin and command links what it needs.
add_library(spate-internal STATIC)
spate_add_sources(spate-internal
  core/bands.c
  core/buffer.c
  core/cache.c
  core/context_options.c
  core/error.c
  core/kernels.c
  core/module.c
  core/options.c
  core/plane.c
  core/program.c
  geo/index/index.c
  geo/options.c
  ops/expression/expression.c
  ops/expression/interpreter_tmpl.c
  ops/expression/parse.c
  ops/expression/tokens.c
  ops/run.c
  pixel/array.c
  pixel/binding.c
  pixel/color.c
  pixel/color_rows_tmpl.c
  pixel/components.c
  pixel/format.c
  pixel/image.c
  pixel/planar.c
  pixel/planar_tmpl.c
  pixel/recolor.c
  pixel/recolor_tmpl.c
  signal/options.c
  signal/sample_format.c
  solve/ftm/options.c
  solve/heat/options.c
  solve/options.c
  ${shared_options})
set_source_files_properties(solve/ftm/options.c PROPERTIES
  COMPILE_DEFINITIONS SPATE_FTM_CASES="${SPATE_FTM_CASES}")
target_include_directories(spate-internal PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(spate-internal PUBLIC m PRIVATE OpenMP::OpenMP_C ${CMAKE_DL_LIBS})

include(../cmake/Embedded.cmake)

add_library(spate SHARED)
spate_add_sources(spate
  core/context.c
  core/cpu.c
  core/history.c
  fuse/fusion.c
  fuse/kernel.c
  fuse/passes.c
  fuse/tiles.c
  graph/color.c
  graph/graph.c
  graph/picture.c
  graph/run.c
  graph/schedule.c
  graph/source.c
  ops/list.c
  pixel/image_memory.c
  pixel/luma.c
  pixel/raw.c
  pixel/remap.c
  pixel/remap_tmpl.c
  pixel/resample.c
  pixel/resample_tmpl.c
  pixel/statistics.c
  ${op_sources})
add_library(Spate::spate ALIAS spate)
set_target_properties(spate PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(spate PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(spate PRIVATE spate-internal OpenMP::OpenMP_C PkgConfig::MPFR)
target_compile_options(spate PRIVATE ${SPATE_MATH_OPTIONS})

# The Mandelbrot set has no stage and promises no exact bytes, so its products may fuse. GCC 12.2
# mixes up the exponents of series.c's terms when it vectorises straight-line code.
file(GLOB mandelbrot_sources ops/mandelbrot/*.c)
set_property(SOURCE ${mandelbrot_sources} PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
list(FILTER mandelbrot_sources INCLUDE REGEX "_tmpl")
set_property(SOURCE ${mandelbrot_sources} APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)

# GCC makes a minimum or maximum one instruction only if it may ignore NaN and -0. No rounding changes.
set_property(SOURCE ops/composite/composite_tmpl.c ops/key/key_tmpl.c ops/tensor/tensor_tmpl.c
  pixel/color_rows_tmpl.c
  PROPERTY COMPILE_OPTIONS -ffinite-math-only -fno-signed-zeros)
