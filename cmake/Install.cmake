# What `cmake --install` puts where. Every path is relative, so the prefix may be moved.

# Where Debian's GStreamer looks for plugins, whichever prefix is chosen later.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_LIBRARY_ARCHITECTURE)
  set(CMAKE_INSTALL_LIBDIR lib/${CMAKE_LIBRARY_ARCHITECTURE} CACHE PATH "Libraries and plugins")
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(lib ${CMAKE_INSTALL_LIBDIR})

function(install_into folder component)
  file(RELATIVE_PATH to_lib /${folder} /${lib})
  spate_keep_built(targets ${ARGN})
  foreach(target ${targets})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${to_lib})
    install(TARGETS ${target} DESTINATION ${folder} COMPONENT ${component})
  endforeach()
endfunction()

install_into(${CMAKE_INSTALL_BINDIR} runtime spate-command)
install_into(${lib}/spate runtime spate-command-ndvi spate-command-spectrum spate-video)
# What links NVIDIA's driver goes with the CUDA package.
list(REMOVE_ITEM SPATE_PICTURE_MODULES spate-picture-nvjpeg)
install_into(${lib}/spate runtime ${SPATE_PICTURE_MODULES})
install_into(${lib}/spate cuda spate-picture-nvjpeg)
install_into(${lib}/gstreamer-1.0 runtime gstspategeo gstspateimage gstspatesignal gstspatesolve)
install_into(${CMAKE_INSTALL_BINDIR} mpi spate-mpi)
if(SPATE_HAVE_CUDA)
  set_target_properties(spate-cuda-signal PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS spate-cuda spate-cuda-signal spate-cuda-solve
    DESTINATION ${lib}/spate COMPONENT cuda)
endif()

spate_keep_built(libraries spate spate-geo spate-signal spate-solve)
set_target_properties(${libraries} gstspate PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS gstspate LIBRARY DESTINATION ${lib} COMPONENT runtime NAMELINK_SKIP)
install(TARGETS ${libraries} EXPORT Spate
  LIBRARY DESTINATION ${lib} COMPONENT runtime NAMELINK_COMPONENT dev
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/spate TYPE INCLUDE COMPONENT dev)

file(RELATIVE_PATH include_from_pc /${lib}/pkgconfig /${CMAKE_INSTALL_INCLUDEDIR})
set(requires "")
foreach(library ${libraries})
  string(REGEX REPLACE "^spate-" "" area ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${area})
  target_link_options(${library} PRIVATE
    "-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
  configure_file(packaging/spate.pc.in pkgconfig/${library}.pc @ONLY)
  set(requires spate) # of all but the first
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/pkgconfig DESTINATION ${lib} COMPONENT dev)

install(EXPORT Spate NAMESPACE Spate:: FILE SpateConfig.cmake
  DESTINATION ${lib}/cmake/Spate COMPONENT dev)
write_basic_package_version_file(SpateConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/SpateConfigVersion.cmake
  DESTINATION ${lib}/cmake/Spate COMPONENT dev)

install(FILES packaging/spate.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT runtime)
install(FILES packaging/completion.bash RENAME spate
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT runtime)
install(FILES LICENSE RENAME copyright
  DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/spate COMPONENT runtime)
install(DIRECTORY cases docs samples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/spate
  COMPONENT runtime)
