# Picture files, for the command and for the elements' stills.
pkg_check_modules(PictureLibraries REQUIRED IMPORTED_TARGET libisal libjpeg libpng libtiff-4>=4.5)

add_library(spate-pictures STATIC
  animation.c
  channels.c
  color/color.c
  color/highlights.c
  color/linear.c
  color/transfer.c
  color/video.c
  depth.c
  formats/frame_count.c
  formats/jp2_boxes.c
  formats/jpeg.c
  formats/jpeg_attachments.c
  formats/jpeg_markers.c
  formats/png.c
  formats/png_chunks.c
  formats/png_rows.c
  formats/png_text.c
  formats/tiff/file.c
  formats/tiff/pixels.c
  formats/tiff/read.c
  formats/tiff/write.c
  formats/whole_file.c
  frame.c
  gpu.c
  map.c
  metadata/attachments.c
  metadata/blocks.c
  metadata/exif.c
  metadata/extended_xmp.c
  metadata/georeferencing.c
  metadata/ifd.c
  metadata/maker_note.c
  metadata/metadata.c
  metadata/photoshop.c
  metadata/segments.c
  metadata/xmp.c
  module.c
  nodata.c
  orientation.c
  picture.c
  read.c
  write.c)
target_link_libraries(spate-pictures
  PUBLIC spate spate-io PkgConfig::GStreamer
  PRIVATE PkgConfig::PictureLibraries m)
set(nvjpeg SPATE_NVJPEG="libnvjpeg.so.${CUDAToolkit_VERSION_MAJOR}")
set_source_files_properties(gpu.c formats/nvjpeg.c PROPERTIES COMPILE_DEFINITIONS ${nvjpeg})

# Each of the other libraries is loaded when a picture first needs it.
spate_find(Exr "OpenEXR pictures" OpenEXR>=3.1 lcms2)
spate_find(Heif "HEIC and AVIF pictures" libheif>=1.15)
spate_find(Lcms "Colour profiles" lcms2)
spate_find(OpenJpeg "Reading JPEG 2000 pictures" libopenjp2>=2.5)
spate_find(PictureLibav "BMP and PNM pictures" libavcodec libavutil)
spate_find(Webp "WebP pictures" libwebp libwebpdemux libwebpmux)
find_package(GIF 5 QUIET)
if(NOT GIF_FOUND)
  spate_leave_out("GIF pictures" giflib)
endif()

function(add_picture_module name library)
  if(TARGET ${library})
    add_library(spate-picture-${name} MODULE ${ARGN})
    spate_module(spate-picture-${name} picture-${name})
    target_link_libraries(spate-picture-${name} PRIVATE spate-pictures ${library})
    set(SPATE_PICTURE_MODULES ${SPATE_PICTURE_MODULES} spate-picture-${name} PARENT_SCOPE)
  endif()
endfunction()

add_picture_module(exr PkgConfig::Exr
  color/icc_profile.c formats/exr/exr.c formats/exr/read.c formats/exr/write.c)
add_picture_module(gif GIF::GIF formats/gif.c)
add_picture_module(heif PkgConfig::Heif formats/heif.c formats/heif_boxes.c)
add_picture_module(icc PkgConfig::Lcms color/icc.c color/icc_profile.c)
add_picture_module(jpeg2000 PkgConfig::OpenJpeg formats/jpeg2000.c)
add_picture_module(libav PkgConfig::PictureLibav formats/libav.c)
add_picture_module(nvjpeg CUDA::cuda_driver formats/nvjpeg.c)
if(TARGET spate-picture-nvjpeg)
  set_target_properties(spate-picture-nvjpeg PROPERTIES SKIP_BUILD_RPATH ON)
endif()
add_picture_module(webp PkgConfig::Webp formats/webp.c)
set(SPATE_PICTURE_MODULES ${SPATE_PICTURE_MODULES} PARENT_SCOPE)
