# Picture files, for the command and for the elements' stills.
pkg_check_modules(PictureLibraries REQUIRED IMPORTED_TARGET libjpeg libpng libtiff-4>=4.5)

add_library(spate-files STATIC
  animation.c
  channels.c
  color.c
  depth.c
  exif.c
  failure.c
  file_type.c
  frame_count.c
  highlights.c
  ifd.c
  jpeg.c
  jpeg_markers.c
  linear.c
  maker_note.c
  metadata.c
  module.c
  nodata.c
  orientation.c
  picture.c
  picture_frame.c
  picture_read.c
  picture_write.c
  png.c
  png_text.c
  tiff_file.c
  tiff_pixels.c
  tiff_read.c
  tiff_write.c
  transfer.c
  video_color.c
  whole_file.c
  xmp.c)
target_link_libraries(spate-files
  PUBLIC spate spate-internal PkgConfig::GStreamer
  PRIVATE PkgConfig::PictureLibraries m ${CMAKE_DL_LIBS})

# Each of the other libraries is loaded when a picture first needs it.
pkg_check_modules(Exr REQUIRED IMPORTED_TARGET OpenEXR>=3.1)
pkg_check_modules(Heif REQUIRED IMPORTED_TARGET libheif>=1.15)
pkg_check_modules(Lcms REQUIRED IMPORTED_TARGET lcms2)
pkg_check_modules(PictureLibav REQUIRED IMPORTED_TARGET libavcodec libavutil)
pkg_check_modules(Webp REQUIRED IMPORTED_TARGET libwebp libwebpdemux libwebpmux)
find_package(GIF 5 REQUIRED)

function(add_picture_module name libraries)
  list(TRANSFORM ARGN PREPEND modules/)
  add_library(spate-picture-${name} MODULE modules/${name}.c ${ARGN})
  spate_module(spate-picture-${name} picture-${name})
  target_link_libraries(spate-picture-${name} PRIVATE spate-files ${libraries})
  set(SPATE_PICTURE_MODULES ${SPATE_PICTURE_MODULES} spate-picture-${name} PARENT_SCOPE)
endfunction()

add_picture_module(exr "PkgConfig::Exr;PkgConfig::Lcms" exr_read.c exr_write.c icc_profile.c)
add_picture_module(gif GIF::GIF)
add_picture_module(heif PkgConfig::Heif heif_holes.c)
add_picture_module(icc PkgConfig::Lcms icc_profile.c)
add_picture_module(libav PkgConfig::PictureLibav)
add_picture_module(webp PkgConfig::Webp)
set(SPATE_PICTURE_MODULES ${SPATE_PICTURE_MODULES} PARENT_SCOPE)
