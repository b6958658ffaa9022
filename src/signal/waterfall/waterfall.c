#include "signal/waterfall/waterfall.h"

#include "pixel/binding.h"
#include "signal/spectrometer/details.h"

static spate_status add_line(spate_waterfall *self, spate_history *history,
                             spate_waterfall_plan *plan, spate_error *error)
{
    static const spate_kernel_tables tables = SPATE_KERNEL_TABLES(waterfall, "cuda-signal");
    spate_context *context = history->context;
    const spate_waterfall_kernels *kernels = NULL;
    SPATE_TRY(spate_kernels_find(context, &tables, (const void **)&kernels, error));

    const int width = self->lines.width, height = self->lines.height;
    spate_array ring = spate_array_tight(SPATE_TYPE_FLOAT32, width, 2 * height, NULL);
    ring.memory = context->kernel_memory;
    bool has_past = false;
    SPATE_TRY(spate_history_state(context, history, (uint64_t)width << 32 | (uint64_t)height,
                                  (size_t)(ring.stride * ring.height), &ring.data, &has_past,
                                  error));
    const spate_plane all = spate_array_plane(&ring);
    if (!has_past) /* all ones is a NaN */
        SPATE_TRY(context->backend.fill(context, &all, 1, 0xff, error));

    self->newest = (self->newest + height - 1) % height;
    self->lines = ring;
    self->lines.height = height;
    self->lines.data = plan->line = spate_array_row(&ring, self->newest);
    plan->copy = spate_array_row(&ring, self->newest + height);
    return kernels->add_line(context, plan, width, 1, error);
}

spate_status spate_private_waterfall_add(spate_waterfall *self, spate_history *history,
                                         const spate_spectrum *spectrum, spate_memory power_memory,
                                         spate_memory flags_memory, const spate_tuning *tuning,
                                         spate_error *error)
{
    spate_context *context = history->context;
    const spate_axis axis = spate_axis_of(spectrum, tuning);
    spate_waterfall_plan plan = {
        spate_columns_plan_for(spectrum, &axis, self->lines.width, spectrum->duration)};
    spate_bindings bindings = {0};
    spate_bind_bytes(&bindings, &plan.columns.spectrum.power, spate_power_size(spectrum),
                     power_memory, SPATE_READ);
    spate_bind_bytes(&bindings, &plan.columns.spectrum.flags,
                     (size_t)spate_spectrum_streams(spectrum) * (size_t)spectrum->bins,
                     flags_memory, SPATE_READ);
    SPATE_TRY(spate_bindings_begin(&bindings, context, error));
    return context->backend.end(context, add_line(self, history, &plan, error), error);
}
