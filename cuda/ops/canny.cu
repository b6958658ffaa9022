/* Hysteresis is a union-find over the horizontal runs of ridge pixels, so that it takes three
 * launches however far an edge winds. Node 0 stands for "strong": a run is an edge if that is its
 * root. Links go from a higher node to a lower, and every search halves the path that it walks. */
#include "ops/canny/canny.h"
#include "pixel/luma.cuh"

namespace
{

constexpr int TILE_WIDTH = 128, TILE_HEIGHT = 32, TILE_THREADS = 256;
constexpr int RUNS_PER_WORD = 16;

struct Ridges {
    uint32_t *bits;
    int *parents;
    int words, height;

    /* Runs start at least two bits apart. */
    __device__ static int node(int word, int first_bit)
    {
        return 1 + word * RUNS_PER_WORD + first_bit / 2;
    }

    /* The node of the run in `value` that holds `bit`. */
    __device__ static int node_at(int word, uint32_t value, int bit)
    {
        return node(word, 32 - __clz(~value & ((1u << bit) - 1)));
    }

    __device__ int root(int index) const
    {
        volatile int *parent = parents;
        while (index != 0) {
            const int next = parent[index];
            if (next == index)
                break;
            const int after = next ? parent[next] : 0;
            if (after != next)
                parent[index] = after;
            index = after;
        }
        return index;
    }

    __device__ void unite(int a, int b) const
    {
        while ((a = root(a)) != (b = root(b))) {
            const int higher = max(a, b), lower = min(a, b);
            if (atomicCAS(&parents[higher], higher, lower) == higher)
                return;
        }
    }
};

/* Removes the lowest run from `value`, and returns it. */
__device__ uint32_t take_run(uint32_t &value)
{
    const uint32_t run = value & ~(value + (value & -value));
    value ^= run;
    return run;
}

template <class P>
__global__ void __launch_bounds__(TILE_THREADS) ridge_kernel(spate_canny_plan plan, Ridges ridges)
{
    constexpr int ROWS = TILE_HEIGHT * TILE_WIDTH / TILE_THREADS;
    constexpr int LUMA_WIDTH = TILE_WIDTH + 4, GRADIENT_WIDTH = TILE_WIDTH + 2;
    __shared__ uint8_t luma[TILE_HEIGHT + 4][LUMA_WIDTH];
    __shared__ int16_t gradients[TILE_HEIGHT + 2][GRADIENT_WIDTH];
    begin_kernel();
    const int width = plan.luma.width, height = plan.luma.height;
    const int left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;

#pragma unroll
    for (int i = threadIdx.x; i < sizeof(luma); i += TILE_THREADS) {
        const uint32_t sample =
            luma_at<P>(plan.luma, spate_clamp(left - 2 + i % LUMA_WIDTH, 0, width - 1),
                       spate_clamp(top - 2 + i / LUMA_WIDTH, 0, height - 1));
        (&luma[0][0])[i] = spate_rescale(sample, P::sample_bytes, 1);
    }
    __syncthreads();

    /* A thread walks down a column, and reuses each row's sums. */
    const auto gradient_column = [&](int x, int first, int count) {
        const bool in_width = (unsigned)(left - 1 + x) < (unsigned)width;
        int slope[3] = {}, smooth[3] = {};
#pragma unroll
        for (int r = 0; r < count + 2; r++) {
            const uint8_t *row = &luma[first + r][x];
            slope[0] = slope[1], slope[1] = slope[2], slope[2] = row[2] - row[0];
            smooth[0] = smooth[1], smooth[1] = smooth[2], smooth[2] = row[0] + 2 * row[1] + row[2];
            if (r < 2)
                continue;
            const int gx = slope[0] + 2 * slope[1] + slope[2], gy = smooth[2] - smooth[0];
            const bool inside = in_width && (unsigned)(top - 3 + first + r) < (unsigned)height;
            gradients[first + r - 2][x] =
                inside ? 4 * (abs(gx) + abs(gy)) + spate_canny_sector(gx, gy) : 0;
        }
    };
    const int column = threadIdx.x % TILE_WIDTH, half = threadIdx.x / TILE_WIDTH;
    gradient_column(column, half * (ROWS + 1), ROWS + 1);
    if (threadIdx.x < 2 * (TILE_HEIGHT + 2))
        gradient_column(TILE_WIDTH + threadIdx.x % 2, threadIdx.x / 2, 1);
    __syncthreads();

    /* Lane r keeps the words of its warp's row r. */
    const int lane = threadIdx.x % 32;
    uint32_t weak = 0, strong = 0;
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        const int16_t *at = &gradients[half * ROWS + r + 1][column + 1];
        const int magnitude = *at >> 2, sector = *at & 3;
        constexpr uint32_t steps = 1 << 8 * SPATE_ACROSS | GRADIENT_WIDTH << 8 * SPATE_DOWN |
                                   (GRADIENT_WIDTH + 1u) << 8 * SPATE_FALLING |
                                   (GRADIENT_WIDTH - 1u) << 8 * SPATE_RISING;
        const int step = __byte_perm(steps, 0, 0x4440 | sector);
        const bool ridge = spate_canny_is_ridge(magnitude, at[-step] >> 2, at[step] >> 2, sector);
        const uint32_t above_low = __ballot_sync(~0u, ridge && magnitude > plan.low);
        const uint32_t above_high = __ballot_sync(~0u, ridge && magnitude > plan.high);
        if (lane == r)
            weak = above_low, strong = above_high;
    }

