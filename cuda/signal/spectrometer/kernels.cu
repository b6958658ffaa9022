#include <new>

#include "signal/spectrometer/accumulator.cuh"

static spate_status open_engine(void **opened, spate_context *context,
                                const spate_spectrum_plan *plan, spate_error *error)
{
    Engine *self = new (std::nothrow) Engine{context, plan};
    *opened = self;
    return self ? open_fused(*self, error)
                : SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for an engine");
}

static spate_status add(void *opened, const spate_segments *run, spate_error *error)
{
    Engine &self = *static_cast<Engine *>(opened);
    return self.kernel ? add_fused(self, *run, error) : add_in_passes(self, *run, error);
}

static void close_engine(void *opened)
{
    Engine *self = static_cast<Engine *>(opened);
    spate_buffer_release(self->context, &self->twiddles);
    close_passes(*self);
    delete self;
}

const spate_engine_ops SPATE_KERNELS(spectrum) = {open_engine, add, close_engine};
