# Builds the files of cases/ into the library, so that they need no path.

set(names rising-bubble-1 rising-bubble-2 still-drop oscillating-drop swarm)
set(entries "")
foreach(name ${names})
  set(path ${PROJECT_SOURCE_DIR}/cases/${name}.case)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REPLACE "\n" "\\n" text "${text}")
  string(APPEND entries "{\"${name}\", \"${text}\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/own_cases.h CONTENT "${entries}" @ONLY)

list(JOIN names ", " SPATE_FTM_CASES)
