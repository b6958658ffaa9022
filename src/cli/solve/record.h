/* An earthquake record: its columns, their units and its interval. */
#ifndef SPATE_CLI_SOLVE_RECORD_H
#define SPATE_CLI_SOLVE_RECORD_H

#include "cli/solve/numbers.h"
#include "cli/solve/units.h"

typedef struct ground_motion {
    spate_table table; /* of seconds, and of metres a second squared */
    double interval;
    double unit, header_unit; /* in metres a second squared; the second may be 0 for none */
} ground_motion;

/* `columns` lists the time and the acceleration, or is NULL. A `unit` of 0 is the header's, or g.
 */
gboolean ground_motion_read(ground_motion *self, const char *path, const char *columns, double unit,
                            GError **error);

static inline void ground_motion_clear(ground_motion *self)
{
    spate_table_clear(&self->table);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ground_motion, ground_motion_clear)

#endif
