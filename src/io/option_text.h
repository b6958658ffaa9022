/* Options that hold several numbers, as a property or a flag spells them. */
#ifndef SPATE_IO_OPTION_TEXT_H
#define SPATE_IO_OPTION_TEXT_H

#include "core/options.h"

/* A size is "640x480", "640x" or "x480". Commas, spaces, semicolons or brackets separate a list's
 * numbers. Named values stay as text. NULL or "" clears any. After a failure the option is as it
 * was. */
spate_status spate_option_parse_list(const spate_option *option, const char *text, void *params,
                                     spate_error *error);

/* NULL if it is clear. Free it with g_free(). */
char *spate_option_print_list(const spate_option *option, const void *params);

#endif
