/* A JPEG's XMP past 64 KB, which is a second packet: XMP Specification, part 3, 1.1.3.1. */
#ifndef SPATE_IO_PICTURES_METADATA_EXTENDED_XMP_H
#define SPATE_IO_PICTURES_METADATA_EXTENDED_XMP_H

#include <glib.h>

#define XMP_DIGEST_LENGTH 32

/* Returns the digest by which a standard packet names its extension, or NULL. */
char *xmp_extension_digest(const char *standard);

/* Adds the extension's properties to the packet. FALSE if either is not whole. */
gboolean xmp_merge(char **standard, const char *extension);

/* Returns a packet of at most `room` bytes, and sets `extension` to the properties that do not fit
 * in it. Returns NULL if the XMP is not whole. */
char *xmp_split(const char *xmp, size_t room, char **extension);

#endif
