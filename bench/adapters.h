/* The two operations that have no descriptor, as ones that bench-sweep can time. */
#ifndef SPATE_BENCH_ADAPTERS_H
#define SPATE_BENCH_ADAPTERS_H

#include "ops/composite/options.h"
#include "ops/run.h"
#include "ops/tensor/options.h"

/* The first input is a layer with the case's options. The second lies under it, and is like the
 * output. */
static spate_status run_composite(const spate_call *call, spate_error *error)
{
    spate_layer layers[] = {spate_layer_defaults(), *(const spate_layer *)call->params};
    layers[0].image = &call->in[1].image;
    layers[1].image = &call->in[0].image;
    return spate_composite(call->context, layers, 2, &call->out.image, NULL, error);
}

static const spate_op composite_adapter = {
    .name = "composite",
    .schema = &spate_layer_schema,
    .inputs = {{"layer", SPATE_PICTURE, SPATE_ALL_FORMATS}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
    .run = run_composite,
};

static void shape_tensor(spate_view *out, const spate_view *first, const void *params)
{
    out->height = ((const spate_tensor_params *)params)->size.height;
    out->width = (int)(spate_tensor_item_size(params) / (size_t)out->height);
}

static spate_status run_tensor(const spate_call *call, spate_error *error)
{
    return spate_tensor(call->context, &(spate_tensor_item){&call->in[0].image}, 1,
                        call->out.array.data, call->out.memory, call->params, NULL, error);
}

static const spate_op tensor_adapter = {
    .name = "tensor",
    .schema = &spate_tensor_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS}},
    .output = {"dst", SPATE_ARRAY, SPATE_BIT(SPATE_TYPE_UINT8)},
    .run = run_tensor,
    .shape = shape_tensor,
};

/* NULL for any other name. Call its run() in place of spate_op_run(). */
static const spate_op *adapter_named(const char *name)
{
    return strcmp(name, composite_adapter.name) == 0 ? &composite_adapter
           : strcmp(name, tensor_adapter.name) == 0  ? &tensor_adapter
                                                     : NULL;
}

#endif
