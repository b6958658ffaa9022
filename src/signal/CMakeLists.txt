set(part "libspate-signal, its plugin and spate spectrum")
spate_find(SignalLibraries ${part} cairo fftw3f sndfile)
if(NOT TARGET PkgConfig::SignalLibraries)
  return()
endif()
find_library(FFTW_THREADS fftw3f_threads HINTS ${SignalLibraries_LIBRARY_DIRS})
if(NOT FFTW_THREADS)
  spate_leave_out(${part} libfftw3f_threads)
  return()
endif()

add_library(spate-signal SHARED)
spate_add_sources(spate-signal
  recordings/dada.c
  recordings/file_name.c
  recordings/guppi.c
  recordings/header.c
  recordings/input.c
  recordings/raw.c
  recordings/recording.c
  recordings/sdriq.c
  recordings/sigmf.c
  recordings/sound.c
  recordings/spans.c
  recordings/vdif.c
  recordings/vdif_frame.c
  recordings/vdif_threads.c
  recordings/wav.c
  recordings/wav_sdr.c
  spectrometer/decibels.c
  spectrometer/decibels_tmpl.c
  spectrometer/kernels_tmpl.c
  spectrometer/output.c
  spectrometer/plan.c
  spectrometer/spectrometer.c
  spectrometer/stream.c
  waterfall/waterfall.c
  waterfall/waterfall_tmpl.c
  writers/axis.c
  writers/csv.c
  writers/file.c
  writers/plot.c
  writers/series.c)
add_library(Spate::signal ALIAS spate-signal)
set_target_properties(spate-signal PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(spate-signal
  PUBLIC spate PRIVATE spate-io OpenMP::OpenMP_C ${FFTW_THREADS} PkgConfig::SignalLibraries)
target_compile_options(spate-signal PRIVATE ${SPATE_MATH_OPTIONS})

if(SPATE_HAVE_CUDA)
  add_dependencies(spate-signal spate-cuda-signal)
endif()
