/* Any plan, in three passes: unpack, cuFFT, detect. */
#include "signal/spectrometer/accumulator.cuh"

namespace
{

/* A batch is sized to stay in the L2 cache between passes. Long transforms get FEW_SEGMENTS anyway,
 * since with fewer, adding to the sums costs more than the cache saves. */
constexpr int CACHED_SAMPLES = 1 << 22, FEW_SEGMENTS = 16, MOST_SAMPLES = 1 << 24;
constexpr int THREADS = Items::block, SAMPLES_PER_THREAD = 8;

/* A transform's input and output, by segment and then by stream. */
struct Batch {
    int first, count; /* segments */
    int streams;      /* of the run */
    float *samples;
    float2 *spectra;
    /* For floats only. A segment that is not all finite is marked with the batch's number, so that
     * marks need no clearing. */
    uint64_t *marks, number;
};

template <spate_word Word>
__device__ void unpack(const spate_spectrum_plan &plan, spate_cursor at, int start, int stride,
                       const Batch &batch, int row)
{
    const Reader reader(plan, at);
    float *out = batch.samples + (ptrdiff_t)row * plan.fft * plan.parts;
    float2 sums[SAMPLES_PER_THREAD] = {};
    for (int tap = 0; tap < plan.taps; tap++) {
#pragma unroll
        for (int i = 0; i < SAMPLES_PER_THREAD; i++) {
            const int n = tap * plan.fft + min(start + i * stride, plan.fft - 1);
            const float2 sample = plan.parts == 2 ? reader.complex<Word>(plan.decoder, n)
                                                  : float2{reader.real<Word>(plan.decoder, n), 0};
            sums[i].x += plan.window[n] * sample.x;
            sums[i].y += plan.window[n] * sample.y;
        }
    }
#pragma unroll
    for (int i = 0; i < SAMPLES_PER_THREAD; i++) {
        const int n = start + i * stride;
        if constexpr (Word == SPATE_WORD_FLOAT32 || Word == SPATE_WORD_FLOAT64) {
            /* cuFFT gets no NaN, which it could spread to a neighbouring segment. */
            if (!isfinite(sums[i].x + sums[i].y) && n < plan.fft &&
                !spate_samples_are_finite(&plan, at, n, plan.fft * plan.taps, plan.fft)) {
                batch.marks[row] = batch.number;
                sums[i] = {};
            }
        }
        if (n < plan.fft && plan.parts == 2)
            reinterpret_cast<float2 *>(out)[n] = sums[i];
        else if (n < plan.fft)
            out[n] = sums[i].x;
    }
}

__global__ void unpack_kernel(Items items, const __grid_constant__ spate_spectrum_plan plan,
                              spate_segments run, Batch batch)
{
    begin_kernel();
    int column, row;
    if (!items.mine(column, row))
        return;
    const spate_cursor at =
        spate_cursor_at(&plan, &run, row % batch.streams, batch.first + row / batch.streams);
    with_word(plan.decoder.word,
              [&](auto word) { unpack<word.value>(plan, at, column, items.columns, batch, row); });
}

/* `run` starts with the batch. A thread takes one bin of one stream through a slice. */
template <bool Floats>
__global__ void detect_kernel(Items items, spate_spectrum_plan plan, spate_segments run,
                              spate_slicing slicing, Batch batch)
{
    begin_kernel();
    int column, row;
    if (!items.mine(column, row))
        return;
    const spate_slice slice = spate_slice_at(&run, slicing, row);
    const int stream = column / plan.bins, to_partner = stream % 2 ? -plan.bins : plan.bins;
    double total = 0, squares = 0, cross = 0;
    int skipped = 0;
    bool nonzero = false;
#pragma unroll 4
    for (int segment = slice.first; segment < slice.end; segment++) {
        const float2 *bin = batch.spectra + (ptrdiff_t)segment * items.columns + column, own = *bin;
        const float2 other = plan.cross_term ? bin[to_partner] : own;
        if constexpr (Floats) {
            const uint64_t *marks = batch.marks + segment * batch.streams;
            nonzero |= own.x != 0;
            if ((marks[stream] == batch.number) |
                (marks[plan.cross_term ? stream ^ 1 : stream] == batch.number)) {
                skipped++;
                continue;
            }
        }
        /* fmax() would hide the NaN of an overflow, so fmin() makes that infinity. */
        const double power = own.x * own.x + own.y * own.y;
        total = plan.holds_max ? fmax(total, fmin(power, double(INFINITY))) : total + power;
        if (plan.square_term)
            squares += power * power;
        if (plan.cross_term) {
            cross +=
                stream % 2 ? other.y * own.x - other.x * own.y : own.x * other.x + own.y * other.y;
        }
    }

    double *sum = spate_sums_of(&plan, &run, slice.integration, stream) + column % plan.bins;
    if (plan.holds_max) /* positive doubles are ordered as their bits are */
        atomicMax(reinterpret_cast<long long *>(sum), __double_as_longlong(total));
    else
        atomicAdd(sum, total);
    if (plan.square_term)
        atomicAdd(sum + plan.square_term * plan.bins, squares);
    if (plan.cross_term)
        atomicAdd(sum + plan.cross_term * plan.bins, cross);
    if (slice.first < slice.end && column % plan.bins == 0)
        atomicAdd(sum + spate_counter(&plan, SPATE_COUNTER_WHOLE),
                  double(slice.end - slice.first - skipped));
    if (nonzero && column % plan.bins == 0)
        sum[spate_counter(&plan, SPATE_COUNTER_NONZERO)] = 1;
}

spate_status check(cufftResult result, int points, spate_error *error)
{
    if (result == CUFFT_SUCCESS)
        return SPATE_OK;
    return SPATE_FAIL(error, result == CUFFT_ALLOC_FAILED ? SPATE_ERROR_MEMORY : SPATE_ERROR_DEVICE,
                      "cuFFT failed with code %d on %d points", result, points);
}

/* The batch is rounded up to a power of two. The extra segments are transformed but never read. */
spate_status transform(Accumulator &self, const Batch &batch, spate_error *error)
{
    const spate_spectrum_plan &plan = *self.plan;
    const int all_streams = plan.planes * plan.channels;
    const int segments = spate_divide_up(batch.count * batch.streams, all_streams);
    const int order = segments == 1 ? 0 : 32 - __builtin_clz(segments - 1);
    cufftHandle &handle = self.transforms[order];
    if (!self.has_transform[order]) {
        int points = plan.fft;
        SPATE_TRY(
            check(cufftPlanMany(&handle, 1, &points, nullptr, 1, 0, nullptr, 1, 0,
                                plan.parts == 2 ? CUFFT_C2C : CUFFT_R2C, all_streams << order),
                  plan.fft, error));
        self.has_transform[order] = true;
        SPATE_TRY(check(cufftSetStream(handle, self.context->cuda->compute), plan.fft, error));
    }
    return check(plan.parts == 2 ? cufftExecC2C(handle, batch.spectra, batch.spectra, CUFFT_FORWARD)
                                 : cufftExecR2C(handle, batch.samples, batch.spectra),
                 plan.fft, error);
}

spate_status detect(Accumulator &self, spate_segments run, const Batch &batch, spate_error *error)
{
    const spate_spectrum_plan &plan = *self.plan;
    const int past_head = batch.first - run.head;
    if (past_head >= 0)
        run.sums = spate_sums_of(&plan, &run, 1 + past_head / run.per_integration, 0);
    run.head =
        min(past_head < 0 ? -past_head : run.per_integration - past_head % run.per_integration,
            batch.count);
    run.count = batch.count;

    const int columns = batch.streams * plan.bins,
              threads = 1024 * self.context->cuda->multiprocessors;
    const spate_slicing slicing =
        spate_slice_into(&run, spate_divide_up(run.count, max(threads / columns, 1)));
    const Items items = {columns, slicing.count};
    return launch(self.context, plan.has_floats ? detect_kernel<true> : detect_kernel<false>,
                  items.blocks(), THREADS, error, items, plan, run, slicing, batch);
}

spate_status reserve_marks(Accumulator &self, size_t count, spate_error *error)
{
    if (!self.plan->has_floats || self.marks.data)
        return SPATE_OK;
    const size_t size = count * sizeof(uint64_t);
    SPATE_TRY(spate_buffer_reserve(self.context, &self.marks, size, error));
    const spate_plane marks = spate_bytes_written(self.marks.data, size, SPATE_MEMORY_DEVICE);
    return self.context->backend.fill(self.context, &marks, 1, 0, error);
}

} // namespace

