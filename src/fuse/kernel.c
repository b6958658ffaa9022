#include "fuse/fusion.h"
#include "graph/picture.h"
#include "pixel/binding.h"

/* Returns how many of the links have a stage. The graph is of use only if that is all of them. */
static int make_graph(spate_graph *graph, const spate_link *links, int count)
{
    spate_graph_init(graph);
    spate_graph_picture picture = spate_graph_load(graph, &links->call.in[0].image, 0);
    for (int i = 0; i < count; i++) {
        const spate_graph_picture in = picture;
        picture = (spate_graph_picture){links[i].call.out.image};
        if (!links[i].op->stage(graph, &links[i].call, &in, &picture))
            return i;
        picture.image = links[i].call.out.image;
    }
    spate_graph_store(graph, &picture);
    return count;
}

/* Before the pass binds its pictures, since which those are depends on the answer. */
static spate_status find_program(const spate_graph *graph, spate_context *context, bool may_build,
                                 spate_program **program, spate_error *error)
{
    SPATE_TRY(spate_graph_find_program(graph, context, false, program, error));
    if (*program || !may_build)
        return SPATE_OK;
    SPATE_TRY(context->backend.begin(context, NULL, 0, error));
    return context->backend.end(
        context, spate_graph_find_program(graph, context, true, program, error), error);
}

static spate_status launch(spate_graph *graph, spate_program *program, const spate_link *links,
                           int count, spate_error *error)
{
    spate_context *context = links->call.context;
    const bool reads_luma = spate_op_traits(links->op, links->call.params) & SPATE_READS_LUMA;
    spate_image images[] = {links[count - 1].call.out.image, links->call.in[0].image};
    spate_bindings bindings;
    bindings.count = 0;
    spate_bind_image(&bindings, &images[1], reads_luma ? 1 : SPATE_MAX_PLANES, SPATE_READ);
    spate_bind_image(&bindings, &images[0], SPATE_MAX_PLANES, SPATE_WRITE);
    SPATE_TRY(spate_bindings_begin(&bindings, context, error));
    const spate_status status = spate_graph_launch(graph, context, program, images, 2, error);
    return context->backend.end(context, status, error);
}

spate_status spate_fuse_kernel(const spate_link *links, int *count, bool may_build,
                               spate_error *error)
{
    spate_graph graph;
    while (*count > 1) {
        spate_program *program = NULL;
        const int staged = make_graph(&graph, links, *count);
        if (staged == *count)
            SPATE_TRY(find_program(&graph, links->call.context, may_build, &program, error));
        if (program)
            return launch(&graph, program, links, *count, error);
        *count = spate_min(staged, *count - 1);
    }
    *count = 0;
    return SPATE_OK;
}
