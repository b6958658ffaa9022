/* A product is some files that belong together. Its kind says what they mean. */
#ifndef SPATE_GEO_PRODUCTS_PRODUCT_H
#define SPATE_GEO_PRODUCTS_PRODUCT_H

#include "geo/options.h"
#include "geo/raster/gdal.h"

typedef struct spate_product spate_product;

/* One of a product's rasters. */
typedef struct spate_member {
    const char *path;
    const char *part; /* the part of its name that is its own; NULL for a lone raster */
} spate_member;

/* What a product's metadata says about a band. Whatever it does not say stays SPATE_AUTO. */
typedef struct spate_declared {
    double scale, offset, nodata;
    double saturated; /* or 0 */
    bool doubtful;    /* it says that the offset is applied, which is sometimes wrong */
    char source[256];
    char path[PATH_MAX]; /* of the file that says so, unless that is the raster */
} spate_declared;

#define SPATE_NOTHING_DECLARED ((spate_declared){SPATE_AUTO, SPATE_AUTO, SPATE_AUTO})

void spate_declare_source(spate_declared *declared, const char *path);

/* Sentinel-2 has had an offset since processing baseline 04.00. */
void spate_declare_baseline(spate_declared *declared, double baseline);

/* Finds the baseline in a product's name, such as S2B_MSIL2A_20220413T150759_N0400_R025, or returns
 * 0. */
double spate_baseline_in(const char *text);

/* `number` is the band's within the file, from 1. */
typedef spate_status spate_metadata_fn(const spate_product *product, const spate_member *file,
                                       int number, spate_declared *declared, spate_error *error);

spate_metadata_fn spate_read_landsat, spate_read_planet, spate_read_sentinel2, spate_read_stac;

/* Patterns are regular expressions that match a whole text, ignoring case. */
typedef struct spate_kind {
    const char *name;
    /* Matches a raster's name without its extension. Files belong together if their groups `id`,
     * `before` and `after` are equal. */
    const char *files;
    /* For ambiguous names: some file's "folder/name" must also match this. If none does, the next
     * kind with the same `files` is tried. */
    const char *required_name;
    bool secondary; /* skipped if the same scene is there in a better form */

    /* Either a file for each band, by role: patterns for the `part` group... */
    const char *bands[SPATE_ROLE_COUNT];
    bool common_names; /* so common that they count only if NIR and another band are there */
    bool is_camera;    /* raw frames, whose tags say which band each is */

    /* ...or one file with all of them, whose order follows from its band count. 0 is no band. */
    const char *stack;
    struct spate_band_order {
        int count, numbers[SPATE_ROLE_COUNT];
    } orders[2];

    const char *extras; /* parts that have several bands, but are not scenes */

    spate_metadata_fn *read_metadata;
    /* Used if neither the metadata nor the file gives them. A scale of 0 is unknown. */
    double scale, offset;
    bool offset_varies; /* so only metadata can give it; otherwise it is `offset` */
    const double *nodata, *saturated;

    struct spate_mask_rule {
        const char *part, *words;
        uint32_t bits, classes;
    } mask;
} spate_kind;

/* In the order in which they are tried; ends with a NULL name. */
extern const spate_kind spate_kinds[];

/* How to recognise a role's band in a raster that belongs to no known product. */
typedef struct spate_role_clues {
    const char *names;           /* a pattern for the description */
    int shortest, best, longest; /* wavelengths in nm */
    const char *stand_in;        /* the description of a band to use instead */
} spate_role_clues;

extern const spate_role_clues spate_clues[SPATE_ROLE_COUNT];

/* A satellite's own names for its bands, as a stack's descriptions may have them. */
typedef struct spate_band_naming {
    /* Either pattern identifies the satellite: the first in the file's name, the second as a
     * lookahead in spate_stack_names(). */
    const char *in_name, *among_bands;
    const char *bands[SPATE_ROLE_COUNT];
} spate_band_naming;

extern const spate_band_naming spate_band_namings[]; /* ends with NULLs */

struct spate_product {
    spate_catalog_entry entry;
    const spate_kind *kind; /* NULL for a lone raster */
    const char *folder, *id;
    const char *label; /* the id, with what is before and after it */
    bool doubtful;     /* a lone raster that is named like a product's auxiliary files */
    GArray *members;   /* of spate_member, finest first */
    /* What band numbers refer to: the stack, or the file that the user named. May have no path. */
    spate_member main;
    GPtrArray *documents; /* the names of the folder's files that are not rasters */
    const char *root;     /* the folder or archive that was searched: see spate_input */
    const char *named;    /* the file that the user named, or NULL */
    const char *problem;  /* why it cannot be opened, or NULL */
};

const spate_product *spate_catalog_product(const spate_catalog *catalog, int number);

/* Finds the product that a VRT's source is part of. With `alone`, its other rasters are left out,
 * which is quicker for a mosaic's many sources. */
spate_catalog *spate_catalog_of_source(const char *path, const char *root, bool alone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_catalog, spate_catalog_close)

/* The first member whose part matches, or NULL. */
const spate_member *spate_product_find(const spate_product *product, const char *pattern);

/* Fails if a link takes this band or metadata file out of the product; see spate_leads_out(). */
spate_status spate_product_check_link(const spate_product *product, const char *path,
                                      spate_error *error);

/* The path of a raster such as B11.tif in the folder, or NULL. Free it with g_free(). */
char *spate_file_of_band(const char *folder, const char *name);

/* Parses a finite number, with only spaces around it. `key` and `path` are for the message. */
spate_status spate_metadata_number(double *number, const char *text, const char *key,
                                   const char *path, spate_error *error);

#endif
