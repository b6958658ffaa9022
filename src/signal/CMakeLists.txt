pkg_check_modules(Fftw REQUIRED IMPORTED_TARGET fftw3f)
pkg_check_modules(SignalFiles REQUIRED IMPORTED_TARGET cairo sndfile)
find_library(FFTW_THREADS fftw3f_threads HINTS ${Fftw_LIBRARY_DIRS} REQUIRED)

add_library(spate-signal SHARED)
spate_add_sources(spate-signal
  decibels.c
  decibels_tmpl.c
  deliver.c
  engine_tmpl.c
  file_name.c
  header.c
  input.c
  plan.c
  read_dada.c
  read_guppi.c
  read_raw.c
  read_sdriq.c
  read_sigmf.c
  read_sound.c
  read_vdif.c
  read_wav.c
  recording.c
  spans.c
  spectrometer.c
  spectrum_file.c
  stream.c
  vdif_frame.c
  vdif_threads.c
  wav_sdr.c
  write_csv.c
  write_plot.c
  write_series.c)
add_library(Spate::signal ALIAS spate-signal)
set_target_properties(spate-signal PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(spate-signal
  PUBLIC spate PRIVATE spate-support OpenMP::OpenMP_C PkgConfig::Fftw ${FFTW_THREADS}
  PkgConfig::SignalFiles)
target_compile_options(spate-signal PRIVATE ${SPATE_MATH_OPTIONS})

if(SPATE_HAVE_CUDA)
  add_dependencies(spate-signal spate-cuda-signal)
endif()
