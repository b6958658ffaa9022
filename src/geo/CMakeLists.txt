spate_find(Gdal "libspate-geo, its plugin and spate ndvi" gdal>=3.6 libdeflate libtiff-4>=4.5)
if(NOT TARGET PkgConfig::Gdal)
  return()
endif()

add_library(spate-geo SHARED)
spate_add_sources(spate-geo
  cameras/align.c
  cameras/frame.c
  cameras/lens.c
  cameras/match.c
  cameras/sun.c
  cameras/tags.c
  index/compiled.c
  index/ndvi.c
  index/ndvi_tmpl.c
  index/outliers.c
  products/catalog.c
  products/grouping.c
  products/kinds.c
  products/mtl.c
  products/product.c
  products/stac.c
  products/xml.c
  raster/files.c
  raster/gdal.c
  raster/geotiff.c
  raster/header.c
  raster/inflate.c
  raster/nvjpeg2000.c
  raster/tags.c
  raster/tiff.c
  sandbox/archive.c
  sandbox/aux_xml.c
  sandbox/input.c
  sandbox/proj_paths.c
  sandbox/sandbox.c
  sandbox/vrt.c
  scene/bands.c
  scene/frames.c
  scene/gpu_bands.c
  scene/grid.c
  scene/masks.c
  scene/offsets.c
  scene/read.c
  scene/same_system.c
  scene/sample.c
  scene/scales.c
  scene/scene.c
  zones/geojson.c
  zones/polygon.c
  zones/projection.c
  zones/zones.c)
add_library(Spate::geo ALIAS spate-geo)
set_target_properties(spate-geo PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(spate-geo
  PUBLIC spate PRIVATE spate-io OpenMP::OpenMP_C PkgConfig::Gdal)
# GDAL keeps the callbacks of the sandbox for as long as the process lives.
target_link_options(spate-geo PRIVATE LINKER:-z,nodelete)
target_compile_options(spate-geo PRIVATE ${SPATE_MATH_OPTIONS})
