/* The built-in indices, and expressions without a compiler. */
#include "core/launch.cuh"
#include "geo/index/kernels.cuh"

static_assert(sizeof(spate_ndvi_job) <= 4096, "a kernel's arguments may have 4 KB");

namespace
{

struct PlainDifference {
    static constexpr int bands = 2;
    static constexpr bool is_plain = true, has_every_band = true;

    static __device__ float value(const spate_ndvi_plan &, const float *band)
    {
        return spate_formula_value(SPATE_FORMULA_DIFFERENCE, band[0], band[1], 1);
    }
};

struct BuiltIn {
    static constexpr int bands = 3;
    static constexpr bool is_plain = false, has_every_band = false;

    static __device__ float value(const spate_ndvi_plan &plan, const float *band)
    {
        return spate_formula_value(plan.formula, band[0], band[1], band[2]);
    }
};

struct Interpreted {
    static constexpr int bands = SPATE_INDEX_BANDS;
    static constexpr bool is_plain = false, has_every_band = false;

    static __device__ __noinline__ float value(const spate_ndvi_plan &plan, const float *band)
    {
        return spate_expression_of_bands(&plan.expression, band);
    }
};

__global__ void clear_kernel(const __grid_constant__ spate_ndvi_job job)
{
    clear_slots(job);
}

template <class T, class Formula>
__global__ void __launch_bounds__(THREADS, NDVI_RESIDENT_BLOCKS)
    ndvi_kernel(const __grid_constant__ spate_ndvi_job job)
{
    compute_index<T, Formula>(job);
}

__global__ void __launch_bounds__(THREADS)
    conclude_kernel(const __grid_constant__ spate_ndvi_job job)
{
    conclude_statistics(job);
}

template <class Formula>
auto kernel_for(spate_type type)
{
    switch (type) {
    case SPATE_TYPE_UINT8:
        return ndvi_kernel<uint8_t, Formula>;
    case SPATE_TYPE_UINT16:
        return ndvi_kernel<uint16_t, Formula>;
    case SPATE_TYPE_INT16:
        return ndvi_kernel<int16_t, Formula>;
    case SPATE_TYPE_FLOAT32:
        return ndvi_kernel<float, Formula>;
    default:
        return ndvi_kernel<double, Formula>;
    }
}

int multiprocessors(const spate_context *context)
{
    return context->cuda->multiprocessors;
}

spate_status run(spate_context *context, const spate_ndvi_plan *plan, spate_error *error)
{
    spate_ndvi_job job;
    SPATE_TRY(spate_ndvi_job_init(&job, context, plan, multiprocessors(context), error));
    const spate_type type = plan->bands[0].type;
    const bool is_plain =
        plan->formula == SPATE_FORMULA_DIFFERENCE && !plan->alpha.data && !plan->mask.data;
    const auto kernel = plan->formula == SPATE_FORMULA_EXPRESSION ? kernel_for<Interpreted>(type)
                        : is_plain ? kernel_for<PlainDifference>(type)
                                   : kernel_for<BuiltIn>(type);
    if (plan->is_uncounted)
        return launch(context, kernel, job.blocks, THREADS, error, job);
    if (!plan->earlier_pixels)
        SPATE_TRY(launch(context, clear_kernel, spate_divide_up(SPATE_NDVI_SLOTS, THREADS), THREADS,
                         error, job));
    SPATE_TRY(launch(context, kernel, job.blocks, THREADS, error, job));
    return launch(context, conclude_kernel, 1, THREADS, error, job);
}

} // namespace

const spate_ndvi_kernels SPATE_KERNELS(ndvi) = {run, multiprocessors};
