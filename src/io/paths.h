#ifndef SPATE_IO_PATHS_H
#define SPATE_IO_PATHS_H

#include <string.h>

/* What follows the last slash, within `path`. */
static inline const char *spate_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
