#include "ops/mix/mix.h"

#include <spate/mix.h>

#include "ops/run.h"

static const spate_option options[] = {
    {"amount", "The share of the second picture", SPATE_FLOAT(spate_mix_params, amount, 0, 1)},
    {0},
};

SPATE_DEFINE_SCHEMA(mix, amount, options);

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_mix_params *params = call->params;
    return spate_op_run_point(call, &(spate_mix_plan){params->amount}, error);
}

const spate_op spate_mix_op = {
    .name = "mix",
    .title = "Mix",
    .summary = "A dissolve between two pictures of one size",
    .examples = "  spate mix before.jpg both.jpg --second after.jpg --amount 0.3",
    .schema = &spate_mix_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS},
               {"second", SPATE_PICTURE, SPATE_ALL_FORMATS, "The picture to mix in"}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS},
    .kernels = SPATE_KERNEL_TABLES(mix, "cuda"),
    .run = run,
};

spate_status spate_mix(spate_context *context, const spate_image *src, const spate_image *second,
                       const spate_image *dst, const spate_mix_params *params, spate_error *error)
{
    const spate_call call = {
        .context = context,
        .params = params,
        .in = {spate_view_of_image(src), spate_view_of_image(second)},
        .out = spate_view_of_image(dst),
    };
    return spate_op_run(&spate_mix_op, &call, error);
}
