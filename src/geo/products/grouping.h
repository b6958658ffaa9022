/* Sorts the rasters of one folder into products, by their names alone. */
#ifndef SPATE_GEO_PRODUCTS_GROUPING_H
#define SPATE_GEO_PRODUCTS_GROUPING_H

#include "geo/products/product.h"

typedef struct spate_grouper {
    GPtrArray *patterns; /* each kind's `files`, compiled */
    GStringChunk *text;  /* the caller's, for the products' strings */
} spate_grouper;

void spate_grouper_init(spate_grouper *self, GStringChunk *text);
void spate_grouper_clear(spate_grouper *self);

/* Returns an array of spate_product with kind, id, members and main. A raster that belongs to no
 * product becomes one with no kind. The paths must last as long as the products. */
GPtrArray *spate_group(const spate_grouper *self, const GPtrArray *paths);

/* Whether the same scene is there in a better form, such as surface reflectance. */
bool spate_has_better_form(const GPtrArray *products, const spate_product *product);

spate_product *spate_product_new_lone(const char *path);
void spate_product_free(gpointer data);

#endif
