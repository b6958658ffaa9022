# What the areas' libraries, the plugins and the command share, given GLib.
pkg_check_modules(Json REQUIRED IMPORTED_TARGET json-glib-1.0)

add_library(spate-support STATIC
  conveyor.c fields.c json.c lines.c npy.c overview.c partial.c ply.c table.c)
target_link_libraries(spate-support PUBLIC spate-internal PkgConfig::Json)
