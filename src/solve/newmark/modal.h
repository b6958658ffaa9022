/* A structure's response as the sum of its modes, each of which is integrated exactly. */
#ifndef SPATE_SOLVE_NEWMARK_MODAL_H
#define SPATE_SOLVE_NEWMARK_MODAL_H

#include "solve/newmark/modes.h"

typedef struct spate_modal spate_modal;

/* Takes as many modes as the response needs, and starts at rest. `params` has Rayleigh's factors
 * resolved. It keeps the structure's report, and puts its peak there. */
spate_status spate_modal_create(spate_modal **modal, const spate_structure *structure,
                                const double *influence, const spate_newmark_params *params,
                                double interval, double ground, spate_error *error);
void spate_modal_destroy(spate_modal *self);

void spate_modal_advance(spate_modal *self, double ground);

/* The displacement, or its first or second derivative. Valid until the next call. */
const double *spate_modal_read(spate_modal *self, int derivative);

#endif