    const int x = (left + column) / 32, y = top + half * ROWS + lane;
    if (lane >= ROWS || x >= ridges.words || y >= height)
        return;
    const int word = y * ridges.words + x;
    ridges.bits[word] = weak;
    while (weak) {
        const uint32_t run = take_run(weak);
        const int node = Ridges::node(word, __ffs(run) - 1);
        ridges.parents[node] = run & strong ? 0 : node;
    }
}

__global__ void link_kernel(Items words, Ridges ridges)
{
    begin_kernel();
    int x, y;
    if (!words.mine(x, y))
        return;
    const int word = y * ridges.words + x, up = word - ridges.words;
    uint32_t rest = ridges.bits[word];
    if (!rest)
        return;
    const uint32_t before = x ? ridges.bits[word - 1] : 0, above = y ? ridges.bits[up] : 0;
    const uint32_t above_before = x && y ? ridges.bits[up - 1] : 0;
    const uint32_t above_after = y && x + 1 < ridges.words ? ridges.bits[up + 1] : 0;

    while (rest) {
        const uint32_t run = take_run(rest);
        const int node = Ridges::node(word, __ffs(run) - 1);
        for (uint32_t touched = above & (run | run << 1 | run >> 1); touched;)
            ridges.unite(node, Ridges::node_at(up, above, __ffs(take_run(touched)) - 1));
        if (run & before >> 31)
            ridges.unite(node, Ridges::node_at(word - 1, before, 31));
        if (run & above_before >> 31)
            ridges.unite(node, Ridges::node_at(up - 1, above_before, 31));
        if (run >> 31 & above_after)
            ridges.unite(node, Ridges::node(up + 1, 0));
    }
}

/* `In` is what has the alpha that is kept, or grey if there is none. */
template <class In, class Out>
__global__ void paint_kernel(spate_luma_io io, Ridges ridges, uint32_t black, uint32_t white)
{
    constexpr int length = WideRun<Out>::length;
    begin_kernel();
    const int x = RunGrid<length>::x(), y = RunGrid<length>::top();
    if (y >= io.dst.height)
        return;
    const int word = y * ridges.words + x / 32;
    const uint32_t value = x < io.dst.width ? ridges.bits[word] : 0;
    uint32_t edges = 0;
    for (uint32_t rest = value & ((1u << length) - 1) << x % 32; rest;) {
        const uint32_t run = take_run(rest);
        if (ridges.root(Ridges::node_at(word, value, __ffs(run) - 1)) == 0)
            edges |= run >> x % 32;
    }

    Run<Pixel<1, Out::sample_bytes>, length> grey = {};
#pragma unroll
    for (int i = 0; i < length; i++)
        grey.put(i, edges >> i & 1 ? white : black);
    Run<In, length> source = {};
    if constexpr (In::samples == 4)
        source = load_run<Run<In, length>>(io.src, x, y);
    store_run(io.dst, x, y, paint<Out>(grey, source, io, x));
}

spate_status paint_edges(spate_context *context, const spate_luma_io &io,
                         const spate_canny_plan &plan, const Ridges &ridges, spate_error *error)
{
    return with_pixel(io.dst.pixel, [&](auto out) {
        using Out = decltype(out);
        auto kernel = paint_kernel<Pixel<1, 1>, Out>;
        if constexpr (Out::samples == 4)
            if (io.keep_alpha)
                kernel = io.src.pixel == SPATE_PIXEL_4X8 ? paint_kernel<Pixel<4, 1>, Out>
                                                         : paint_kernel<Pixel<4, 2>, Out>;
        return launch(context, kernel, RunGrid<WideRun<Out>::length>::shape(io.dst), error, io,
                      ridges, plan.black, plan.white);
    });
}

spate_status filter(spate_context *context, const spate_luma_io *io, const spate_canny_plan *plan,
                    spate_error *error)
{
    const int width = io->src.width, height = io->src.height;
    const Items words = {spate_divide_up(width, 32), height};
    const size_t count = (size_t)words.columns * height;
    const size_t sizes[] = {sizeof(uint32_t) * count, sizeof(int) * (1 + RUNS_PER_WORD * count)};
    void *parts[2];
    SPATE_TRY(spate_buffer_divide(context, &context->scratch, 2, sizes, parts, error));
    const Ridges ridges = {(uint32_t *)parts[0], (int *)parts[1], words.columns, height};

    const dim3 tiles(spate_divide_up(width, TILE_WIDTH), spate_divide_up(height, TILE_HEIGHT));
    SPATE_TRY(with_pixel(plan->luma.pixel, [&](auto pixel) {
        return launch(context, ridge_kernel<decltype(pixel)>, tiles, TILE_THREADS, error, *plan,
                      ridges);
    }));
    SPATE_TRY(launch(context, link_kernel, words.blocks(), Items::block, error, words, ridges));
    return paint_edges(context, *io, *plan, ridges, error);
}

} // namespace

const spate_canny_kernels SPATE_KERNELS(canny) = {filter};
