/* Mean power for a power of two, in one pass that reads only the packed samples.
 *
 * A group of N / 16 threads takes a slice of segments. Thread t holds the points t + i N / 16,
 * before every Stockham pass and after the last, so its sixteen sums stay in registers for the
 * whole slice. Passes have a radix of 16, except that the last takes what is left. */
#include <vector>

#include "signal/spectrometer/accumulator.cuh"

namespace
{

constexpr int POINTS = 16, MIN_BLOCK = 128;
/* Float sums of this many segments are good to about 1e-6. */
constexpr int LONGEST_SLICE = 256;

__device__ float2 operator+(float2 a, float2 b)
{
    return {a.x + b.x, a.y + b.y};
}

__device__ float2 operator-(float2 a, float2 b)
{
    return {a.x - b.x, a.y - b.y};
}

__device__ float2 operator*(float2 a, float2 b)
{
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

/* Times exp(-2 pi i sixteenths / 16), for a constant from 0 to 7. */
__device__ __forceinline__ float2 turn(float2 value, int sixteenths)
{
    constexpr float cosines[] = {1, 0.92387953251f, 0.70710678119f, 0.38268343237f};
    if (sixteenths >= 4)
        value = {value.y, -value.x};
    const int rest = sixteenths % 4;
    return rest == 0 ? value : value * float2{cosines[rest], -cosines[(4 - rest) % 4]};
}

/* Cooley and Tukey's transform of the R points that are Stride apart, in place and in order. */
template <int R, int Stride>
__device__ __forceinline__ void butterfly(float2 *points)
{
    if constexpr (R > 1) {
        butterfly<R / 2, 2 * Stride>(points);
        butterfly<R / 2, 2 * Stride>(points + Stride);
        float2 joined[R];
#pragma unroll
        for (int k = 0; k < R / 2; k++) {
            const float2 even = points[2 * k * Stride],
                         odd = turn(points[(2 * k + 1) * Stride], k * 16 / R);
            joined[k] = even + odd;
            joined[k + R / 2] = even - odd;
        }
#pragma unroll
        for (int k = 0; k < R; k++)
            points[k * Stride] = joined[k];
    }
}

/* One slot in sixteen is left empty, so that neither side of an exchange has a bank conflict. */
__host__ __device__ constexpr int padded(int index)
{
    return index + index / 16;
}

template <int N>
__device__ void group_sync()
{
    if constexpr (N / POINTS <= 32)
        __syncwarp();
    else
        __syncthreads();
}

/* `Done` is the length of the transforms so far. Each pass has a table of twiddles, indexed by
 * point and then by position within those transforms. The tables follow each other. */
template <int N, int Done>
__device__ __forceinline__ void transform(float2 *points, int t, float2 *exchange,
                                          const float2 *twiddles)
{
    constexpr int group = N / POINTS, R = N / Done < POINTS ? N / Done : POINTS, each = POINTS / R;
#pragma unroll
    for (int b = 0; b < each; b++) {
#pragma unroll
        for (int r = 1; r < (Done > 1 ? R : 0); r++)
            points[b + r * each] =
                points[b + r * each] * twiddles[r * Done + (t + b * group) % Done];
        butterfly<R, each>(points + b);
    }
    if constexpr (Done * R < N) {
        float2 *to = exchange + padded(t / Done * Done * R + t % Done);
        group_sync<N>();
#pragma unroll
        for (int r = 0; r < R; r++)
            to[padded(r * Done)] = points[r];
        group_sync<N>();
#pragma unroll
        for (int i = 0; i < POINTS; i++)
            points[i] = group < 16 ? exchange[padded(t + i * group)]
                                   : exchange[padded(t) + padded(i * group)];
        transform<N, Done * R>(points, t, exchange, twiddles + Done * R);
    }
}

/* Two real segments go in as the parts of one complex segment. `Bytes` is for one channel of
 * complex 8-bit samples, whose addresses are then constants. */
template <int N, bool Bytes>
__device__ __forceinline__ void load(float2 *points, const spate_spectrum_plan &plan,
                                     const spate_segments &run, int stream, int segment, int end,
                                     int t)
{
    constexpr int group = N / POINTS;
    const auto take = [&](auto sample) {
#pragma unroll
        for (int i = 0; i < POINTS; i++) {
            const float2 value = sample(t + i * group);
            points[i] = {value.x * plan.window[t + i * group],
                         value.y * plan.window[t + i * group]};
        }
    };
    Reader reader(plan, spate_cursor_at(&plan, &run, stream, segment));
    if constexpr (Bytes) {
        reader.step = 2;
        take([&](int n) { return reader.complex<SPATE_WORD_INT8>(plan.decoder, n); });
    } else {
        with_word(plan.decoder.word, [&](auto word) {
            constexpr spate_word Word = decltype(word)::value;
            const bool has_second = segment + 1 < end;
            const int to_second = has_second ? plan.hop : 0;
            if (plan.parts == 2)
                take([&](int n) { return reader.complex<Word>(plan.decoder, n); });
            else
                take([&](int n) {
                    const float second = reader.real<Word>(plan.decoder, n + to_second);
                    return float2{reader.real<Word>(plan.decoder, n), has_second ? second : 0};
                });
        });
    }
}

template <int N>
constexpr int BLOCK = N / POINTS > MIN_BLOCK ? N / POINTS : MIN_BLOCK;

/* The OR of two bits over a group. They are nearly always 0, which one vote settles. */
template <int N>
__device__ __forceinline__ unsigned group_or(unsigned bits)
{
    constexpr int group = N / POINTS;
    if constexpr (group <= 32) {
        if (__any_sync(~0u, bits))
            for (int distance = 1; distance < group; distance *= 2)
                bits |= __shfl_xor_sync(~0u, bits, distance);
    } else if (__syncthreads_or(bits)) {
        for (int each = 0; each < BLOCK<N> / group; each++) {
            const bool mine = threadIdx.x / group == each;
            for (unsigned bit = 1; bit <= 2; bit++)
                if (__syncthreads_or(mine && (bits & bit)) && mine)
                    bits |= bit;
        }
    }
    return bits;
}

/* Zeroes a segment that has a NaN or an infinity, and takes it off the count of whole ones. Of real
 * samples, `points` holds two segments.
 */
template <int N>
__device__ __forceinline__ void
skip_nonfinite(float2 *points, bool &nonzero, const spate_spectrum_plan &plan,
               const spate_segments &run, int stream, int segment, spate_slice slice, int t)
{
    float probe = 0;
#pragma unroll
    for (int i = 0; i < POINTS; i++)
        probe += fabsf(points[i].x) + fabsf(points[i].y);
    nonzero |= probe != 0;
    unsigned skipped = 0;
    if (!isfinite(probe))
        for (int i = 0; i < 3 - plan.parts && segment + i < slice.end; i++)
            if (!spate_samples_are_finite(&plan, spate_cursor_at(&plan, &run, stream, segment + i),
                                          t, N, N / POINTS))
                skipped |= 1 << i;
    skipped = group_or<N>(skipped);
    if (!skipped)
        return;
#pragma unroll
    for (int i = 0; i < POINTS; i++)
        points[i] = {skipped & 1 ? 0 : points[i].x,
                     skipped & 2 || plan.parts == 2 ? 0 : points[i].y};
    if (t == 0)
        atomicAdd(spate_sums_of(&plan, &run, slice.integration, stream) +
                      spate_counter(&plan, SPATE_COUNTER_WHOLE),
                  -double(__popc(skipped)));
}

template <int N, bool Bytes>
__global__ void __launch_bounds__(BLOCK<N>, BLOCK<N> < 512 ? 512 / BLOCK<N> : 1)
    fused_kernel(const __grid_constant__ spate_spectrum_plan plan, spate_segments run,
                 spate_slicing slicing, const float2 *twiddles)
{
    extern __shared__ float2 exchanges[];
    constexpr int group = N / POINTS;
    const int t = threadIdx.x % group, streams = run.planes * plan.channels;
    const int item = blockIdx.x * (BLOCK<N> / group) + threadIdx.x / group, stream = item % streams;
    const spate_slice slice = item / streams < slicing.count
                                  ? spate_slice_at(&run, slicing, item / streams)
                                  : spate_slice{};
    begin_kernel();

    /* Every group runs the same number of iterations, since they share barriers. */
    float sums[POINTS] = {};
    bool nonzero = false;
    for (int segment = slice.first; segment < slice.first + slicing.length;
         segment += Bytes ? 1 : 3 - plan.parts) {
        float2 points[POINTS] = {};
        if (segment < slice.end)
            load<N, Bytes>(points, plan, run, stream, segment, slice.end, t);
        if (!Bytes && plan.has_floats)
            skip_nonfinite<N>(points, nonzero, plan, run, stream, segment, slice, t);
        transform<N, 1>(points, t, exchanges + threadIdx.x / group * padded(N), twiddles);
#pragma unroll
        for (int i = 0; i < POINTS; i++)
            sums[i] = fmaf(points[i].x, points[i].x, fmaf(points[i].y, points[i].y, sums[i]));
    }
    if (slice.first >= slice.end)
        return;

    /* For Z = X + iY of real segments, |X[k]|^2 + |Y[k]|^2 is the mean of |Z[k]|^2 and |Z[-k]|^2.
     */
    double *row = spate_sums_of(&plan, &run, slice.integration, stream);
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
        const int k = t + i * group;
        const bool folds = plan.parts == 1 && k % (N / 2) != 0;
        atomicAdd(row + (folds ? min(k, N - k) : k), folds ? 0.5 * sums[i] : sums[i]);
    }
    if (t == 0)
        atomicAdd(row + spate_counter(&plan, SPATE_COUNTER_WHOLE), double(slice.end - slice.first));
    if (nonzero)
        row[spate_counter(&plan, SPATE_COUNTER_NONZERO)] = 1;
}

template <int N>
void choose_kernel(Accumulator &self)
{
    const spate_spectrum_plan &plan = *self.plan;
    if (plan.fft == N) {
        const bool bytes =
            plan.decoder.word == SPATE_WORD_INT8 && plan.parts == 2 && plan.channels == 1;
        self.kernel = bytes ? fused_kernel<N, true> : fused_kernel<N, false>;
        self.threads = BLOCK<N>;
        self.segments_per_block = BLOCK<N> * POINTS / N;
        self.shared_bytes = self.segments_per_block * padded(N) * sizeof(float2);
    } else if constexpr (N > POINTS) {
        choose_kernel<N / 2>(self);
    }
}

spate_status upload_twiddles(Accumulator &self, spate_error *error)
{
    std::vector<float2> table;
    for (int done = 1; done < self.plan->fft; done *= POINTS) {
        const int length = min(done * POINTS, self.plan->fft);
        for (int i = 0; i < length; i++) {
            const double angle = -2 * M_PI * (i / done) * (i % done) / length;
            table.push_back({float(cos(angle)), float(sin(angle))});
        }
    }
    const size_t size = table.size() * sizeof(float2);
    SPATE_TRY(spate_buffer_reserve(self.context, &self.twiddles, size, error));
    const spate_plane from = spate_bytes_read(table.data(), size, SPATE_MEMORY_HOST);
    const spate_plane to = spate_bytes_written(self.twiddles.data, size, SPATE_MEMORY_DEVICE);
    return self.context->backend.copy(self.context, &from, &to,
                                      error); /* pageable, so read at once */
}

} // namespace

