/* The indices. A new one is a value of spate_index, a row of SPATE_INDICES and perhaps a formula.
 */
#ifndef SPATE_GEO_INDEX_INDEX_H
#define SPATE_GEO_INDEX_INDEX_H

#include <spate/colormap.h>
#include <spate/ndvi.h>

#include "ops/expression/expression.h"

#define SPATE_ROLE_COUNT (SPATE_ROLE_SWIR + 1)
/* An expression's bands that have no role, such as B11, take the numbers after the roles. */
#define SPATE_OWN_BANDS (SPATE_MAX_ROLES - SPATE_ROLE_COUNT)
#define SPATE_INDEX_BANDS 8 /* that one index may read */

/* Formulas in the reflectances a, b and c, which are above 0. MSAVI is arranged so that nothing
 * cancels. A product with a power of two is exact, and so needs no spate_mul(). */
#define SPATE_FORMULAS(X)                                                                \
    X(DIFFERENCE, (a - b) / (a + b))                                                     \
    X(SAVI, 1.5f * (a - b) / (a + b + 0.5f))                                             \
    X(MSAVI, 4 * (a - b) / (2 * a + 1 + sqrtf(spate_mul(2 * a - 1, 2 * a - 1) + 8 * b))) \
    X(EVI, 2.5f * (a - b) / (a + spate_mul(6, b) - spate_mul(7.5f, c) + 1))              \
    X(EVI2, 2.5f * (a - b) / (a + spate_mul(2.4f, b) + 1))

/* In the order of spate_index: name, formula, the preview's colours and range, and the bands. */
#define SPATE_INDICES(X)                                                                  \
    X("ndvi", DIFFERENCE, VEGETATION, -0.2, 1, SPATE_ROLE_NIR, SPATE_ROLE_RED)            \
    X("gndvi", DIFFERENCE, VEGETATION, -0.2, 1, SPATE_ROLE_NIR, SPATE_ROLE_GREEN)         \
    X("ndre", DIFFERENCE, VEGETATION, -0.2, 0.8, SPATE_ROLE_NIR, SPATE_ROLE_RED_EDGE)     \
    X("ndwi", DIFFERENCE, WATER, -1, 1, SPATE_ROLE_GREEN, SPATE_ROLE_NIR)                 \
    X("savi", SAVI, VEGETATION, -0.2, 0.8, SPATE_ROLE_NIR, SPATE_ROLE_RED)                \
    X("msavi", MSAVI, VEGETATION, -0.2, 0.8, SPATE_ROLE_NIR, SPATE_ROLE_RED)              \
    X("evi", EVI, VEGETATION, -0.2, 0.8, SPATE_ROLE_NIR, SPATE_ROLE_RED, SPATE_ROLE_BLUE) \
    X("evi2", EVI2, VEGETATION, -0.2, 0.8, SPATE_ROLE_NIR, SPATE_ROLE_RED)                \
    X("nbr", DIFFERENCE, VEGETATION, -0.5, 1, SPATE_ROLE_NIR, SPATE_ROLE_SWIR)

typedef enum spate_formula {
#define X(name, value) SPATE_FORMULA_##name,
    SPATE_FORMULAS(X)
#undef X
    SPATE_FORMULA_EXPRESSION,
} spate_formula;

typedef struct spate_index_info {
    const char *name;
    spate_formula formula;
    spate_colors colors;
    double min, max;
    int band_count;
    spate_role roles[SPATE_INDEX_BANDS];
    bool needs_scale; /* unlike a ratio, which is the same at any */
    char own_names[SPATE_OWN_BANDS][SPATE_EXPR_MAX_NAME + 1];
} spate_index_info;

/* NULL for an unknown index. */
SPATE_EXTERN const spate_index_info *spate_index_describe(spate_index index);

/* The expression's inputs are places in the index's roles. */
SPATE_EXTERN spate_status spate_index_parse(spate_index_info *index, spate_expression *expression,
                                            const char *expr, spate_error *error);

SPATE_EXTERN const char *spate_index_band_name(const spate_index_info *index, spate_role role);

#endif
