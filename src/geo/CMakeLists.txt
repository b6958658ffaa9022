pkg_check_modules(Gdal REQUIRED IMPORTED_TARGET gdal>=3.6 libdeflate libtiff-4>=4.5)

add_library(spate-geo SHARED)
spate_add_sources(spate-geo
  archive.c
  aux_xml.c
  catalog.c
  choose_bands.c
  choose_frames.c
  choose_masks.c
  choose_scales.c
  files.c
  frame.c
  frame_tags.c
  gdal.c
  geojson.c
  geotiff.c
  grid.c
  grouping.c
  header.c
  inflate.c
  input.c
  kinds.c
  metadata_mtl.c
  metadata_stac.c
  metadata_xml.c
  ndvi.c
  ndvi_tmpl.c
  offsets.c
  outliers.c
  polygon.c
  product.c
  proj_paths.c
  projection.c
  sample.c
  sandbox.c
  scene.c
  scene_read.c
  sun.c
  tags.c
  tiff.c
  vrt.c
  zones.c)
add_library(Spate::geo ALIAS spate-geo)
set_target_properties(spate-geo PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(spate-geo
  PUBLIC spate PRIVATE spate-support OpenMP::OpenMP_C PkgConfig::Gdal)
# GDAL keeps the callbacks of sandbox.c for as long as the process lives.
target_link_options(spate-geo PRIVATE LINKER:-z,nodelete)
target_compile_options(spate-geo PRIVATE ${SPATE_MATH_OPTIONS})