spate_status open_fused(Accumulator &self, spate_error *error)
{
    const spate_spectrum_plan &plan = *self.plan;
    if (plan.taps == 1 && plan.terms == 1 && !plan.holds_max &&
        self.context->params.kernels != SPATE_KERNELS_CUFFT)
        choose_kernel<16384>(self);
    if (!self.kernel)
        return SPATE_OK;

    /* The longest transforms need more shared memory than some cards have. */
    int blocks = 0;
    if (cudaFuncSetAttribute(self.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             self.shared_bytes) ||
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, self.kernel, self.threads,
                                                      self.shared_bytes) ||
        blocks == 0) {
        cudaGetLastError();
        self.kernel = nullptr;
        return SPATE_OK;
    }
    self.resident_blocks = blocks * self.context->cuda->multiprocessors;
    return upload_twiddles(self, error);
}

spate_status add_fused(Accumulator &self, const spate_segments &run, spate_error *error)
{
    /* Choose the slice length so that the blocks fill a whole number of waves. */
    const int streams = run.planes * self.plan->channels;
    const double per_group =
        double(run.count) * streams / (self.resident_blocks * self.segments_per_block);
    const spate_slicing slicing =
        spate_slice_into(&run, int(ceil(per_group / ceil(per_group / LONGEST_SLICE))));
    const int blocks = spate_divide_up(slicing.count * streams, self.segments_per_block);
    return launch(self.context, self.kernel,
                  Launch{dim3(blocks), dim3(self.threads), self.shared_bytes}, error, *self.plan,
                  run, slicing, static_cast<const float2 *>(self.twiddles.data));
}
