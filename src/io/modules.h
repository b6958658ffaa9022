/* Code whose libraries are optional, or slow to load, is in modules: lib/spate/NAME.so. */
#ifndef SPATE_IO_MODULES_H
#define SPATE_IO_MODULES_H

#include "io/failure.h"

/* Resolves a path against libspate's folder, where the plugins and modules are installed too. */
char *beside_library(const char *relative);

/* Loads a module for the life of the process, and returns one of its symbols. */
void *module_symbol(const char *name, const char *symbol, GError **error);

#endif
