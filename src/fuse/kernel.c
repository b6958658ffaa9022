#include "fuse/fusion.h"
#include "graph/picture.h"
#include "pixel/binding.h"
#include "pixel/image.h"

static float bytes_per_pixel(spate_image image)
{
    image.width = image.height = 256;
    return (float)spate_image_lay_out(&image, NULL) / (256 * 256);
}

/* A step's own kernel is tuned by hand, and takes about as long as this much of a graph's work. It
 * is fitted to the chains of bench/fuse.py. */
static float work_alone(const spate_call *call)
{
    return 7 + 3.25f * (bytes_per_pixel(call->in[0].image) + bytes_per_pixel(call->out.image));
}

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
        picture.image = links[i].call.out.image; /* a stage may have copied its input whole */
        graph->most_work += work_alone(&links[i].call);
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

static spate_status launch(spate_graph_arguments *arguments, const spate_program *program,
                           const spate_link *links, int count, spate_error *error)
{
    spate_context *context = links->call.context;
    const bool reads_luma = spate_op_traits(links->op, links->call.params) & SPATE_READS_LUMA;
    spate_image images[] = {links[count - 1].call.out.image, links->call.in[0].image};
    spate_bindings bindings;
    bindings.count = 0;
    spate_bind_image(&bindings, &images[1], reads_luma ? 1 : SPATE_MAX_PLANES, SPATE_READ);
    spate_bind_image(&bindings, &images[0], SPATE_MAX_PLANES, SPATE_WRITE);
    SPATE_TRY(spate_bindings_begin(&bindings, context, error));
    const spate_status status = spate_graph_launch(arguments, context, program, images, 2, error);
    return context->backend.end(context, status, error);
}

spate_status spate_fuse_kernel(const spate_fusion *fusion, const spate_link *links, int *count,
                               bool may_build, spate_fused_launch *last, spate_error *error)
{
    spate_context *context = fusion->context;
    spate_program *program =
        last->program_key ? spate_program_find(context, last->program_key) : NULL;
    while (!program && *count > 1) {
        spate_graph graph;
        const int staged = make_graph(&graph, links, *count);
        if (fusion->ignores_work)
            graph.most_work = 0;
        if (staged == *count)
            SPATE_TRY(find_program(&graph, context, may_build, &program, error));
        if (program)
            *last = (spate_fused_launch){graph.follows_time ? 0 : program->key, graph.arguments};
        else
            *count = spate_min(staged, *count - 1);
    }
    if (program)
        return launch(&last->arguments, program, links, *count, error);
    *count = 0;
    return SPATE_OK;
}
