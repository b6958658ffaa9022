/* Metadata that is copied as it is for as long as it holds: Photoshop's resources, and PNG's
 * chunks. */
#ifndef SPATE_IO_PICTURES_METADATA_BLOCKS_H
#define SPATE_IO_PICTURES_METADATA_BLOCKS_H

#include <glib.h>

/* What would make a block wrong. */
typedef enum block_tie {
    TIED_TO_NOTHING,
    TIED_TO_SCENE,   /* a filter that hides something, since it may hold a view */
    TIED_TO_PLACES,  /* any move of the pixels */
    TIED_TO_PATHS,   /* a move that Photoshop's paths cannot follow */
    TIED_TO_SAMPLES, /* anything, so it is only named */
} block_tie;

typedef struct kept_block {
    char name[24];
    block_tie tie;
    GByteArray *bytes; /* NULL once it is dropped */
} kept_block;

/* Makes the array if it is NULL, and copies the name and the bytes. */
void blocks_add(GArray **blocks, const char *name, block_tie tie, const void *bytes, size_t size);
void blocks_drop(GArray *blocks, block_tie tie);

/* Names the dropped or the kept ones, as in "KIND (guides, slices)". Returns NULL for none. */
char *blocks_name(const GArray *blocks, const char *kind, gboolean dropped);

#endif
