# Somebody else's project. With SPATE_URL it fetches Spate, and otherwise finds it installed.
cmake_minimum_required(VERSION 3.25)
project(App LANGUAGES C)

if(SPATE_URL)
  include(FetchContent)
  FetchContent_Declare(Spate GIT_REPOSITORY ${SPATE_URL} GIT_TAG ${SPATE_TAG})
  FetchContent_MakeAvailable(Spate)
else()
  find_package(Spate 0.1 REQUIRED)
endif()

add_executable(app heated_plate.c)
target_link_libraries(app PRIVATE Spate::solve)
set_target_properties(app PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS app)
