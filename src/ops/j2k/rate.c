/* Rate control by post-compression optimisation: every block is cut where its gain for each byte
 * falls below one threshold.
 *
 * Most bit-planes would be cut off, so blocks are coded only down to a floor, which comes from an
 * estimate. If the threshold then shows that the next plane might have been worth its bytes, the
 * floor is lowered and the blocks are coded again. */
#include "ops/j2k/encoder.h"
#include "ops/j2k/truncation.h"

/* The planes that are coded are estimated to take this many times the budget. */
#define ESTIMATE_MARGIN 1.6
/* The most that a plane's passes usually gain for a byte, in squares of the plane's unit. */
#define STEEPEST_SLOPE 4.5f
/* The budget's error, in the units of j2k_totals. */
#define ERROR_GOAL 0x1p32

enum {
    ESTIMATED_BLOCKS = 4096,
    NOTHING = (1 << J2K_KEY_BITS) - 1, /* a threshold that no point reaches */
    ALL_COMPONENTS = -1,
};

static spate_status clear(spate_j2k *self, void *data, size_t size, spate_error *error)
{
    const spate_plane plane = spate_bytes_written(data, size, self->context->kernel_memory);
    return self->context->backend.fill(self->context, &plane, 1, 0, error);
}

static spate_status queue_estimate(spate_j2k *self, int step, spate_error *error)
{
    j2k_estimate *estimate = &self->sums->estimate;
    SPATE_TRY(clear(self, estimate, sizeof(*estimate), error));
    SPATE_TRY(self->kernels->estimate(self->context, &self->frame, step, estimate, error));
    return j2k_fetch(self, &self->host_sums->estimate, estimate, sizeof(*estimate), error);
}

static int sample_count(const j2k_layout *layout)
{
    return layout->shape.width * layout->shape.height;
}

static spate_status choose_floors(spate_j2k *self, const j2k_budget *budget, spate_error *error)
{
    const j2k_layout *layout = &self->layout;
    const int components = layout->shape.components.count;
    const int step = layout->block_count / ESTIMATED_BLOCKS | 1;
    SPATE_TRY(self->context->backend.begin(self->context, NULL, 0, error));
    SPATE_TRY(j2k_finish(self, queue_estimate(self, step, error), error));

    double bytes[J2K_COMPONENTS] = {0}, total = 0;
    for (int plane = layout->most_planes - 1; plane >= 0; plane--) {
        /* Quantising every coefficient by the plane's unit would give about this error. */
        double squares = 0;
        for (int c = 0; c < components; c++) {
            squares +=
                (double)sample_count(layout) * layout->weights[c] * j2k_plane_energy(plane) / 12;
            if (bytes[c] >= ESTIMATE_MARGIN * (double)budget->component_bytes)
                continue;
            const double more = (double)self->host_sums->estimate.bits[c][plane] * step / 8;
            self->frame.floors[c] = plane;
            total += fmin(more, ESTIMATE_MARGIN * (double)budget->component_bytes - bytes[c]);
            bytes[c] += more;
        }
        if (total >= ESTIMATE_MARGIN * (double)budget->bytes || squares <= budget->error)
            break;
    }
    return SPATE_OK;
}

static spate_status queue_code(spate_j2k *self, spate_error *error)
{
    SPATE_TRY(clear(self, self->frame.overflow, sizeof(*self->frame.overflow), error));
    return self->kernels->code(self->context, &self->frame, error);
}

static spate_status code(spate_j2k *self, spate_error *error)
{
    SPATE_TRY(self->context->backend.begin(self->context, NULL, 0, error));
    return self->context->backend.end(self->context, queue_code(self, error), error);
}

static spate_status queue_measure(spate_j2k *self, const j2k_measure_plan *plan, int count,
                                  spate_error *error)
{
    const int packets = self->layout.packet_count;
    SPATE_TRY(clear(self, plan->totals, sizeof(self->sums->totals), error));
    SPATE_TRY(self->kernels->measure(self->context, plan, count, error));
    if (count == 1)
        SPATE_TRY(j2k_fetch(self, self->host_lengths, self->lengths,
                            (size_t)packets * sizeof(*self->lengths), error));
    return j2k_fetch(self, self->host_sums, self->sums, offsetof(j2k_sums, estimate), error);
}

/* Leaves each cut's totals on the host, and for a single cut its packets' lengths too. */
static spate_status measure(spate_j2k *self, const j2k_budget *budget, const j2k_cut *cuts,
                            int count, spate_error *error)
{
    j2k_measure_plan plan = {
        .frame = self->frame,
        .error_scale = budget->error ? (float)(ERROR_GOAL / budget->error) : 0,
        .totals = self->sums->totals,
        .lengths = self->lengths,
    };
    memcpy(plan.cuts, cuts, (size_t)count * sizeof(*cuts));
    SPATE_TRY(self->context->backend.begin(self->context, NULL, 0, error));
    SPATE_TRY(j2k_finish(self, queue_measure(self, &plan, count, error), error));
    if (self->host_sums->overflow)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT,
                          "a code-block is a third larger than its bits, and does not fit");
    return SPATE_OK;
}

