/* The source has only our own names and the instructions' indices, and none of the user's text. */
#include "geo/index/compiled.h"

#include <glib.h>

#include "core/program.h"
#include "geo/index/grid.h"

/* With the expression's instructions, all that the source follows from. */
typedef struct variant {
    spate_type type;
    int bands, is_plain;
} variant;

static void write_instruction(GString *source, const spate_instruction *each, int index)
{
    const spate_opcode_info *info = spate_opcode_describe(each->opcode);
    g_string_append_printf(source, "        const float v%d = ", index);
    if (each->opcode == SPATE_EXPR_READ)
        g_string_append_printf(source, "band[%d]", each->read.input);
    if (each->opcode == SPATE_EXPR_NUMBER)
        g_string_append_printf(source, "plan.expression.numbers[%d]", each->number);
    for (int k = 0; k < info->operands; k++)
        g_string_append_printf(source, "%s%sv%d", k ? "" : info->function, k ? ", " : "(",
                               each->operands[k]);
    g_string_append(source, info->operands ? ");\n" : ";\n");
}

static char *write_source(const spate_expression *expression, variant kind)
{
    static const char *const types[] = {
        [SPATE_TYPE_UINT8] = "uint8_t",  [SPATE_TYPE_UINT16] = "uint16_t",
        [SPATE_TYPE_INT16] = "int16_t",  [SPATE_TYPE_FLOAT32] = "float",
        [SPATE_TYPE_FLOAT64] = "double",
    };
    GString *source = g_string_new(NULL);
    g_string_printf(
        source,
        "#include \"geo/index/kernels.cuh\"\n"
        "struct Formula {\n"
        "    static constexpr int bands = %d;\n"
        "    static constexpr bool is_plain = %d, has_every_band = true;\n"
        "    static __device__ float value(const spate_ndvi_plan &plan, const float *band)\n"
        "    {\n",
        kind.bands, kind.is_plain);
    for (int i = 0; i < expression->count; i++)
        write_instruction(source, &expression->instructions[i], i);
    g_string_append_printf(
        source,
        "        return v%d;\n"
        "    }\n"
        "};\n"
        "#define JOB const __grid_constant__ spate_ndvi_job job\n"
        "extern \"C\" __global__ void clear(JOB) { clear_slots(job); }\n"
        "extern \"C\" __global__ void __launch_bounds__(NDVI_THREADS, NDVI_RESIDENT_BLOCKS)\n"
        "    compute(JOB) { compute_index<%s, Formula>(job); }\n"
        "extern \"C\" __global__ void __launch_bounds__(NDVI_THREADS)\n"
        "    conclude(JOB) { conclude_statistics(job); }\n",
        expression->results[0], types[kind.type]);
    return g_string_free(source, FALSE);
}

static spate_status find_program(spate_context *context, const spate_ndvi_plan *plan,
                                 spate_program **program, spate_error *error)
{
    const variant kind = {plan->bands[0].type, plan->band_count,
                          !plan->alpha.data && !plan->mask.data};
    uint64_t key = spate_hash(0, "ndvi", strlen("ndvi"));
    key = spate_hash(key, &kind, sizeof(kind));
    key = spate_hash(key, &plan->expression, offsetof(spate_expression, numbers));
    if ((*program = spate_program_find(context, key)))
        return SPATE_OK;
    g_autofree char *source = write_source(&plan->expression, kind);
    return spate_program_build(context, key, source, program, error);
}

spate_status spate_ndvi_run_compiled(spate_context *context, const spate_ndvi_plan *plan,
                                     int multiprocessors, bool *has_run, spate_error *error)
{
    spate_program *program = NULL;
    SPATE_TRY(find_program(context, plan, &program, error));
    if (!(*has_run = program->module != NULL))
        return SPATE_OK;

    spate_ndvi_job job;
    SPATE_TRY(spate_ndvi_job_init(&job, context, plan, multiprocessors, error));
    const spate_launch launches[] = {
        {"clear", {spate_divide_up(SPATE_NDVI_SLOTS, NDVI_THREADS)}, {NDVI_THREADS}, &job},
        {"compute", {job.blocks}, {NDVI_THREADS}, &job},
        {"conclude", {1}, {NDVI_THREADS}, &job},
    };
    if (plan->is_uncounted)
        return spate_program_launch(context, program, &launches[1], error);
    for (size_t i = plan->earlier_pixels > 0; i < SPATE_COUNT(launches); i++)
        SPATE_TRY(spate_program_launch(context, program, &launches[i], error));
    return SPATE_OK;
}
