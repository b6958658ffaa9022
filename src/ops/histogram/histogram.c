#include "ops/histogram/histogram.h"

#include <spate/histogram.h>

#include "ops/run.h"

typedef struct spate_histogram_params {
    uint32_t struct_size;
    int bins;
} spate_histogram_params;

static spate_histogram_params spate_histogram_defaults(void)
{
    return (spate_histogram_params){sizeof(spate_histogram_params), 256};
}

static const spate_option options[] = {
    {"bins", "A power of two, up to the number of levels that the picture has",
     SPATE_INT(spate_histogram_params, bins, 1, 65536)},
    {0},
};

SPATE_DEFINE_SCHEMA(histogram, bins, options);

spate_histogram_plan spate_whole_histogram(const spate_image *src, int bins, void *counts)
{
    const int bits = 8 * spate_pixel_sample_bytes(spate_format_describe(src->format)->pixel);
    return (spate_histogram_plan){
        1, src->width, src->height, bins, bits - __builtin_ctz((unsigned)bins), counts,
    };
}

static void shape(spate_view *out, const spate_view *first, const void *params)
{
    out->width = ((const spate_histogram_params *)params)->bins;
    out->height = 1;
}

static spate_status check(const spate_view *first, const void *params, spate_error *error)
{
    const int bins = ((const spate_histogram_params *)params)->bins;
    const int levels = 1 << spate_format_describe(first->image.format)->depth;
    SPATE_REQUIRE(levels % bins == 0, error, "bins is %d, not a power of two from 1 to %d", bins,
                  levels);
    return SPATE_OK;
}

static spate_status run(const spate_call *call, spate_error *error)
{
    const spate_histogram_kernels *kernels = call->kernels;
    const spate_image *src = &call->in[0].image;
    const spate_surface surface = spate_surface_of(src);
    const spate_histogram_plan plan =
        spate_whole_histogram(src, call->out.width, call->out.array.data);
    return kernels->count(call->context, &surface, &plan, error);
}

const spate_op spate_histogram_op = {
    .name = "histogram",
    .title = "Histogram",
    .summary = "Counts the pixels at each level of luma",
    .examples = "  spate histogram photo.jpg counts.csv\n"
                "  spate histogram scans/ counts/ --bins 4096 --format npy",
    .schema = &spate_histogram_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS}},
    .output = {"counts", SPATE_TABLE, SPATE_BIT(SPATE_TYPE_INT32),
               .fields = (const char *const[]){"count", NULL}},
    .traits = SPATE_READS_LUMA | SPATE_COUNTS_LEVELS,
    .kernels = SPATE_KERNEL_TABLES(histogram, "cuda"),
    .run = run,
    .shape = shape,
    .check = check,
};

spate_status spate_histogram(spate_context *context, const spate_image *src, uint32_t *counts,
                             int bins, spate_memory memory, spate_error *error)
{
    spate_array table = spate_array_tight(SPATE_TYPE_INT32, bins, 1, counts);
    table.memory = memory;
    const spate_call call = {
        .context = context,
        .params = &(spate_histogram_params){sizeof(spate_histogram_params), bins},
        .in = {spate_view_of_image(src)},
        .out = spate_view_of_array(&table, SPATE_TABLE),
    };
    return spate_op_run(&spate_histogram_op, &call, error);
}
