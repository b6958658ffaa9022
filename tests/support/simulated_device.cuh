/* As much of CUDA as generated kernels use, for g++. Blocks run in turn, and each thread of one is
 * a coroutine that runs from a barrier to the next. Their order is reversed in every other block,
 * so that a missing barrier shows. */
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __shared__ static
#define __launch_bounds__(...)

struct dim3 {
    unsigned x, y, z;
};

static dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace simulator
{

struct Thread {
    ucontext_t context;
    bool has_ended;
    char stack[1 << 16];
};

static Thread threads[1024], *running;
static ucontext_t scheduler;
static void (*body)();

static void start_thread()
{
    body();
    running->has_ended = true;
}

static void run_block(bool is_reversed)
{
    const unsigned count = blockDim.x * blockDim.y * blockDim.z;
    if (count > 1024)
        abort();
    for (Thread *each = threads; each < threads + count; each++) {
        getcontext(&each->context);
        each->context.uc_stack = {each->stack, 0, sizeof(each->stack)};
        each->context.uc_link = &scheduler;
        each->has_ended = false;
        makecontext(&each->context, start_thread, 0);
    }
    for (unsigned left = count; left;)
        for (unsigned turn = 0; turn < count; turn++) {
            const unsigned i = is_reversed ? count - 1 - turn : turn;
            running = &threads[i];
            if (running->has_ended)
                continue;
            threadIdx = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
            swapcontext(&scheduler, &running->context);
            left -= running->has_ended;
        }
}

static dim3 sides_of(const int *sides)
{
    const auto side = [&](int i) { return sides[i] > 0 ? (unsigned)sides[i] : 1; };
    return {side(0), side(1), side(2)};
}

template <class Argument>
static void run(void (*given)(Argument), const int *grid, const int *block, const void *argument)
{
    static void (*kernel)(Argument);
    static const Argument *value;
    kernel = given, value = static_cast<const Argument *>(argument);
    body = [] { kernel(*value); };
    gridDim = sides_of(grid), blockDim = sides_of(block);
    for (unsigned i = 0; i < gridDim.x * gridDim.y * gridDim.z; i++) {
        blockIdx = {i % gridDim.x, i / gridDim.x % gridDim.y, i / gridDim.x / gridDim.y};
        run_block(i % 2);
    }
}

} // namespace simulator

static void __syncthreads()
{
    swapcontext(&simulator::running->context, &simulator::scheduler);
}

static unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    const unsigned long bytes = (unsigned long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

static unsigned __vmaxu2(unsigned a, unsigned b)
{
    return (a >> 16 > b >> 16 ? a : b) & 0xffff0000 |
           ((a & 0xffff) > (b & 0xffff) ? a : b) & 0xffff;
}

static unsigned __vminu2(unsigned a, unsigned b)
{
    return ~__vmaxu2(~a, ~b);
}

template <class Total, class Count>
static Total atomicAdd(Total *total, Count count)
{
    const Total before = *total;
    *total += count;
    return before;
}

#define SIMULATE(kernel)                                                                       \
    extern "C" void simulate_##kernel(const int *grid, const int *block, const void *argument) \
    {                                                                                          \
        simulator::run(kernel, grid, block, argument);                                         \
    }
