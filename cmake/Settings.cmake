# Compiler flags and the layout of the build tree.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(SPATE_PLUGIN_DIR ${PROJECT_BINARY_DIR}/lib/gstreamer-1.0)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# What is loaded on demand lies in a folder of its own, beside the libraries.
function(spate_module target name)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/spate)
endfunction()

add_compile_definitions(_GNU_SOURCE SPATE_VERSION="${PROJECT_VERSION}")

# Callbacks have parameters that they do not need, and tables leave fields at zero.
set(warnings -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
  -Wno-unused-parameter -Wno-missing-field-initializers)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings}>")
# Clang needs telling that it has default(firstprivate), and warns of each loop that stays scalar.
add_compile_options("$<$<COMPILE_LANG_AND_ID:C,Clang>:-fopenmp-version=51;-Wno-pass-failed>")

# The first two let row loops vectorise; the last keeps sums outside stages repeatable too.
set(SPATE_MATH_OPTIONS -fno-math-errno -fno-trapping-math -ffp-contract=off)

if(SPATE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
    -fno-omit-frame-pointer $<$<BOOL:${SPATE_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers}>")
  add_link_options(${sanitizers})
endif()
