add_executable(sample-sobel-buffer sobel_buffer.c)
target_link_libraries(sample-sobel-buffer PRIVATE Spate::spate)

# spate kernel compiles these as it runs. This shows that they are plain C.
add_library(sample-kernels OBJECT kernels/diffuse.c kernels/gram.c kernels/ripple.c kernels/stretch.c)
target_compile_options(sample-kernels PRIVATE -Wno-vla -Wno-missing-prototypes -Wno-unknown-pragmas)
target_link_libraries(sample-kernels PRIVATE OpenMP::OpenMP_C)

pkg_check_modules(Png REQUIRED IMPORTED_TARGET libpng)
add_executable(demo-fields demo_fields.c)
target_link_libraries(demo-fields PRIVATE Spate::geo m)

add_executable(sample-heated-plate heated_plate.c)
target_link_libraries(sample-heated-plate PRIVATE Spate::solve)

add_executable(demo-scene demo_scene.c)
target_link_libraries(demo-scene PRIVATE PkgConfig::Png m)

pkg_check_modules(SampleApp REQUIRED IMPORTED_TARGET gstreamer-app-1.0)
add_executable(sample-app-keyer app_keyer.c)
target_link_libraries(sample-app-keyer PRIVATE PkgConfig::SampleApp)

add_executable(sample-app-tensors app_tensors.c)
target_link_libraries(sample-app-tensors PRIVATE Spate::spate PkgConfig::SampleApp)

if(SPATE_HAVE_CUDA)
  add_executable(sample-own-stream own_stream.c)
  target_link_libraries(sample-own-stream PRIVATE Spate::spate CUDA::cudart_static)
endif()
