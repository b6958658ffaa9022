/* A product is some files that belong together. Its kind says what they mean. */
#ifndef SPATE_GEO_PRODUCT_H
#define SPATE_GEO_PRODUCT_H

#include "geo/gdal.h"
#include "geo/options.h"

typedef struct spate_product spate_product;

/* One of a product's rasters. */
typedef struct spate_member {
    const char *path;
    const char *part; /* of its name, that tells it from the others; NULL for a lone raster */
} spate_member;

/* What a product's metadata says about a band. Whatever it does not say stays SPATE_AUTO. */
typedef struct spate_declared {
    double scale, offset, nodata;
    char source[256];
} spate_declared;

/* `number` is the band's within the file, from 1. */
typedef spate_status spate_metadata_fn(const spate_product *product, const spate_member *file,
                                       int number, spate_declared *declared, spate_error *error);

spate_metadata_fn spate_read_landsat, spate_read_planet, spate_read_sentinel2, spate_read_stac;

/* Patterns are regular expressions that match a whole text, in any case of letters. */
typedef struct spate_kind {
    const char *name;
    /* A raster's name without its extension. Files belong together if they agree in the group `id`
     * and in any groups `before` and `after`. */
    const char *files;

    /* Either a file for each band, by role: patterns for the `part` group... */
    const char *bands[SPATE_ROLE_COUNT];
    bool common_names; /* too common to mean anything unless NIR and another are there */

    /* ...or one that holds them all, in the order that goes with their count. 0 is no band. */
    const char *stack;
    struct spate_band_order {
        int count, numbers[SPATE_ROLE_COUNT];
    } orders[2];

    const char *extras; /* parts that have several bands, and are no scene */

    spate_metadata_fn *read_metadata;
    /* For what neither the metadata nor the file says. A scale of 0 is unknown. */
    double scale, offset;
    bool offset_varies; /* so that only metadata can tell it */
    const double *nodata, *saturated;

    struct spate_mask_rule {
        const char *part, *words;
        uint32_t bits, classes;
    } mask;
} spate_kind;

/* In the order in which they are tried; ends with a NULL name. */
extern const spate_kind spate_kinds[];

/* What a raster that is no product's can say about its own bands. */
typedef struct spate_role_clues {
    const char *names;           /* a pattern for the description */
    const char *sentinel2;       /* the same, if the bands are named as Sentinel-2's */
    int shortest, best, longest; /* wavelengths in nm */
} spate_role_clues;

extern const spate_role_clues spate_clues[SPATE_ROLE_COUNT];

/* For bands with no declared offset, whose descriptions, parts or paths betray that they need one.
 */
typedef struct spate_offset_clue {
    const char *pattern, *warning;
} spate_offset_clue;

extern const spate_offset_clue spate_offset_clues[]; /* ends with a NULL pattern */

struct spate_product {
    spate_catalog_entry entry;
    const spate_kind *kind; /* NULL for a lone raster */
    const char *folder, *id;
    const char *label; /* the id, with what is before and after it */
    bool doubtful;     /* a lone raster that is named like a product's lesser files */
    GArray *members;   /* of spate_member, finest first */
    /* What band numbers refer to: the stack, or the file that the user named. May have no path. */
    spate_member main;
    GPtrArray *documents; /* the names of the folder's files that are not rasters */
    const char *problem;  /* why it cannot be opened, or NULL */
};

const spate_product *spate_catalog_product(const spate_catalog *catalog, int number);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_catalog, spate_catalog_close)

/* The first member whose part matches, or NULL. */
const spate_member *spate_product_find(const spate_product *product, const char *pattern);

/* False if either is NULL. */
bool spate_matches(const char *pattern, const char *text);

/* A whole metadata file as text. The caller frees it with VSIFree(). */
spate_status spate_read_document(char **text, const char *path, spate_error *error);
typedef char spate_document;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_document, VSIFree)

/* A finite number with nothing but space around it. `key` and `path` are for the message. */
spate_status spate_metadata_number(double *number, const char *text, const char *key,
                                   const char *path, spate_error *error);

#endif
