/* An operation's input or output as a file: a picture, or a grid or table of numbers. */
#ifndef SPATE_CLI_OPERATION_OPERAND_H
#define SPATE_CLI_OPERATION_OPERAND_H

#include "cli/batch/task.h"
#include "core/op.h"
#include "io/pictures/picture.h"
#include "io/tables/table.h"

typedef struct operand {
    spate_view view;
    picture picture;
    spate_table numbers;
} operand;

void operand_clear(operand *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(operand, operand_clear)

/* With a task, reads its input and prepares it as the flags ask. Without one, reads `path` as it
 * is. */
gboolean operand_read(operand *self, spate_kind kind, task *job, const char *path, GError **error);

/* For an array option. */
gboolean operand_read_points(operand *self, const char *path, GError **error);

/* Refuses options for a result that a picture file cannot be. If they ask for sRGB's primaries, it
 * applies the picture's profile. */
gboolean operand_fit_colors(operand *self, const spate_op *op, const void *params, GError **error);

/* Allocates the result for the input `first`, in the format that a file holds best. With a
 * `gpu`, it lies there if it can be encoded there. */
gboolean operand_init_result(operand *self, const spate_op *op, const spate_view *first,
                             const void *params, picture_gpu *gpu, GError **error);

gboolean operand_write(const operand *self, const spate_port *port, task *job, GError **error);

#endif
