pkg_check_modules(GStreamerCheck REQUIRED IMPORTED_TARGET
  gstreamer-check-1.0 gstreamer-controller-1.0)

add_library(test-support OBJECT
  support/backend.c support/canvas.c support/checker.c support/grid.c support/simulator.c)
set_property(SOURCE ops/kernel.c support/simulator.c
  PROPERTY COMPILE_DEFINITIONS SPATE_ROOT="${PROJECT_SOURCE_DIR}")
target_include_directories(test-support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test-support PUBLIC spate spate-nvrtc PkgConfig::Criterion ${CMAKE_DL_LIBS} m)
if(CMAKE_CROSSCOMPILING)
  target_sources(test-support PRIVATE support/emulator.c)
  target_compile_definitions(test-support PRIVATE SPATE_EMULATED)
endif()

pkg_check_modules(Jpeg REQUIRED IMPORTED_TARGET libjpeg)
add_executable(test-library
  core/context.c
  core/cuda.c
  core/program.c
  fuse/chains.c
  ops/blur.c
  ops/canny.c
  ops/colormap.c
  ops/composite.c
  ops/convert.c
  ops/j2k.c
  ops/jpeg.c
  ops/kernel.c
  ops/key.c
  ops/levels.c
  ops/mandelbrot.c
  ops/expression.c
  ops/math.c
  ops/mix.c
  ops/morph.c
  ops/scene.c
  ops/sobel.c
  ops/tensor.c
  ops/threshold.c
  ops/warp.c
  pixel/image.c
  pixel/statistics.c
  support/exact.c)
target_link_libraries(test-library PRIVATE test-support PkgConfig::Jpeg PkgConfig::MPFR OpenMP::OpenMP_C)

add_executable(test-geo geo/files.c geo/ndvi.c)
target_link_libraries(test-geo PRIVATE test-support spate-geo)

add_executable(test-signal signal/recording.c signal/spectrometer.c)
target_link_libraries(test-signal PRIVATE test-support spate-signal)

add_executable(test-solve
  solve/chain.c solve/ftm.c solve/knn.c solve/plate.c solve/poisson.c solve/sparse.c)
target_link_libraries(test-solve PRIVATE test-support spate-solve)

add_executable(test-elements
  plugins/chains.c
  plugins/composite.c
  plugins/cuda_memory.c
  plugins/descriptors.c
  plugins/frames.c
  plugins/fuse.c
  plugins/harness.c
  plugins/kernel.c
  plugins/key.c
  plugins/levels.c
  plugins/mandelbrot.c
  plugins/math.c
  plugins/mix.c
  plugins/properties.c
  plugins/queue.c
  plugins/simulations.c
  plugins/spectrum.c
  plugins/tensor.c
  support/driver_calls.c)
set_target_properties(test-elements PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(test-elements PRIVATE test-support gstspate PkgConfig::GStreamerCheck)

add_executable(test-stress stress/memory.c stress/rig.c stress/streams.c)
target_link_libraries(test-stress PRIVATE test-support PkgConfig::GStreamer)

# The distribution's interpreter, since that is the one that has its OpenCV.
find_program(SPATE_PYTHON python3 HINTS /usr/bin REQUIRED)
set(pytest ${SPATE_PYTHON} -m pytest -q -rsfE)
set(e2e ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
add_subdirectory(fuzz)

set(environment
  # Neither GLib nor the C library may hold freed memory back from the tests that count it.
  G_SLICE=always-malloc
  GLIBC_TUNABLES=glibc.malloc.tcache_count=0
  # Suites share the cores, so a thread that spins holds up the one that it waits for.
  OMP_WAIT_POLICY=passive
  GST_PLUGIN_PATH=${SPATE_PLUGIN_DIR}
  GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry.bin
  XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
  SPATE_BUILD=${PROJECT_BINARY_DIR})
if(CMAKE_CROSSCOMPILING)
  list(APPEND environment QEMU_LD_PREFIX=${CMAKE_SYSROOT})
endif()
if(SPATE_SANITIZE)
  # gst-launch-1.0 needs the run-time loaded first if it is to load our plugins, and the C++ library
  # with it if GDAL is to throw.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment
    SPATE_TEST_PRELOAD=${asan}:libstdc++.so.6
    GST_REGISTRY_FORK=no
    ASAN_OPTIONS=allocator_may_return_null=1:exitcode=99:fast_unwind_on_malloc=0:malloc_context_size=12
    UBSAN_OPTIONS=print_stacktrace=1:exitcode=99
    LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp)
  # These two load Spate into bash, compilers and Python, which are not ours to sanitize.
  set(left_out --ignore=${CMAKE_CURRENT_SOURCE_DIR}/e2e/test_docs.py
    --deselect=tests/e2e/test_samples.py::test_python)
  # Other people's plugins leak while they are scanned, so that is done once beforehand.
  add_test(NAME plugin-registry COMMAND ${CMAKE_COMMAND} -E env ${environment}
    LD_PRELOAD=${asan} ASAN_OPTIONS=detect_leaks=0 gst-inspect-1.0 spateimage)
  set_tests_properties(plugin-registry PROPERTIES FIXTURES_SETUP registry)
endif()

set(second_half "test_ndvi or test_cluster or test_mishaps or test_limits or test_video_")
foreach(backend cpu cuda)
  add_test(NAME library.${backend} COMMAND test-library)
  add_test(NAME geo.${backend} COMMAND test-geo)
  add_test(NAME signal.${backend} COMMAND test-signal)
  add_test(NAME solve.${backend} COMMAND test-solve)
  add_test(NAME elements.${backend} COMMAND test-elements)
  add_test(NAME stress.${backend} COMMAND test-stress $<$<STREQUAL:${backend},cuda>:--jobs=1>
    COMMAND_EXPAND_LISTS)
  # Two halves, which run side by side.
  add_test(NAME end-to-end.${backend} COMMAND ${e2e} -m "not real_files" -k "not (${second_half})"
    ${left_out})
  add_test(NAME end-to-end-2.${backend} COMMAND ${e2e} -m "not real_files" -k "${second_half}")
  add_test(NAME real-files.${backend} COMMAND ${e2e} -m real_files)
  set_tests_properties(
    library.${backend} geo.${backend} signal.${backend} solve.${backend} elements.${backend}
    stress.${backend} end-to-end.${backend} end-to-end-2.${backend} real-files.${backend}
    PROPERTIES SKIP_RETURN_CODE 77 FIXTURES_REQUIRED registry
    ENVIRONMENT "SPATE_TEST_BACKEND=${backend};${environment}"
    # Criterion has passed a test by the time that its leaks are found.
    FAIL_REGULAR_EXPRESSION "ERROR: LeakSanitizer")
endforeach()
# The longest start first.
set_tests_properties(end-to-end.cpu end-to-end-2.cpu PROPERTIES COST 100)
# Telling our leaks from GLib's takes whole stack traces, which triple a test's time. The libraries'
# own suites have none of GLib's.
if(SPATE_SANITIZE AND NOT "$ENV{SPATE_TEST_FULL}")
  set(quick ASAN_OPTIONS=string_append::fast_unwind_on_malloc=1)
  set_tests_properties(library.cpu signal.cpu solve.cpu PROPERTIES ENVIRONMENT_MODIFICATION ${quick})
  set_tests_properties(end-to-end.cpu end-to-end-2.cpu real-files.cpu
    PROPERTIES ENVIRONMENT_MODIFICATION ${quick}:detect_leaks=0)
endif()
set_tests_properties(stress.cuda PROPERTIES RUN_SERIAL ON)
