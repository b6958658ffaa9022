# Shared, because a GType may be registered only once however many plugins use it.
add_library(gstspate SHARED
  common/allocation.c
  common/array.c
  common/backend.c
  common/caps.c
  common/device.c
  common/filter.c
  common/filter_queue.c
  common/filter_stills.c
  common/frame.c
  common/pinned_pool.c
  common/properties.c
  common/source.c
  common/transform.c
  common/transform_properties.c)
set_target_properties(gstspate PROPERTIES VERSION ${PROJECT_VERSION})
target_include_directories(gstspate PUBLIC .)
target_link_libraries(gstspate PUBLIC spate spate-support PkgConfig::GStreamer PRIVATE spate-files)

if(SPATE_HAVE_CUDA)
  pkg_check_modules(GStreamerCuda REQUIRED IMPORTED_TARGET gstreamer-cuda-1.0>=1.22)
  target_sources(gstspate PRIVATE common/cuda_interop.c)
  target_compile_definitions(gstspate PRIVATE GST_USE_UNSTABLE_API)
  target_include_directories(gstspate SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(gstspate PRIVATE PkgConfig::GStreamerCuda)
else()
  target_sources(gstspate PRIVATE common/cuda_interop_none.c)
endif()

add_library(gstspateimage MODULE
  image/canny.c
  image/chromakey.c
  image/colormap.c
  image/levels.c
  image/mandelbrotsrc.c
  image/navigation.c
  image/plugin.c
  image/sobel.c)
target_link_libraries(gstspateimage PRIVATE gstspate spate-files)

add_library(gstspategeo MODULE geo/ndvi.c geo/plugin.c geo/rastersink.c geo/rastersrc.c)
target_link_libraries(gstspategeo PRIVATE gstspate spate-geo)

pkg_check_modules(GStreamerAudio REQUIRED IMPORTED_TARGET gstreamer-audio-1.0)
add_library(gstspatesignal MODULE
  signal/audiospectrum.c
  signal/endings.c signal/lateness.c
  signal/media.c
  signal/plugin.c
  signal/signalsrc.c
  signal/spectrum.c
  signal/spectrumsink.c
  signal/waterfall.c)
target_link_libraries(gstspatesignal PRIVATE gstspate spate-signal PkgConfig::GStreamerAudio)

add_library(gstspatesolve MODULE solve/ftmsrc.c solve/heat.c solve/plugin.c solve/poisson.c solve/spmv.c)
target_link_libraries(gstspatesolve PRIVATE gstspate spate-ftm-choice)

set_target_properties(gstspategeo gstspateimage gstspatesignal gstspatesolve PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${SPATE_PLUGIN_DIR})
