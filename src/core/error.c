#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

void spate_error_set(spate_error *error, spate_status status, const char *format, ...)
{
    if (!error)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
}
