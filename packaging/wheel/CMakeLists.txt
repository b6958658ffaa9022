# Packs a wheel from a tree that is already built, and compiles nothing. scripts/wheel uses it.
cmake_minimum_required(VERSION 3.25)
project(SpateWheel LANGUAGES NONE)
install(SCRIPT ${SPATE_BUILD}/cmake_install.cmake ALL_COMPONENTS)