static uint64_t total_bytes(const j2k_totals *totals)
{
    uint64_t total = 0;
    for (int c = 0; c < J2K_COMPONENTS; c++)
        total += totals->bytes[c];
    return total;
}

/* The first that is over its budget, or -1. */
static int large_component(const j2k_totals *totals, const j2k_budget *budget)
{
    for (int c = 0; c < J2K_COMPONENTS; c++)
        if (totals->bytes[c] > budget->component_bytes)
            return c;
    return -1;
}

/* A search for the lowest threshold at which a cut is small enough. */
typedef struct search {
    const j2k_budget *budget;
    j2k_cut least;
    int component; /* the one whose own budget is the aim, or ALL_COMPONENTS */
} search;

static j2k_cut cut_at(const search *aim, uint32_t threshold)
{
    j2k_cut cut = aim->least;
    for (int c = 0; c < J2K_COMPONENTS; c++)
        if ((aim->component == ALL_COMPONENTS || aim->component == c) &&
            threshold > cut.thresholds[c])
            cut.thresholds[c] = threshold;
    return cut;
}

static bool is_small_enough(const search *aim, const j2k_totals *totals)
{
    if (aim->component != ALL_COMPONENTS)
        return totals->bytes[aim->component] <= aim->budget->component_bytes;
    return total_bytes(totals) <= aim->budget->bytes &&
           (!aim->budget->error || (double)totals->error >= ERROR_GOAL);
}

/* Bisects. A GPU measures every threshold that the next few steps could ask for at once, and so
 * takes the same steps as the CPU, even where a header makes a size fall as the threshold does. */
static spate_status bisect(spate_j2k *self, const search *aim, j2k_cut *cut, spate_error *error)
{
    const int bits = self->kernels->search_bits, count = (1 << bits) - 1;
    uint32_t threshold = NOTHING;
    for (int shift = J2K_KEY_BITS - bits; shift >= 0; shift -= bits) {
        j2k_cut cuts[J2K_CANDIDATES];
        for (int i = 0; i < count; i++)
            cuts[i] = cut_at(aim, threshold - ((uint32_t)(i + 1) << shift));
        SPATE_TRY(measure(self, aim->budget, cuts, count, error));
        int lowered = 0;
        for (int step = 1 << bits >> 1; step; step /= 2)
            if (is_small_enough(aim, &self->host_sums->totals[lowered + step - 1]))
                lowered += step;
        threshold -= (uint32_t)lowered << shift;
    }
    *cut = cut_at(aim, threshold);
    return SPATE_OK;
}

/* A search for a quality ends just short of it, so this takes one more step if that fits. */
static spate_status reach_quality(spate_j2k *self, const search *aim, j2k_cut *cut,
                                  spate_error *error)
{
    uint32_t threshold = NOTHING;
    for (int c = 0; c < J2K_COMPONENTS; c++)
        threshold = cut->thresholds[c] < threshold ? cut->thresholds[c] : threshold;
    const j2k_cut better = cut_at(aim, threshold - (threshold > 0));
    SPATE_TRY(measure(self, aim->budget, &better, 1, error));
    if (total_bytes(self->host_sums->totals) <= aim->budget->bytes)
        *cut = better;
    return SPATE_OK;
}

/* A component that is too large gets a threshold of its own, and the others then get its bytes. */
static spate_status find_cut(spate_j2k *self, const j2k_budget *budget, j2k_cut *cut,
                             spate_error *error)
{
    search aim = {budget};
    for (;;) {
        aim.component = ALL_COMPONENTS;
        SPATE_TRY(bisect(self, &aim, cut, error));
        if (budget->error)
            SPATE_TRY(reach_quality(self, &aim, cut, error));
        SPATE_TRY(measure(self, budget, cut, 1, error));
        aim.component = large_component(self->host_sums->totals, budget);
        if (aim.component < 0)
            return SPATE_OK;
        /* Each turn raises a component's least threshold, so there is a last one. */
        aim.least.thresholds[aim.component] = cut->thresholds[aim.component] + 1;
        SPATE_TRY(bisect(self, &aim, &aim.least, error));
    }
}

/* Whether any component's next plane might have reached its threshold. */
static bool lower_floors(spate_j2k *self, const j2k_cut *cut, int planes)
{
    bool has_lowered = false;
    for (int c = 0; c < self->layout.shape.components.count; c++) {
        int *floor = &self->frame.floors[c];
        const float slope = STEEPEST_SLOPE * self->layout.weights[c] * j2k_plane_energy(*floor - 1);
        if (*floor && cut->thresholds[c] < j2k_key(slope)) {
            *floor = spate_max(*floor - planes, 0);
            has_lowered = true;
        }
    }
    return has_lowered;
}

spate_status j2k_control_rate(spate_j2k *self, const j2k_budget *budget, j2k_cut *cut,
                              spate_error *error)
{
    if (self->frame.is_lossless) {
        *cut = (j2k_cut){0};
        SPATE_TRY(code(self, error));
        return measure(self, budget, cut, 1, error);
    }
    SPATE_TRY(choose_floors(self, budget, error));
    for (int planes = 1;; planes *= 2) {
        SPATE_TRY(code(self, error));
        SPATE_TRY(find_cut(self, budget, cut, error));
        if (!lower_floors(self, cut, planes))
            return SPATE_OK;
    }
}
