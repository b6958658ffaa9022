# What the areas' libraries, the plugins and the command share, given GLib.
pkg_check_modules(Json REQUIRED IMPORTED_TARGET json-glib-1.0)

add_library(spate-io STATIC
  failure.c
  file_type.c
  json.c
  lines.c
  modules.c
  option_text.c
  ordered_workers.c
  partial.c
  patterns.c
  tables/fields.c
  tables/npy.c
  tables/ply.c
  tables/table.c)
target_link_libraries(spate-io PUBLIC spate-internal PkgConfig::Json PRIVATE spate ${CMAKE_DL_LIBS})
