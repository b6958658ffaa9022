/* A description of memory that an operation reads or writes. */
#ifndef SPATE_CORE_VIEW_H
#define SPATE_CORE_VIEW_H

#include <spate/colormap.h>

#include "core/common.h"

typedef enum spate_kind {
    SPATE_NOTHING,
    SPATE_PICTURE,
    SPATE_ARRAY,
    SPATE_TABLE, /* an array whose rows are named fields, with a record in each column */
} spate_kind;

/* What is known of an array besides its samples. */
typedef struct spate_array_notes {
    /* It may be a window, at x and y, of a whole of this size. */
    int x, y, whole_width, whole_height;
    double nodata; /* besides NaN */
    /* The colours and span that suit it, or auto. */
    spate_colors colors;
    double min, max;
    /* Of the whole, or NULL. Only a last window needs them. */
    const spate_statistics *statistics;
    spate_memory statistics_memory;
    int band, bands;  /* which one of a buffer's it is, if they are given in turn; or both 0 */
    int rows_to_skip; /* after each row, by an operation that takes its own statistics */
} spate_array_notes;

typedef struct spate_view {
    spate_kind kind;
    union {
        spate_image image;
        spate_array array;
        struct { /* with which both begin */
            int format_or_type;
            int width, height;
            spate_memory memory;
        };
    };
    bool is_interlaced;
    double pixel_aspect; /* width over height, or 0 for 1 */
    spate_array_notes notes;
} spate_view;

/* Each takes NULL, for which an operation then fails. */
static inline spate_view spate_view_of_image(const spate_image *image)
{
    return image ? (spate_view){SPATE_PICTURE, .image = *image} : (spate_view){SPATE_NOTHING};
}

static inline spate_view spate_view_of_array(const spate_array *array, spate_kind kind)
{
    if (!array)
        return (spate_view){SPATE_NOTHING};
    return (spate_view){kind, .array = *array,
                        .notes = {0, 0, array->width, array->height, NAN, SPATE_COLORS_AUTO,
                                  SPATE_AUTO, SPATE_AUTO}};
}

static inline double spate_view_aspect(const spate_view *view)
{
    return view->pixel_aspect ? view->pixel_aspect : 1;
}

/* Windows come in reading order. A picture is always both. */
static inline bool spate_view_is_first(const spate_view *view)
{
    return view->notes.x == 0 && view->notes.y == 0;
}

static inline bool spate_view_is_last(const spate_view *view)
{
    return view->notes.x + view->width >= view->notes.whole_width &&
           view->notes.y + view->height >= view->notes.whole_height;
}

#endif
