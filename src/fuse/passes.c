#include "fuse/fusion.h"
#include "graph/graph.h"
#include "ops/run.h"
#include "pixel/image.h"

enum {
    /* Past this, the pixels that a CPU's tiles repeat cost more than they save. */
    MAX_TILED_REACH = 5,
};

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

static spate_status link_pictures(spate_fusion *self, spate_link *links, int count,
                                  spate_error *error)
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
        SPATE_TRY(spate_kernels_find(self->context, &links[i].op->kernels, &call->kernels, error));
    }
    SPATE_REQUIRE(!spate_images_overlap(&links->call.in[0].image, &links[count - 1].call.out.image),
                  error, "src and dst overlap in memory");
    return SPATE_OK;
}

static uint64_t hash_text(uint64_t key, const char *text)
{
    return text ? spate_hash(key, text, strlen(text)) : key;
}

static uint64_t hash_layout(uint64_t key, const spate_view *view)
{
    const spate_image *image = &view->image;
    const uint32_t layout[] = {image->format,
                               image->range,
                               image->chroma_site,
                               image->transfer,
                               spate_image_matrix(image),
                               image->primaries,
                               view->is_interlaced};
    return spate_hash(key, layout, sizeof(layout));
}

/* Of all that may be compiled for when it changes. */
static uint64_t hash_shape(const spate_link *links, int count)
{
    uint64_t key = hash_layout(0, links->call.in);
    for (const spate_link *link = links; link < links + count; link++) {
        key = hash_layout(key ^ (uintptr_t)link->op ^ !link->call.report, &link->call.out);
        for (const spate_option *option = link->op->schema->options; option->name; option++)
            if (option->type == SPATE_OPTION_TEXT && option->unit &&
                strcmp(option->unit, SPATE_COMPILED_TEXT) == 0)
                key = hash_text(key, *spate_option_text(option, link->call.params));
    }
    return key;
}

static uint64_t hash_picture(uint64_t key, const spate_image *image)
{
    const int figures[] = {(int)image->format, image->width, image->height};
    return spate_hash(key, figures, sizeof(figures));
}

static uint64_t hash_options(uint64_t key, const spate_schema *schema, const void *params)
{
    spate_any_params fields = {0}; /* without the struct's padding */
    for (const spate_option *option = schema->options; option->name; option++) {
        spate_option_copy(option, &fields, params);
        if (option->type == SPATE_OPTION_TEXT)
            key = hash_text(key, *spate_option_text(option, params));
        if (option->type == SPATE_OPTION_IMAGE && *spate_option_image(option, &fields))
            key = hash_picture(key, *spate_option_image(option, &fields));
    }
    return spate_hash(key, &fields, schema->size);
}

/* And of the rest that checks, passes and arguments follow from. */
static uint64_t hash_values(uint64_t key, const spate_link *links, int count)
{
    key = hash_picture(key, &links->call.in[0].image);
    for (const spate_link *link = links; link < links + count; link++) {
        key = hash_picture(key, &link->call.out.image);
        key = spate_hash(key, &link->call.tile, sizeof(link->call.tile));
        key = hash_options(key, link->op->schema, link->call.params);
    }
    return key;
}

/* Nothing runs unless every step is right. */
static spate_status check(const spate_link *links, int count, spate_error *error)
{
    spate_error reason;
    for (const spate_link *link = links; link < links + count; link++)
        if (spate_op_check(link->op, &link->call, &reason) != SPATE_OK)
            return SPATE_FAIL(error, reason.status, "%s: %s", link->op->name, reason.message);
    return SPATE_OK;
}

/* How many of the first links are worth fusing. The fields of a frame are not. */
static int count_fusable(const spate_link *links, int count)
{
    const int most =
        spate_has_programs(links->call.context) ? SPATE_MAX_GRAPH_REACH : MAX_TILED_REACH;
    int taken = 0;
    for (int total = 0; taken < count; taken++) {
        const spate_link *link = &links[taken];
        const bool may_fuse =
            link->op->reach && !link->call.report && !link->call.out.is_interlaced;
        const int reach = may_fuse ? link->op->reach(&link->call) : -1;
        total += reach;
        if (reach < 0 || reach > SPATE_MAX_STAGE_REACH || total > most)
            break;
    }
    return taken;
}

/* Leaves in *count how many of the links it ran. */
static spate_status run_pass(const spate_fusion *self, const spate_link *links, int *count,
                             bool may_build, spate_fused_launch *last, spate_error *error)
{
    if (*count > 1 && !spate_has_programs(links->call.context))
        return spate_fuse_tiles(links, *count, error);
    SPATE_TRY(spate_fuse_kernel(self, links, count, may_build, last, error));
    if (*count > 0)
        return SPATE_OK;
    *count = 1;
    spate_call alone = links->call;
    alone.must_not_compile = !may_build;
    return spate_op_run(links->op, &alone, error);
}

/* How many links from this one on shared a pass in the last call. */
static int count_as_before(const spate_fusion *self, int first, int count)
{
    int last = first;
    while (last + 1 < count && self->passes[last + 1] == self->passes[first])
        last++;
    return last + 1 - first;
}

spate_status spate_private_fuse(spate_fusion *self, spate_link *links, int count,
                                spate_error *error)
{
    const bool has_past = self->count == count;
    self->count = 0;
    SPATE_TRY(link_pictures(self, links, count, error));
    const uint64_t shape_key = hash_shape(links, count);
    const uint64_t values_key = hash_values(shape_key, links, count);
    /* Planning a chain can take the host longer than running it takes a GPU. */
    const bool is_planned = has_past && values_key == self->values_key;
    if (!is_planned)
        SPATE_TRY(check(links, count, error));

    for (int first = 0, pass = 0; first < count; pass++) {
        int length = is_planned ? count_as_before(self, first, count)
                                : spate_max(count_fusable(links + first, count - first), 1);
        if (first > 0)
            links[first].call.in[0] = links[first - 1].call.out;
        for (int i = first; i < spate_min(first + length, count - 1); i++)
            place_output(self, &links[i], pass % 2);
        if (!is_planned)
            self->launches[pass].program_key = 0;
        SPATE_TRY(run_pass(self, links + first, &length, shape_key != self->shape_key,
                           &self->launches[pass], error));
        while (length--)
            self->passes[first++] = pass;
    }
    self->shape_key = shape_key, self->values_key = values_key;
    self->count = count;
    return SPATE_OK;
}
