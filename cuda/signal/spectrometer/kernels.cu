#include <new>

#include "signal/spectrometer/accumulator.cuh"
#include "signal/spectrometer/finish.h"

static spate_status open_accumulator(void **opened, spate_context *context,
                                     const spate_spectrum_plan *plan, spate_error *error)
{
    Accumulator *self = new (std::nothrow) Accumulator{context, plan};
    *opened = self;
    return self ? open_fused(*self, error)
                : SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a spectrometer");
}

static spate_status add(void *opened, const spate_segments *run, spate_error *error)
{
    Accumulator &self = *static_cast<Accumulator *>(opened);
    return self.kernel ? add_fused(self, *run, error) : add_in_passes(self, *run, error);
}

static void close_accumulator(void *opened)
{
    Accumulator *self = static_cast<Accumulator *>(opened);
    spate_buffer_release(self->context, &self->twiddles);
    close_passes(*self);
    delete self;
}

const spate_spectrum_kernels SPATE_KERNELS(spectrum) = {open_accumulator, add, close_accumulator,
                                                        finish};
