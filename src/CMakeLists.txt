# The option tables, which the library, the elements and the command each link.
add_library(spate-options STATIC
  core/context_options.c
  core/error.c
  core/options.c
  image/canny_options.c
  image/key_options.c
  image/levels_options.c
  image/sobel_options.c)
target_include_directories(spate-options PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(spate-options PUBLIC m)

add_library(spate SHARED
  core/buffer.c
  core/context.c
  core/cpu.c
  core/history.c
  core/module.c
  image/canny.c
  image/canny_cpu.c
  image/color.c
  image/format.c
  image/histogram_cpu.c
  image/image.c
  image/key.c
  image/key_cpu.c
  image/levels.c
  image/levels_cpu.c
  image/line.c
  image/line_cpu.c
  image/luma.c
  image/luma_cpu.c
  image/ops.c
  image/sobel.c
  image/sobel_cpu.c)
add_library(Spate::spate ALIAS spate)
set_target_properties(spate PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(spate PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(spate PRIVATE spate-options OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
# The first two let row loops vectorise; the last makes every backend round alike.
target_compile_options(spate PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=off)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(avx2_sources
    image/key_avx2.c
    image/luma_avx2.c
    image/rows_avx2.c
    image/sobel_avx2.c)
  target_sources(spate PRIVATE ${avx2_sources})
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  # The keyer promises no exact bytes, so it may fuse. The other two make clamps one instruction.
  set_property(SOURCE image/key_avx2.c APPEND PROPERTY COMPILE_OPTIONS
    -ffp-contract=fast -ffinite-math-only -fno-signed-zeros)
endif()
