#include "core/cpu.h"
#include "ops/filters/combine.h"
#include "pixel/samples.h"

enum {
    RUN = 512,
};

/* The rules of a run, laid out for vectors. */
typedef struct rule_run {
    uint16_t low[RUN], high[RUN], kept[RUN];
} rule_run;

SPATE_INLINE void combine_row(const spate_combine_plan *plan, const rule_run *restrict rules, int y,
                              spate_combination combination, int bytes)
{
    const float amount = plan->amount;
    const int shift = bytes == 1 ? 0 : plan->shift, samples = (int)plan->dst.row_bytes / bytes;
    for (ptrdiff_t x = 0; x < samples; x += RUN) {
        const uint8_t *a = plan->a.data + y * plan->a.stride + x * bytes;
        const uint8_t *b = plan->b.data + y * plan->b.stride + x * bytes;
        uint8_t *out = plan->dst.data + y * plan->dst.stride + x * bytes;
        for (int i = 0, count = spate_min(RUN, samples - (int)x); i < count; i++) {
            const spate_channel_rule rule = {rules->low[i], rules->high[i], rules->kept[i]};
            store_sample(out, i, bytes,
                         spate_combine(combination, rule, amount, shift,
                                       (uint16_t)load_sample(a, i, bytes),
                                       (uint16_t)load_sample(b, i, bytes)));
        }
    }
}

SPATE_INLINE void combine_any_row(const spate_combine_plan *plan, const rule_run *rules, int y,
                                  int bytes)
{
    switch (plan->combination) {
    case SPATE_SUBTRACT:
        combine_row(plan, rules, y, SPATE_SUBTRACT, bytes);
        break;
    case SPATE_SHARPEN:
        combine_row(plan, rules, y, SPATE_SHARPEN, bytes);
        break;
    case SPATE_LESSER:
        combine_row(plan, rules, y, SPATE_LESSER, bytes);
        break;
    case SPATE_GREATER:
        combine_row(plan, rules, y, SPATE_GREATER, bytes);
    }
}

static void combine_band(const void *data, int top, int bottom, void *spare)
{
    const spate_combine_plan *plan = data;
    rule_run rules;
    for (int i = 0; i < RUN; i++) {
        rules.low[i] = plan->rules[i % 4].low;
        rules.high[i] = plan->rules[i % 4].high;
        rules.kept[i] = plan->rules[i % 4].kept;
    }
    for (int y = top; y < bottom; y++) {
        if (plan->bytes == 1)
            combine_any_row(plan, &rules, y, 1);
        else
            combine_any_row(plan, &rules, y, 2);
    }
}

static spate_status run(spate_context *context, const spate_combine_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, (int)plan->dst.row_bytes / plan->bytes, plan->dst.rows, 0,
                           combine_band, plan, error);
}

const spate_combine_kernels SPATE_KERNELS(combine) = {run};
