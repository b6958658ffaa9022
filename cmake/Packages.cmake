# Debian packages, which `cpack` makes in the build's folder.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Spate authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME spate)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The command, the plugins and the libraries.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "gstreamer1.0-plugins-base, gstreamer1.0-plugins-good")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS
  "gstreamer1.0-libav, gstreamer1.0-plugins-bad, gstreamer1.0-plugins-ugly, gstreamer1.0-tools, \
libheif-plugin-libde265 | libheif1 (<< 1.16), libheif-plugin-dav1d | libheif1 (<< 1.16)")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "gcc, libc6-dev") # for spate kernel

set(CPACK_DEBIAN_DEV_DESCRIPTION "Headers, and files for pkg-config and CMake.")
set(CPACK_DEBIAN_MPI_DESCRIPTION "The command for many processes and machines.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS openmpi-bin)
# NVIDIA's packages have no names that hold everywhere, so this one asks for none.
set(CPACK_DEBIAN_CUDA_DESCRIPTION "The GPU backend. It needs NVIDIA's driver, and cuFFT for spectra.")
foreach(component CUDA DEV MPI)
  set(CPACK_COMPONENT_${component}_DEPENDS runtime)
endforeach()

get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
list(REMOVE_ITEM CPACK_COMPONENTS_ALL python) # which goes into a wheel

include(CPack)
