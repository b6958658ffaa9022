/* A file's descriptor follows from the parameters of its kernel(). */
#include "ops/kernel/kernel.h"
#include "ops/kernel/samples.h"

static const spate_option options[] = {
    {"source", "The C file, which is compiled and run", SPATE_TEXT(spate_kernel_params, source),
     .unit = SPATE_FILE},
    {"values", "Numbers for the parameters of its kernel(), such as gain=1.5;radius=2",
     SPATE_VALUES(spate_kernel_params, values)},
    {0},
};

static spate_kernel_params spate_kernel_defaults(void)
{
    return (spate_kernel_params){sizeof(spate_kernel_params)};
}

static spate_status check_values(const void *data, spate_error *error)
{
    const spate_kernel_params *params = data;
    double values[C_MAX_PARAMETERS];
    return params->kernel ? c_take_values(&params->kernel->source, params->values, values, error)
                          : SPATE_OK;
}

SPATE_DEFINE_SCHEMA(kernel, values, options, check_values);

spate_status spate_kernel_evaluate(const spate_kernel *kernel, const char *values, spate_size src,
                                   spate_kernel_arguments *arguments, spate_error *error)
{
    const c_source *source = &kernel->source;
    SPATE_TRY(c_take_values(source, values, arguments->values, error));
    /* A side names only parameters before it. */
    for (int i = 0; i < source->parameter_count; i++) {
        const c_parameter *each = &source->parameters[i];
        if (each->role == C_WIDTH || each->role == C_HEIGHT)
            arguments->values[i] = each->role == C_WIDTH ? src.width : src.height;
        if (each->role == C_ARRAY)
            SPATE_TRY(c_array_sides(source, each, arguments->values, arguments->sides[each->slot],
                                    error));
    }
    const int *out = arguments->sides[source->out->slot];
    return spate_check_size(out[1], out[0], "out", error);
}

spate_type spate_kernel_type_of(const c_parameter *array)
{
    static const spate_type types[][9] = {
        [C_SIGNED] = {[2] = SPATE_TYPE_INT16, [4] = SPATE_TYPE_INT32},
        [C_UNSIGNED] = {[1] = SPATE_TYPE_UINT8, [2] = SPATE_TYPE_UINT16},
        [C_REAL] = {[4] = SPATE_TYPE_FLOAT32, [8] = SPATE_TYPE_FLOAT64},
    };
    return types[array->symbol->type.base][array->symbol->type.size];
}

static bool holds_picture(const c_parameter *array)
{
    const spate_type type = spate_kernel_type_of(array);
    return type == SPATE_TYPE_FLOAT32 || type == SPATE_TYPE_UINT8;
}

spate_kernel_ends spate_private_kernel_ends(const spate_kernel *kernel)
{
    const c_parameter *in = kernel->source.in, *out = kernel->source.out;
    return (spate_kernel_ends){spate_kernel_type_of(in), spate_kernel_type_of(out),
                               spate_kernel_channels(in), spate_kernel_channels(out),
                               holds_picture(in) && holds_picture(out)};
}

static spate_status check_end(const c_parameter *array, const spate_view *first,
                              bool is_interleaved, spate_error *error)
{
    const spate_type type = spate_kernel_type_of(array);
    if (first->kind == SPATE_PICTURE) {
        SPATE_REQUIRE(holds_picture(array), error,
                      "for a picture, kernel()'s %s must be of float or uint8_t", array->name);
        return SPATE_OK;
    }
    SPATE_REQUIRE(is_interleaved || spate_kernel_channels(array) == 1, error,
                  "kernel()'s %s has colours, so it needs a picture and not an array", array->name);
    SPATE_REQUIRE(type, error,
                  "kernel()'s %s must be of float, double, int, int16_t, uint16_t or uint8_t",
                  array->name);
    return SPATE_OK;
}

static spate_status evaluate(const spate_view *first, const spate_kernel_params *params,
                             spate_kernel_arguments *arguments, spate_error *error)
{
    return spate_kernel_evaluate(params->kernel, params->values,
                                 spate_kernel_input_size(params, first), arguments, error);
}