spate_status add_in_passes(Accumulator &self, const spate_segments &run, spate_error *error)
{
    const spate_spectrum_plan &plan = *self.plan;
    const int all_streams = plan.planes * plan.channels;
    const int segment = plan.fft * all_streams;
    const int wanted =
        max(CACHED_SAMPLES / segment, spate_clamp(MOST_SAMPLES / segment, 1, FEW_SEGMENTS));
    const int most = 1 << (31 - __builtin_clz(wanted));
    const size_t transforms = size_t(most) * all_streams;
    const size_t sizes[] = {transforms * plan.bins * sizeof(float2),
                            plan.parts == 2 ? 0 : transforms * plan.fft * sizeof(float)};
    void *parts[2];
    SPATE_TRY(spate_buffer_divide(self.context, &self.context->scratch, 2, sizes, parts, error));
    SPATE_TRY(reserve_marks(self, transforms, error));

    for (int first = 0; first < run.count; first += most) {
        const Batch batch = {first,
                             min(most, run.count - first),
                             run.planes * plan.channels,
                             static_cast<float *>(parts[plan.parts == 1]),
                             static_cast<float2 *>(parts[0]),
                             static_cast<uint64_t *>(self.marks.data),
                             ++self.batches};
        const Items items = {spate_divide_up(plan.fft, SAMPLES_PER_THREAD),
                             batch.count * batch.streams};
        SPATE_TRY(launch(self.context, unpack_kernel, items.blocks(), THREADS, error, items, plan,
                         run, batch));
        SPATE_TRY(transform(self, batch, error));
        SPATE_TRY(detect(self, run, batch, error));
    }
    return SPATE_OK;
}

void close_passes(Accumulator &self)
{
    spate_buffer_release(self.context, &self.marks);
    for (size_t order = 0; order < SPATE_COUNT(self.transforms); order++)
        if (self.has_transform[order])
            cufftDestroy(self.transforms[order]);
}
