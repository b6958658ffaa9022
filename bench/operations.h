/* Operations, formats and options by name, and frames from files. */
#ifndef SPATE_BENCH_OPERATIONS_H
#define SPATE_BENCH_OPERATIONS_H

#include <spate/spate.h>

#include "checks.h"
#include "io/option_text.h"
#include "ops/run.h"

static inline const spate_op *op_named(const char *name)
{
    for (const spate_op *const *op = spate_private_ops(); *op; op++)
        if (strcmp((*op)->name, name) == 0)
            return *op;
    require(false, "unknown filter");
    return NULL;
}

static inline spate_format format_named(const char *name)
{
    spate_format format = SPATE_FORMAT_GRAY8;
    while (spate_format_describe(format) && strcmp(spate_format_describe(format)->name, name) != 0)
        format++;
    return format;
}

/* NAME=VALUE, of the operation or else of the context. Text stays in `assignment`. */
static inline void set_option(const spate_op *op, void *params, spate_context_params *settings,
                              char *assignment)
{
    const char *name = strsep(&assignment, "=");
    const spate_option *own = op ? spate_schema_find(op->schema, name) : NULL;
    const spate_option *option = own ? own : spate_schema_find(&spate_context_schema, name);
    require(option && assignment && (own || settings), "unknown option");
    const int choice = option->choices ? spate_option_choice(option, assignment) : -1;
    if (option->type == SPATE_OPTION_TEXT)
        *spate_option_text(option, params) = assignment;
    else if (spate_option_is_list(option))
        check(spate_option_parse_list(option, assignment, params, &error));
    else
        spate_option_set(option, own ? params : settings,
                         choice >= 0 ? choice : strtod(assignment, NULL));
}

/* Returns the bytes read. */
static inline size_t read_frame(const spate_image *image, const char *path)
{
    FILE *file = fopen(path, "rb");
    require(file, "cannot open the frame");
    size_t size = 0;
    for (int i = 0; i < spate_format_describe(image->format)->planes; i++) {
        const spate_plane plane = spate_image_plane(image, i);
        for (int y = 0; y < plane.rows; y++, size += plane.row_bytes)
            require(fread(plane.data + y * plane.stride, plane.row_bytes, 1, file) == 1,
                    "the frame is too short");
    }
    fclose(file);
    return size;
}

#endif
