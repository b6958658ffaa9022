#include "io/pictures/formats/tiff/file.h"

#include <errno.h>
#include <unistd.h>

G_GNUC_PRINTF(4, 0)
static int on_error(TIFF *tiff, void *data, const char *module, const char *format,
                    va_list arguments)
{
    tiff_file *file = data;
    if (!*file->message) {
        file->error_number = errno;
        vsnprintf(file->message, sizeof(file->message), format, arguments);
    }
    return TRUE;
}

/* Turns warnings of lost pixels, from the JPEG and fax codecs, into errors. Other warnings are
 * about unknown tags and the like. */
G_GNUC_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *data, const char *module, const char *format,
                      va_list arguments)
{
    const gboolean lost = g_strcmp0(module, "JPEGLib") == 0 || strstr(format, "Premature EOF");
    return !lost || on_error(tiff, data, module, format, arguments);
}

gboolean tiff_open(tiff_file *file, FILE *stream, const char *mode)
{
    fflush(stream);
    lseek(fileno(stream), 0, SEEK_SET);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    file->tiff = TIFFFdOpenExt(fileno(stream), "TIFF", mode, options);
    TIFFOpenOptionsFree(options);
    return file->tiff != NULL;
}
