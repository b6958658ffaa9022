/* The public functions: steps by name, and the pictures that lie between them. */
#include "fuse/fusion.h"

#include <stdlib.h>

#include "ops/run.h"
#include "pixel/image.h"

spate_status spate_fusion_create(spate_context *context, spate_fusion **fusion, spate_error *error)
{
    SPATE_REQUIRE(fusion, error, "fusion is NULL");
    *fusion = NULL;
    SPATE_REQUIRE(context, error, "context is NULL");
    spate_fusion *self = *fusion = calloc(1, sizeof(*self));
    if (!self)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a fusion");
    self->context = context;
    for (int i = 0; i < SPATE_MAX_STEPS; i++)
        self->histories[i].context = context;
    return SPATE_OK;
}

void spate_fusion_reset(spate_fusion *self)
{
    for (int i = 0; self && i < SPATE_MAX_STEPS; i++)
        spate_history_reset(&self->histories[i]);
}

void spate_fusion_destroy(spate_fusion *self)
{
    for (int i = 0; self && i < SPATE_MAX_STEPS; i++)
        spate_buffer_release(self->context, &self->histories[i].state);
    for (size_t i = 0; self && i < SPATE_COUNT(self->between); i++)
        spate_buffer_release(self->context, &self->between[i]);
    free(self);
}

int spate_fusion_pass(const spate_fusion *self, int step)
{
    return self && step >= 0 && step < self->count ? self->passes[step] : -1;
}

static const spate_op *find_op(const char *name)
{
    for (const spate_op *const *each = spate_private_ops(); name && *each; each++) {
        const spate_op *op = *each;
        if (strcmp(op->name, name) == 0 && spate_op_inputs(op) == 1 &&
            op->inputs[0].kind == SPATE_PICTURE && op->output.kind == SPATE_PICTURE)
            return op;
    }
    return NULL;
}

/* In the colours of the input, unless the operation chooses others. */
static spate_view usual_output(const spate_link *link, const spate_view *in)
{
    spate_view out = spate_op_output(link->op, in, link->call.params);
    if (link->op->colors)
        return out;
    out.image.transfer = in->image.transfer, out.image.primaries = in->image.primaries;
    if (out.image.format == in->image.format) {
        out.image.range = in->image.range, out.image.chroma_site = in->image.chroma_site;
        out.image.matrix = spate_image_matrix(&in->image);
    }
    return out;
}

static spate_status describe_outputs(spate_link *links, int count, const spate_image *dst,
                                     spate_error *error)
{
    int maker = count - 1; /* of the format of dst */
    while (maker >= 0 && links[maker].op->traits & SPATE_KEEPS_FORMAT)
        maker--;
    for (int i = 0; i < count - 1; i++) {
        const spate_view *in = i ? &links[i - 1].call.out : &links->call.in[0];
        spate_view *out = &links[i].call.out;
        SPATE_TRY(spate_image_check_description(&in->image, "a picture between steps", error));
        *out = usual_output(&links[i], in);
        if (i == maker) {
            const spate_size size = {out->width, out->height};
            out->image = *dst, out->image.matrix = spate_image_matrix(dst);
            out->width = size.width, out->height = size.height;
        }
    }
    links[count - 1].call.out = spate_view_of_image(dst);
    return SPATE_OK;
}

spate_status spate_fuse(spate_fusion *self, const spate_step *steps, int count,
                        const spate_image *src, const spate_image *dst, double time,
                        spate_error *error)
{
    SPATE_REQUIRE(self, error, "fusion is NULL");
    SPATE_REQUIRE(steps, error, "steps is NULL");
    SPATE_REQUIRE(count >= 1 && count <= SPATE_MAX_STEPS, error,
                  "count is %d, outside its range of 1 to %d", count, SPATE_MAX_STEPS);
    SPATE_TRY(spate_image_check(src, "src", error));
    SPATE_TRY(spate_image_check(dst, "dst", error));

    spate_link links[SPATE_MAX_STEPS];
    for (int i = 0; i < count; i++) {
        const spate_op *op = find_op(steps[i].operation);
        SPATE_REQUIRE(op, error,
                      "step %d is '%s', which is no operation from a picture to a picture", i,
                      steps[i].operation ? steps[i].operation : "");
        spate_error reason;
        if (spate_schema_import(op->schema, &self->params[i], steps[i].params, &reason) != SPATE_OK)
            return SPATE_FAIL(error, reason.status, "%s: %s", op->name, reason.message);
        links[i] = (spate_link){op,
                                {.history = &self->histories[i],
                                 &self->params[i],
                                 .report = op->report_size ? steps[i].report : NULL,
                                 .time = time}};
    }
    links->call.in[0] = spate_view_of_image(src);
    SPATE_TRY(describe_outputs(links, count, dst, error));
    return spate_private_fuse(self, links, count, error);
}