static spate_status check(const spate_view *first, const void *data, spate_error *error)
{
    const spate_kernel_params *params = data;
    if (!params->kernel)
        return SPATE_OK;
    const c_source *source = &params->kernel->source;
    SPATE_TRY(check_end(source->in, first, params->is_interleaved, error));
    SPATE_TRY(check_end(source->out, first, params->is_interleaved, error));
    if (first->kind == SPATE_ARRAY && source->in->symbol->type.base != C_REAL) {
        const spate_type type = spate_kernel_type_of(source->in);
        SPATE_REQUIRE(first->array.type == type, error,
                      "the array is %s, but kernel()'s in is %s; float and double take any",
                      spate_type_name(first->array.type), spate_type_name(type));
        SPATE_REQUIRE(isnan(first->notes.nodata), error,
                      "the array has nodata, which is NaN, so kernel()'s in must be of float");
    }
    spate_kernel_arguments arguments;
    return evaluate(first, params, &arguments, error);
}

static void shape(spate_view *out, const spate_view *first, const void *data)
{
    const spate_kernel_params *params = data;
    spate_kernel_arguments arguments;
    if (!params->kernel || evaluate(first, params, &arguments, NULL) != SPATE_OK)
        return;
    const int *sides = arguments.sides[params->kernel->source.out->slot];
    out->height = sides[0], out->width = sides[1] * (params->is_interleaved ? sides[2] : 1);
}

static const spate_op any_file = {
    .name = "kernel",
    .title = "C kernel",
    .summary = "Your own C over a picture or an array, with its marked loops on the GPU",
    .examples = "  spate kernel clip.mp4 wavy.mp4 --source ripple.c --values depth=12\n"
                "  spate kernel heights.npy smooth.npy --source diffuse.c\n"
                "  spate kernel --source diffuse.c --print-cuda",
    .schema = &spate_kernel_schema,
    .inputs = {{"src", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES}},
    .output = {"dst", SPATE_PICTURE, SPATE_ALL_FORMATS, .types = SPATE_ALL_TYPES},
    .traits = SPATE_READS_NEIGHBOURS | SPATE_IS_HEAVY,
    .kernels = SPATE_KERNEL_TABLES(samples, "cuda"),
    .shape = shape,
    .check = check,
    .report_size = sizeof(spate_samples_report),
    .report_fields = (const spate_report_field[]){{0}},
};

void spate_kernel_describe(spate_kernel *kernel)
{
    const c_source *source = &kernel->source;
    const c_symbol *in = source->in->symbol, *out = source->out->symbol;
    const spate_type type = spate_kernel_type_of(source->out);
    const int channels = spate_kernel_channels(source->out);
    spate_op *op = &kernel->op;
    *op = any_file;
    op->run = spate_kernel_call;
    op->output.types = type ? SPATE_BIT(type) : SPATE_ALL_TYPES;
    op->traits |= channels == 1   ? SPATE_MAKES_MATTE
                  : channels == 3 ? SPATE_MAKES_COLOR
                                  : SPATE_MAKES_COLOR | SPATE_MAKES_ALPHA;
    if (in->type.size == 1 && out->type.size == 1)
        op->traits |= SPATE_READS_8_BITS;
    if (c_spans_match(in->sides[0], out->sides[0]) && c_spans_match(in->sides[1], out->sides[1]))
        op->shape = NULL;
    else
        op->traits |= SPATE_MOVES_PIXELS;

    spate_report_field *field = kernel->fields;
    op->report_fields = field;
    for (int i = 0; i < source->parameter_count; i++)
        if (source->parameters[i].role == C_RESULT)
            *field++ = (spate_report_field){source->parameters[i].name, SPATE_FIELD_NUMBER,
                                            sizeof(double) * (size_t)i};
}

const spate_op *spate_private_kernel_op(const spate_kernel *kernel)
{
    return kernel ? &kernel->op : &any_file;
}
