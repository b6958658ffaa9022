#include <stdlib.h>

#include "graph/schedule.h"

enum {
    TILE_WIDTH, /* a program's notes */
    TILE_HEIGHT,
};

static uint64_t key_of(const spate_graph *self)
{
    const uint64_t key =
        spate_hash(0, self->nodes, sizeof(self->nodes[0]) * (size_t)self->node_count);
    return spate_hash(key, self->outputs, sizeof(self->outputs[0]) * (size_t)self->output_count);
}

/* Leaves *program NULL if the graph does not fit in a block, or is too much work. With nothing
 * shared it repeats none. */
static spate_status build(const spate_graph *self, spate_context *context, spate_schedule *schedule,
                          spate_program **program, spate_error *error)
{
    if (!spate_graph_schedule(self, schedule))
        return SPATE_OK;
    float work;
    char *source = spate_graph_source(self, schedule, &work);
    if (!source)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a kernel's source");
    if (schedule->shared_bytes && self->most_work > 0 && work > self->most_work) {
        free(source);
        return SPATE_OK;
    }
    const spate_status status = spate_program_build(context, key_of(self), source, program, error);
    free(source);
    if (status == SPATE_OK) {
        (*program)->notes[TILE_WIDTH] = schedule->tile_width;
        (*program)->notes[TILE_HEIGHT] = schedule->tile_height;
    }
    return status;
}

spate_status spate_graph_find_program(const spate_graph *self, spate_context *context,
                                      bool may_build, spate_program **program, spate_error *error)
{
    *program = self->is_full ? NULL : spate_program_find(context, key_of(self));
    if (!*program && may_build && !self->is_full) {
        spate_schedule schedule;
        SPATE_TRY(build(self, context, &schedule, program, error));
    }
    if (*program && !(*program)->module)
        *program = NULL;
    return SPATE_OK;
}

spate_status spate_graph_launch(spate_graph_arguments *given, spate_context *context,
                                const spate_program *program, const spate_image *images, int count,
                                spate_error *error)
{
    given->width = images->width, given->height = images->height;
    for (int i = 0; i < count; i++)
        for (int k = 0; images[i].format && k < spate_format_describe(images[i].format)->planes;
             k++) {
            const spate_plane plane = spate_image_plane(&images[i], k);
            given->planes[SPATE_MAX_PLANES * i + k] =
                (spate_graph_plane){plane.data, plane.stride, (int)plane.row_bytes, plane.rows,
                                    spate_row_alignment(plane.data, plane.stride)};
        }
    const int tiles = spate_divide_up(given->width, program->notes[TILE_WIDTH]) *
                      spate_divide_up(given->height, program->notes[TILE_HEIGHT]);
    return spate_program_launch(
        context, program, &(spate_launch){"fused", {tiles}, {SPATE_GRAPH_THREADS}, given}, error);
}
