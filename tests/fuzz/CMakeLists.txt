# The metadata readers are hidden in their library, and a whole scene would slow them a hundredfold.
set(geo ${PROJECT_SOURCE_DIR}/src/geo)
set(solve ${PROJECT_SOURCE_DIR}/src/cli/solve)
file(GLOB translator CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/ops/translator/*.c)
add_executable(fuzz geo.c image.c jpeg.c kernel.c main.c signal.c solve.c ${translator}
  ${solve}/columns.c ${solve}/peer.c
  ${geo}/products/mtl.c ${geo}/products/product.c ${geo}/products/stac.c ${geo}/products/xml.c
  ${geo}/raster/files.c ${geo}/raster/gdal.c ${geo}/sandbox/archive.c ${geo}/sandbox/aux_xml.c
  ${geo}/sandbox/proj_paths.c ${geo}/sandbox/sandbox.c)
pkg_check_modules(FuzzedGdal REQUIRED IMPORTED_TARGET gdal)
target_link_libraries(fuzz PRIVATE
  spate-pictures spate-geo spate-signal spate-solve spate-io PkgConfig::FuzzedGdal)
add_dependencies(fuzz ${SPATE_PICTURE_MODULES})
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

if(SPATE_FUZZ)
  add_test(NAME fuzz COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(fuzz PROPERTIES ENVIRONMENT SPATE_BUILD=${PROJECT_BINARY_DIR})
else()
  # Still declared, so that the linter knows its flags.
  set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
