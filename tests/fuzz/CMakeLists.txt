# The metadata readers are hidden in their library, and a whole scene would slow them a hundredfold.
set(geo ${PROJECT_SOURCE_DIR}/src/geo)
set(solve ${PROJECT_SOURCE_DIR}/src/cli/solve)
add_executable(fuzz geo.c image.c main.c signal.c solve.c ${solve}/columns.c ${solve}/peer.c
  ${geo}/archive.c ${geo}/aux_xml.c ${geo}/files.c ${geo}/gdal.c ${geo}/proj_paths.c ${geo}/sandbox.c
  ${geo}/metadata_mtl.c ${geo}/metadata_stac.c ${geo}/metadata_xml.c ${geo}/product.c)
pkg_check_modules(FuzzedGdal REQUIRED IMPORTED_TARGET gdal)
target_link_libraries(fuzz PRIVATE
  spate-files spate-geo spate-signal spate-solve spate-support PkgConfig::FuzzedGdal)
add_dependencies(fuzz ${SPATE_PICTURE_MODULES})
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

if(SPATE_FUZZ)
  add_test(NAME fuzz COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(fuzz PROPERTIES ENVIRONMENT SPATE_BUILD=${PROJECT_BINARY_DIR})
else()
  # Still declared, so that the linter knows its flags.
  set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
