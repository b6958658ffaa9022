# The package `spate`, in build/python. Its extensions use the stable ABI, so one build serves every
# Python from 3.11. A wheel holds the installed prefix as the package's folder.
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package needs Python's headers, which are in python3-dev")
  endif()
  spate_leave_out("The Python package" "Python 3.11 with its headers")
  return()
endif()
set(package ${CMAKE_CURRENT_BINARY_DIR}/spate)

add_library(spate-python-support STATIC
  ext/array.c ext/call.c ext/encoding.c ext/keywords.c ext/operand.c)
target_compile_definitions(spate-python-support PUBLIC Py_LIMITED_API=0x030b0000)
target_include_directories(spate-python-support PRIVATE ${GStreamerApp_INCLUDE_DIRS})
target_link_libraries(spate-python-support PUBLIC Python::Module spate-io spate)

# One for each area, so that its libraries load only when it is used.
function(add_extension name library)
  if(NOT TARGET ${library})
    return()
  endif()
  set(target spate-python-${name})
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE spate-python-support ${library})
  target_link_options(${target} PRIVATE LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME _${name} SUFFIX .abi3.so
    LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
  install(TARGETS ${target} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
  add_dependencies(spate-python ${target})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS spate/*.py spate/*.pyi spate/py.typed)
set(stub ${package}/_generated.pyi)
add_custom_target(spate-python ALL DEPENDS ${stub})
add_extension(core OpenMP::OpenMP_C ext/core.c ext/operation.c ext/palette.c ext/pictures.c)
add_extension(geo spate-geo ext/geo.c ext/statistics.c)
add_extension(signal spate-signal ext/signal.c)
add_extension(solve spate-ftm-frontend
  ext/grids.c ext/heat_chain.c ext/newmark.c ext/simulations.c ext/solve.c)
if(TARGET spate-video)
  add_extension(video gstspate ext/video.c)
  add_dependencies(spate-python-video spate-video)
endif()

file(MAKE_DIRECTORY ${package})
foreach(source ${sources} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
add_custom_command(OUTPUT ${stub}
  COMMAND Python::Interpreter -B -m spate._stub ${stub}
  DEPENDS spate spate-python-core ${sources})
install(FILES ${sources} ${stub} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
