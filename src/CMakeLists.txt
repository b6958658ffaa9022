# The option tables and checks, of which each library, plugin and command links what it needs.
add_library(spate-internal STATIC
  array/array.c
  core/bands.c
  core/buffer.c
  core/context_options.c
  core/error.c
  core/module.c
  core/options.c
  core/plane.c
  geo/options.c
  image/canny_options.c
  image/color.c
  image/colormap_options.c
  image/format.c
  image/image.c
  image/key_options.c
  image/levels_options.c
  image/mandelbrot/options.c
  image/sobel_options.c
  signal/options.c
  signal/sample_format.c
  solve/ftm/options.c
  solve/heat/options.c
  solve/options.c)
set_source_files_properties(solve/ftm/options.c PROPERTIES
  COMPILE_DEFINITIONS SPATE_FTM_CASES="${SPATE_FTM_CASES}")
target_include_directories(spate-internal PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(spate-internal PUBLIC m PRIVATE OpenMP::OpenMP_C ${CMAKE_DL_LIBS})

add_library(spate SHARED
  array/statistics.c
  core/context.c
  core/cpu.c
  core/history.c
  image/canny.c
  image/canny_cpu.c
  image/colormap.c
  image/histogram_cpu.c
  image/image_memory.c
  image/key.c
  image/key_cpu.c
  image/levels.c
  image/levels_cpu.c
  image/line.c
  image/line_cpu.c
  image/luma.c
  image/luma_cpu.c
  image/mandelbrot/cpu.c
  image/mandelbrot/cycles.c
  image/mandelbrot/double.c
  image/mandelbrot/escape.c
  image/mandelbrot/float.c
  image/mandelbrot/leaps.c
  image/mandelbrot/mandelbrot.c
  image/mandelbrot/orbit.c
  image/mandelbrot/place.c
  image/mandelbrot/reference.c
  image/mandelbrot/series.c
  image/mandelbrot/survey.c
  image/ops.c
  image/palette.c
  image/sobel.c
  image/sobel_cpu.c)
add_library(Spate::spate ALIAS spate)
set_target_properties(spate PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(spate PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(spate PRIVATE spate-internal OpenMP::OpenMP_C PkgConfig::MPFR)
target_compile_options(spate PRIVATE ${SPATE_MATH_OPTIONS})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(avx2_sources
    image/key_avx2.c
    image/levels_avx2.c
    image/luma_avx2.c
    image/mandelbrot/double_avx2.c
    image/mandelbrot/float_avx2.c
    image/rows_avx2.c
    image/sobel_avx2.c)
  target_sources(spate PRIVATE ${avx2_sources})
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  # The keyer promises no exact bytes, so it may fuse. The other two make clamps one instruction.
  set_property(SOURCE image/key_avx2.c APPEND PROPERTY COMPILE_OPTIONS
    -ffp-contract=fast -ffinite-math-only -fno-signed-zeros)
  set_property(SOURCE image/mandelbrot/double_avx2.c image/mandelbrot/float_avx2.c
    APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
endif()

# GCC 12.2 mixes up the exponents of series.c's terms when it vectorises straight-line code.
get_target_property(mandelbrot_sources spate SOURCES)
list(FILTER mandelbrot_sources INCLUDE REGEX "^image/mandelbrot/")
set_property(SOURCE ${mandelbrot_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
