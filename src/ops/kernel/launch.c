/* On a GPU the code between marked loops still runs on the host, and calls this for each loop. */
#include "core/program.h"
#include "ops/kernel/kernel.h"
#include "ops/kernel/samples.h"

#include <stdio.h>

enum {
    MAX_ITERATIONS = 1 << 30, /* along one axis, which leaves an int room for a last stride */
    /* Enough to even out the work. Each more would add its own start to a short loop's time. */
    MAX_BLOCKS = 8192,
};

typedef struct launcher {
    spate_host host;
    const spate_call *call;
    const c_source *source;
    const spate_program *program;
    spate_status status;
    spate_error *error;
    struct {
        spate_loop loop;
        uint8_t copies[SPATE_LOOP_COPIES];
    } argument;
    unsigned long partials[SPATE_LOOP_REDUCTIONS * SPATE_KERNEL_REDUCING_BLOCKS];
} launcher;

static spate_status count_iterations(launcher *self, const c_loop *loop, const long *ranges)
{
    int *counts = self->argument.loop.counts;
    counts[1] = counts[2] = 1;
    for (int axis = loop->depth - 1; axis >= 0; axis--, ranges += 3) {
        const long step = ranges[2];
        const bool is_empty = ranges[0] >= ranges[1];
        const unsigned long last = (unsigned long)ranges[1] - (unsigned long)ranges[0] - 1;
        if (!is_empty && (step <= 0 || last / (unsigned long)step >= MAX_ITERATIONS)) {
            c_describe(&self->source->file, loop->whole.first->line, 0,
                       step <= 0 ? "this loop never ends"
                                 : "this loop is past the limit of 2^30 iterations",
                       self->error);
            return SPATE_ERROR_READ;
        }
        counts[axis] = is_empty ? 0 : (int)(last / (unsigned long)step) + 1;
    }
    return SPATE_OK;
}

/* A warp takes neighbouring iterations of the innermost loop. A block is a tile, so that a stencil
 * finds its neighbours in the cache, but a block that reduces goes along a row. */
static void choose_block(const c_loop *loop, const int *counts, int *block)
{
    const bool is_tile = !loop->reduction_count && (counts[1] >= 8 || counts[2] > 1);
    const int limits[] = {is_tile ? 32 : SPATE_LOOP_THREADS, SPATE_LOOP_THREADS, 64};
    for (int axis = 0, room = SPATE_LOOP_THREADS; axis < SPATE_LOOP_AXES; room /= block[axis++]) {
        block[axis] = 1;
        while (block[axis] < spate_min(counts[axis], spate_min(room, limits[axis])))
            block[axis] *= 2;
    }
}

/* The outer loops take the blocks first, which leaves each thread a long inner loop. Returns how
 * many there are. */
static int choose_grid(const int *counts, int most, spate_launch *launch)
{
    int blocks = 1;
    for (int axis = SPATE_LOOP_AXES - 1; axis >= 0; blocks *= launch->grid[axis--]) {
        const int tiles = spate_divide_up(counts[axis], launch->block[axis]);
        launch->grid[axis] = spate_divide_up(tiles, spate_divide_up(tiles, most / blocks));
    }
    return blocks;
}

static spate_status launch_loop(launcher *self, int number, const long *ranges,
                                const spate_copy_of *copies)
{
    const c_loop *loop = &self->source->loops[number];
    const int *counts = self->argument.loop.counts;
    self->host.blocks = 0;
    SPATE_TRY(count_iterations(self, loop, ranges));
    if (!counts[0] || !counts[1] || !counts[2])
        return SPATE_OK;
    /* As the members of a struct. cc has checked that they fit. */
    for (size_t offset = 0; copies->address; offset += copies++->size) {
        offset = spate_align(offset, copies->alignment);
        memcpy(self->argument.copies + offset, copies->address, copies->size);
    }
    char name[16];
    snprintf(name, sizeof(name), "loop_%d", number);
    spate_launch launch = {name, .argument = &self->argument};
    choose_block(loop, counts, launch.block);
    const int reductions = loop->reduction_count;
    const int blocks =
        choose_grid(counts, reductions ? SPATE_KERNEL_REDUCING_BLOCKS : MAX_BLOCKS, &launch);
    spate_context *context = self->call->context;
    SPATE_TRY(spate_program_launch(context, self->program, &launch, self->error));
    if (!reductions)
        return SPATE_OK;

    /* The code that follows needs the results, so this waits for them. */
    self->host.blocks = blocks;
    const spate_samples_kernels *kernels = self->call->kernels;
    return kernels->fetch(context, self->partials, self->argument.loop.partials,
                          sizeof(uint64_t) * (size_t)blocks * (size_t)reductions, self->error);
}

static int on_loop(spate_host *host, int number, const long *ranges, const spate_copy_of *copies)
{
    launcher *self = (launcher *)host;
    self->status = launch_loop(self, number, ranges, copies);
    return self->status == SPATE_OK;
}

static spate_status find_program(spate_context *context, const spate_kernel *kernel,
                                 const spate_program **found, spate_error *error)
{
    spate_program *program = spate_program_find(context, kernel->cuda_key);
    spate_error reason;
    const spate_status status =
        program ? SPATE_OK
                : spate_program_build(context, kernel->cuda_key, kernel->cuda, &program, &reason);
    if (status == SPATE_ERROR_ARGUMENT)
        return c_explain(&kernel->source, reason.message, error);
    if (status != SPATE_OK)
        return SPATE_FAIL(error, status, "%s", reason.message);
    if (!program->module)
        return SPATE_FAIL(
            error, SPATE_ERROR_UNAVAILABLE,
            "running %s on this GPU needs an NVRTC that supports it; install that, or "
            "set backend to cpu",
            kernel->path);
    *found = program;
    return SPATE_OK;
}

spate_status spate_kernel_launch(const spate_call *call, const spate_host *host, spate_loop loop,
                                 spate_error *error)
{
    const spate_kernel *kernel = ((const spate_kernel_params *)call->params)->kernel;
    launcher self; /* too large to clear for each frame */
    self.host = *host, self.call = call, self.source = &kernel->source;
    self.host.launch = on_loop, self.host.partials = self.partials;
    self.status = SPATE_OK, self.error = error, self.argument.loop = loop;
    SPATE_TRY(find_program(call->context, kernel, &self.program, error));
    kernel->native.entry(&self.host);
    return self.status;
}
