#include "geo/raster/tiff.h"

static int stay_silent(TIFF *file, void *data, const char *module, const char *format,
                       va_list arguments)
{
    return 1;
}

static tmsize_t on_read(thandle_t file, void *buffer, tmsize_t size)
{
    return (tmsize_t)VSIFReadL(buffer, 1, (size_t)size, file);
}

static tmsize_t on_write(thandle_t file, void *buffer, tmsize_t size)
{
    return -1;
}

static toff_t on_seek(thandle_t file, toff_t offset, int whence)
{
    return VSIFSeekL(file, offset, whence) == 0 ? VSIFTellL(file) : (toff_t)-1;
}

static int on_close(thandle_t file)
{
    return VSIFCloseL(file);
}

static toff_t on_size(thandle_t file)
{
    const toff_t place = VSIFTellL(file), size = on_seek(file, 0, SEEK_END);
    on_seek(file, place, SEEK_SET);
    return size;
}

TIFF *spate_tiff_open(const char *path)
{
    VSILFILE *file = VSIFOpenL(path, "rb");
    if (!file)
        return NULL;
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, stay_silent, NULL);
    TIFFOpenOptionsSetWarningHandlerExtR(options, stay_silent, NULL);
    TIFF *opened = TIFFClientOpenExt(path, "rmO", file, on_read, on_write, on_seek, on_close,
                                     on_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!opened)
        on_close(file);
    return opened;
}
