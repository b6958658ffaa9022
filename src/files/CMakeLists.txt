# Picture files, for the command and for the elements' stills.
pkg_check_modules(PictureLibraries REQUIRED IMPORTED_TARGET libexif libjpeg libpng libtiff-4>=4.5
  libwebpdemux)

add_library(spate-files STATIC
  animation.c
  failure.c
  frame_count.c
  file_type.c
  jpeg.c
  orientation.c
  picture.c
  picture_frame.c
  png.c
  tiff.c)
target_link_libraries(spate-files
  PUBLIC spate-internal PkgConfig::GStreamer PRIVATE PkgConfig::PictureLibraries m)
