/* The modes of a structure that a load excites, by Lanczos's method on K^-1 M. */
#ifndef SPATE_SOLVE_NEWMARK_MODES_H
#define SPATE_SOLVE_NEWMARK_MODES_H

#include <glib.h>
#include <spate/newmark.h>

#include "core/error.h"
#include "solve/newmark/skyline.h"

enum {
    SPATE_MOST_MODES = 1024,
};

/* On the host. Each shape includes its participation factor, so the displacement is the sum of
 * shapes times q, where q'' + c q' + square q = -ground''. */
typedef struct spate_modes {
    int rows, count;
    double *squares; /* of the frequencies */
    double *shapes;  /* `rows` for each mode */
} spate_modes;

/* What the solves need, and where they are counted. */
typedef struct spate_structure {
    const spate_csr *mass;
    spate_cg *stiffness;
    spate_cancel cancel;
    spate_newmark_report *report;
    spate_skyline *factor; /* of the stiffness, or NULL */
} spate_structure;

typedef struct spate_lanczos {
    const spate_structure *structure;
    int count;
    bool is_complete; /* the vectors span all that the load excites */
    /* Orthonormal under K, and K times each. */
    double *vectors[SPATE_MOST_MODES], *loads[SPATE_MOST_MODES];
    /* M in that basis. norms[0] is the first load's, and the rest lie beside the diagonal. */
    double diagonal[SPATE_MOST_MODES], norms[SPATE_MOST_MODES];
    double *next_load;
} spate_lanczos;

/* The load is M times `motion`. */
spate_status spate_lanczos_new(spate_lanczos **lanczos, const spate_structure *structure,
                               const double *motion, spate_error *error);
void spate_lanczos_free(spate_lanczos *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spate_lanczos, spate_lanczos_free)

/* Until it has `count` vectors, or is complete. */
spate_status spate_lanczos_grow(spate_lanczos *self, int count, spate_error *error);

/* Its Ritz pairs. The lowest are true modes, and the rest stand in for all the others. */
spate_status spate_lanczos_modes(const spate_lanczos *self, spate_modes *modes, spate_error *error);
void spate_modes_clear(spate_modes *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spate_modes, spate_modes_clear)

spate_status spate_find_longest_period(const spate_structure *structure, double *period,
                                       spate_error *error);

#endif
