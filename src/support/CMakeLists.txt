# What the areas' libraries, the plugins and the command share, given GLib.
pkg_check_modules(GLib REQUIRED IMPORTED_TARGET glib-2.0)

add_library(spate-support STATIC conveyor.c overview.c partial.c)
target_link_libraries(spate-support PUBLIC spate-internal PkgConfig::GLib)
