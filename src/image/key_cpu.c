#include "core/cpu.h"
#include "image/key_rows.h"

/* How many pixels of a light filter cost as much as one of the keyer's. */
enum {
    WEIGHT = 4,
};

static spate_status key_find_screen_cpu(spate_context *context, const spate_key_plan *plan,
                                        spate_error *error)
{
    SPATE_TRY(spate_buffer_reserve(context, &context->scratch, sizeof(key_scratch), error));
    context->image.key_screen(plan, context->scratch.data);
    return SPATE_OK;
}

typedef struct key_job {
    const spate_image_ops *ops;
    const spate_key_plan *plan;
} key_job;

static void key_band(const void *data, int top, int bottom, void *spare)
{
    const key_job *job = data;
    for (int y = top; y < bottom; y += SPATE_KEY_BLOCK)
        job->ops->key_rows(job->plan, y);
}

static spate_status key_cpu(spate_context *context, const spate_key_plan *plan, spate_error *error)
{
    return spate_cpu_bands(context, WEIGHT * plan->src.width, plan->src.height, 0, key_band,
                           &(key_job){&context->image, plan}, error);
}

void spate_key_init_c(spate_image_ops *ops)
{
    ops->key_find_screen = key_find_screen_cpu;
    ops->key = key_cpu;
    ops->key_screen = key_screen;
    ops->key_rows = key_rows;
}
