/* The few edits that keep an XMP packet correct for a result. The rest is copied byte for byte. */
#ifndef SPATE_IO_PICTURES_METADATA_XMP_H
#define SPATE_IO_PICTURES_METADATA_XMP_H

#include <glib.h>

/* Returns a copy in UTF-8, or NULL if it is empty. */
char *xmp_new(const void *bytes, size_t size);

/* FALSE if its properties break off, as they do at a run of zeros. */
gboolean xmp_is_whole(const char *xmp);

/* Whether it holds a portrait's depth map, or the picture from before its blur. */
gboolean xmp_has_depth_map(const char *xmp);

/* Removes thumbnails, and the reference to a JPEG's extended packet. */
void xmp_remove_stale(char **xmp);
void xmp_remove_depth_map(char **xmp);

/* Removes any depth map, and references to the data that phones append to a picture. */
void xmp_remove_attachments(char **xmp);
void xmp_remove_clip(char **xmp);

/* These three update the directory of that data. */
void xmp_set_clip_length(char **xmp, size_t length);
void xmp_change_item_length(char **xmp, size_t old_length, size_t length);
void xmp_set_primary_to_jpeg(char **xmp);

/* Says what a map is, as Apple does in a JPEG, unless the packet does. `*xmp` may be NULL. */
void xmp_set_auxiliary_type(char **xmp, const char *type);

/* Updates the packet of a picture that has been turned upright from this orientation. */
void xmp_set_upright(char **xmp, int orientation);
void xmp_remove_resolution(char **xmp);
void xmp_set_size(char **xmp, guint32 width, guint32 height);

/* Removes Google's, which is enciphered. Returns whether there was one. */
gboolean xmp_remove_maker_note(char **xmp);

#endif
