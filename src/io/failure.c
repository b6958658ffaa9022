#include "io/failure.h"

void set_failure(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(g_quark_from_static_string("spate"), 0, format, arguments));
    va_end(arguments);
}
