#include "fuse/fusion.h"
#include "graph/graph.h"
#include "ops/run.h"
#include "pixel/image.h"

static void place_output(const spate_fusion *self, spate_link *link, int buffer)
{
    spate_image_lay_out(&link->call.out.image, self->between[buffer].data);
    link->call.out.memory = self->context->kernel_memory;
}

/* Even a chain that is one pass has its pictures in between, so that a new value that ends the
 * fusion allocates nothing. */
static spate_status reserve(spate_fusion *self, spate_link *links, int count, spate_error *error)
{
    size_t size = 0;
    for (int i = 0; i < count - 1; i++) {
        spate_image *out = &links[i].call.out.image;
        SPATE_TRY(spate_image_check_description(out, "a picture between steps", error));
        const size_t own = spate_image_lay_out(out, NULL);
        size = own > size ? own : size;
    }
    for (int i = 0; i < spate_min(count - 1, 2); i++)
        SPATE_TRY(spate_buffer_reserve(self->context, &self->between[i], size, error));
    return SPATE_OK;
}

/* Nothing runs unless every step is right. */
static spate_status prepare(spate_fusion *self, spate_link *links, int count, spate_error *error)
{
    SPATE_TRY(reserve(self, links, count, error));
    for (int i = 0; i < count; i++) {
        spate_call *call = &links[i].call;
        call->context = self->context;
        call->out.is_interlaced = links->call.in[0].is_interlaced;
        if (i > 0)
            call->in[0] = links[i - 1].call.out;
        if (i < count - 1)
            place_output(self, &links[i], i % 2);
        spate_error reason;
        if (spate_op_prepare(links[i].op, call, &self->params[i], &reason) != SPATE_OK)
            return SPATE_FAIL(error, reason.status, "%s: %s", links[i].op->name, reason.message);
    }
    SPATE_REQUIRE(!spate_images_overlap(&links->call.in[0].image, &links[count - 1].call.out.image),
                  error, "src and dst overlap in memory");
    return SPATE_OK;
}

/* A hash of what may be compiled for when it changes. */
static uint64_t signature_of(const spate_link *links, int count)
{
    uint64_t key = (uint64_t)links->call.in[0].image.format;
    for (const spate_link *link = links; link < links + count; link++) {
        const spate_image *in = &link->call.in[0].image, *out = &link->call.out.image;
        const uintptr_t shape[] = {(uintptr_t)link->op,
                                   out->format,
                                   in->range,
                                   out->range,
                                   in->chroma_site,
                                   out->chroma_site,
                                   link->call.in[0].is_interlaced,
                                   link->call.report != NULL};
        const spate_option *expression = spate_schema_find(link->op->schema, "expr");
        const char *text = expression ? *spate_option_text(expression, link->call.params) : NULL;
        key = spate_hash(key, shape, sizeof(shape));
        key = spate_hash(key, text, text ? strlen(text) : 0);
    }
    return key;
}

/* How many of the first links are worth fusing. The fields of a frame are not. */
static int count_fusable(const spate_link *links, int count)
{
    int taken = 0;
    for (int total = 0; taken < count; taken++) {
        const spate_link *link = &links[taken];
        const bool may_fuse =
            link->op->reach && !link->call.report && !link->call.out.is_interlaced;
        const int reach = may_fuse ? link->op->reach(&link->call) : -1;
        total += reach;
        if (reach < 0 || reach > SPATE_MAX_STAGE_REACH || total > SPATE_MAX_GRAPH_REACH)
            break;
    }
    return taken;
}

/* Leaves in *count how many of the links it ran. */
static spate_status run_pass(const spate_link *links, int *count, bool may_build,
                             spate_error *error)
{
    if (*count > 1 && !spate_has_programs(links->call.context))
        return spate_fuse_tiles(links, *count, error);
    SPATE_TRY(spate_fuse_kernel(links, count, may_build, error));
    if (*count > 0)
        return SPATE_OK;
    *count = 1;
    spate_call alone = links->call;
    alone.must_not_compile = !may_build;
    return spate_op_run(links->op, &alone, error);
}

spate_status spate_private_fuse(spate_fusion *self, spate_link *links, int count,
                                spate_error *error)
{
    self->count = 0;
    SPATE_TRY(prepare(self, links, count, error));
    const uint64_t signature = signature_of(links, count);
    for (int first = 0, pass = 0; first < count; pass++) {
        int length = spate_max(count_fusable(links + first, count - first), 1);
        if (first > 0)
            links[first].call.in[0] = links[first - 1].call.out;
        for (int i = first; i < spate_min(first + length, count - 1); i++)
            place_output(self, &links[i], pass % 2);
        SPATE_TRY(run_pass(links + first, &length, signature != self->signature, error));
        while (length--)
            self->passes[first++] = pass;
    }
    self->signature = signature;
    self->count = count;
    return SPATE_OK;
}
