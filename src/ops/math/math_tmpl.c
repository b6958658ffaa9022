/* For each run of pixels, every row that is read is loaded once, with a margin for the neighbours
 * to either side. A read is then only a pointer into its row. */
#include "core/cpu.h"
#include "ops/expression/interpreter.h"
#include "ops/math/math.h"
#include "pixel/channel_rows.h"

_Static_assert(COLOR_RUN > 2 * SPATE_EXPR_MAX_REACH, "a run must have room between its margins");

typedef struct source_row {
    int input, dy;
    unsigned channels; /* a bit for each that is read */
} source_row;

typedef struct math_job {
    const spate_math_plan *plan;
    const spate_color_view *dst;
    int margin; /* a multiple of 8, which keeps runs aligned */
    int row_count;
    source_row rows[SPATE_EXPR_MAX_INSTRUCTIONS];
    uint8_t row_of[SPATE_EXPR_MAX_INSTRUCTIONS]; /* each read */
    int x, y;                                    /* the instructions, or -1 */
} math_job;

/* A grey picture's colours are all its first channel. */
static int channel_of(const spate_math_plan *plan, spate_read read)
{
    return plan->src[read.input].format <= SPATE_FORMAT_GRAY16 && read.channel < 3 ? 0
                                                                                   : read.channel;
}

static void add_read(math_job *job, int instruction, spate_read read)
{
    int i = 0;
    while (i < job->row_count && (job->rows[i].input != read.input || job->rows[i].dy != read.dy))
        i++;
    if (i == job->row_count)
        job->rows[job->row_count++] = (source_row){read.input, read.dy};
    job->rows[i].channels |= 1u << channel_of(job->plan, read);
    job->row_of[instruction] = (uint8_t)i;
    job->margin = spate_max(job->margin, 8 * spate_divide_up(spate_max(read.dx, -read.dx), 8));
}

static void saturate(float *out, const float *values, int count)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        out[i] = spate_saturate(values[i]);
}

/* Columns outside the picture repeat its first and its last. */
static void load_row(color_run *run, const spate_color_view *view, unsigned channels, int left,
                     int y, int count)
{
    const int before = spate_max(-left, 0), end = spate_min(count, view->width - left);
    read_color_channels(run, view, channels, left + before, spate_clamp(y, 0, view->height - 1),
                        end - before);
    const bool may_overshoot = view->neutral || view->offset.r;
    for (int c = 0; c < 4; c++) {
        float *values = run->channels[c];
        if (!(channels >> c & 1))
            continue;
        if (may_overshoot)
            saturate(values, values, end - before);
        if (before)
            memmove(values + before, values, sizeof(float) * (size_t)(end - before));
        for (int i = 0; i < before; i++)
            values[i] = values[before];
        for (int i = end; i < count; i++)
            values[i] = values[end - 1];
    }
}

static void evaluate(const math_job *job, const interpreter *machine, color_run *loaded, int x,
                     int y, int count)
{
    const spate_math_plan *plan = job->plan;
    for (int i = 0; i < job->row_count; i++)
        load_row(&loaded[i], &plan->src[job->rows[i].input], job->rows[i].channels, x - job->margin,
                 y + job->rows[i].dy, count + 2 * job->margin);
    for (int i = 0; job->x >= 0 && i < count; i++)
        machine->values[job->x][i] = (float)(plan->left + x + i);
    for (int i = 0; job->y >= 0 && i < count; i++)
        machine->values[job->y][i] = (float)(plan->top + y * plan->row_step);

    interpreter_run(machine, count);
}

static void take_results(color_run *restrict out, const interpreter *machine, int count)
{
    if (machine->expression->result_count == 4) {
        for (int c = 0; c < 4; c++)
            saturate(out->channels[c], interpreter_result(machine, c), count);
        return;
    }
    const float *grey = interpreter_result(machine, 0);
    for (int i = 0; i < count; i++) {
        const float value = spate_saturate(grey[i]);
        run_set_rgb(out, i, rgb_of(value, value, value));
        out->channels[3][i] = 1;
    }
}

/* Two rows at a time, since those may share their chroma. */
static void math_band(const void *data, int top, int bottom, void *spare)
{
    const math_job *job = data;
    const spate_expression *expression = &job->plan->expression;
    color_run *loaded = spare;
    interpreter machine;
    interpreter_start(&machine, expression, loaded + job->row_count, COLOR_RUN);
    for (int i = 0; i < expression->count; i++) {
        const spate_instruction *each = &expression->instructions[i];
        if (each->opcode == SPATE_EXPR_READ)
            machine.values[i] = loaded[job->row_of[i]].channels[channel_of(job->plan, each->read)] +
                                job->margin + each->read.dx;
    }

    const int width = job->dst->width, longest = COLOR_RUN - 2 * job->margin;
    const bool is_grey = expression->result_count == 1 && job->dst->format <= SPATE_FORMAT_GRAY16;
    color_rows out;
    for (int y = top; y < bottom; y += 2) {
        const int rows = spate_min(2, bottom - y);
        for (int x = 0; x < width; x += longest) {
            const int count = spate_min(longest, width - x);
            for (int row = 0; row < rows; row++) {
                evaluate(job, &machine, loaded, x, y + row, count);
                if (is_grey)
                    write_grey_run(interpreter_result(&machine, 0), job->dst, x, y + row, count);
                else
                    take_results(&out.runs[row], &machine, count);
            }
            if (!is_grey)
                write_color_runs(&out, rows, job->dst, x, y, count);
        }
    }
}

static spate_status run(spate_context *context, const spate_color_io *io, const void *plan,
                        spate_error *error)
{
    math_job job = {plan, &io->dst, .x = -1, .y = -1};
    const spate_expression *expression = &job.plan->expression;
    for (int i = 0; i < expression->count; i++) {
        const spate_instruction *each = &expression->instructions[i];
        if (each->opcode == SPATE_EXPR_READ)
            add_read(&job, i, each->read);
        job.x = each->opcode == SPATE_EXPR_X ? i : job.x;
        job.y = each->opcode == SPATE_EXPR_Y ? i : job.y;
    }
    const size_t spare =
        sizeof(color_run) * (size_t)job.row_count + interpreter_size(expression, COLOR_RUN);
    return spate_cpu_bands(context, io->dst.width, io->dst.height, spare, math_band, &job, error);
}

const spate_point_kernels SPATE_KERNELS(math) = {run};
