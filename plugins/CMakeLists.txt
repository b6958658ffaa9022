# Shared, because a GType may be registered only once however many plugins use it.
add_library(gstspate SHARED
  base/aggregator.c
  base/aggregator_pad.c
  base/allocation.c
  base/array.c
  base/caps.c
  base/device.c
  base/element.c
  base/filter.c
  base/frame.c
  base/fusing.c
  base/header.c
  base/jobs.c
  base/memory.c
  base/op_caps.c
  base/params.c
  base/pool.c
  base/properties.c
  base/side_filter.c
  base/side_pad.c
  base/source.c
  base/stills.c
  base/stream.c
  base/transform.c
  base/video_aggregator.c
  base/worker.c)
set_target_properties(gstspate PROPERTIES VERSION ${PROJECT_VERSION})
target_include_directories(gstspate PUBLIC .)
target_link_libraries(gstspate PUBLIC spate spate-io PkgConfig::GStreamer PRIVATE spate-pictures)

if(SPATE_HAVE_CUDA)
  pkg_check_modules(GStreamerCuda REQUIRED IMPORTED_TARGET gstreamer-cuda-1.0>=1.22)
  target_sources(gstspate PRIVATE base/cuda_interop.c base/cuda_pool.c)
  target_compile_definitions(gstspate PRIVATE GST_USE_UNSTABLE_API)
  target_include_directories(gstspate SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(gstspate PRIVATE PkgConfig::GStreamerCuda)
else()
  target_sources(gstspate PRIVATE base/cuda_interop_none.c)
endif()

add_library(gstspateimage MODULE
  image/chromakey.c image/composite.c image/fuse.c image/j2kenc.c image/kernel.c
  image/mandelbrotsrc.c image/math.c image/navigation.c image/plugin.c image/tensor.c)
target_link_libraries(gstspateimage PRIVATE gstspate)

if(TARGET spate-geo)
  add_library(gstspategeo MODULE geo/ndvi.c geo/plugin.c geo/rastersink.c geo/rastersrc.c)
  target_link_libraries(gstspategeo PRIVATE gstspate spate-geo)
endif()

if(TARGET spate-signal)
  pkg_check_modules(GStreamerAudio REQUIRED IMPORTED_TARGET gstreamer-audio-1.0)
  add_library(gstspatesignal MODULE
    signal/audiospectrum.c
    signal/events.c
    signal/gap_detector.c
    signal/media.c
    signal/plugin.c
    signal/signalsrc.c
    signal/spectrum.c
    signal/spectrumsink.c
    signal/waterfall.c)
  target_link_libraries(gstspatesignal PRIVATE gstspate spate-signal PkgConfig::GStreamerAudio)
endif()

add_library(gstspatesolve MODULE solve/ftmsrc.c solve/heat.c solve/plugin.c solve/poisson.c solve/spmv.c)
target_link_libraries(gstspatesolve PRIVATE gstspate spate-ftm-frontend)

spate_keep_built(plugins gstspategeo gstspateimage gstspatesignal gstspatesolve)
set_target_properties(${plugins} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${SPATE_PLUGIN_DIR})
