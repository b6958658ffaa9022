/* Time is counted in sample intervals here. */
#include "solve/newmark/modal.h"

enum {
    HALVINGS = 12, /* of an interval, in the search for a peak */
    TAYLOR_TERMS = 12,
    FEWEST_MODES = 12,
    TRIAL_LOOKS = 32,
    TRIAL_STRIDE = 128, /* samples between them */
};

#define PEAK_TOLERANCE 1e-4
/* How much 50% more modes may change a row's response to the trial record. A row that hardly moves
 * is measured against a fraction of the row that moves most; so is every row once no more modes can
 * be added. The larger set of modes is kept, and is far more accurate than this. */
#define TRIAL_TOLERANCE 3e-3
#define SMALLEST_ROW 0.03

typedef struct motion {
    double q, v;
} motion;

/* The ground's acceleration at a time, and its rate of change. */
typedef struct ramp {
    double time, value, slope;
} ramp;

/* q'' + damping q' + stiffness q = -ground''. */
typedef struct oscillator {
    double stiffness, damping;
    double reach; /* the largest entry of its shape */
    /* For a step of 2^-i: what q, v, the ramp's value and its slope add to q and to v. */
    double steps[HALVINGS + 1][2][4];
} oscillator;

struct spate_modal {
    spate_modes modes;
    spate_newmark_report *report;
    double interval;
    ramp ground;
    oscillator *oscillators;
    motion *motions; /* of each mode now, and then room for each halving */
    double *factors, *sum;
};

typedef struct matrix {
    double at[4][4];
} matrix;

/* a (b + diagonal I) / divisor */
static matrix product(const matrix *a, const matrix *b, double diagonal, double divisor)
{
    matrix result;
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) {
            double total = diagonal * a->at[i][j];
            for (int k = 0; k < 4; k++)
                total += a->at[i][k] * b->at[k][j];
            result.at[i][j] = total / divisor;
        }
    }
    return result;
}

/* exp(A t) - I, by scaling and squaring. Unlike the closed forms it loses no digits at a long
 * period or near critical damping, and leaving I out keeps the slow creep of an overdamped mode. */
static void find_steps(oscillator *self)
{
    const int first = HALVINGS + (int)fmin(logb(1 + sqrt(self->stiffness) + self->damping), 1000);
    const double t = exp2(-first);
    const matrix a = {{{0, t}, {-self->stiffness * t, -self->damping * t, -t}, {0, 0, 0, t}}};
    matrix change = {0};
    for (int term = TAYLOR_TERMS; term > 0; term--)
        change = product(&a, &change, 1, term);
    for (int halvings = first; halvings >= 0; halvings--) {
        if (halvings <= HALVINGS)
            memcpy(self->steps[halvings], change.at, sizeof(self->steps[0]));
        change = product(&change, &change, 2, 1);
    }
}

/* `to` may be `from`. */
static void step(const spate_modal *self, motion *to, const motion *from, ramp ground, int halvings)
{
    for (int i = 0; i < self->modes.count; i++) {
        double sums[2];
        for (int row = 0; row < 2; row++) {
            const double *by = self->oscillators[i].steps[halvings][row];
            sums[row] =
                by[0] * from[i].q + by[1] * from[i].v + by[2] * ground.value + by[3] * ground.slope;
        }
        to[i] = (motion){from[i].q + sums[0], from[i].v + sums[1]};
    }
}

static double acceleration_of(const oscillator *self, motion now, double ground)
{
    return -ground - self->damping * now.v - self->stiffness * now.q;
}

static double *add_shapes(spate_modal *self)
{
    const int rows = self->modes.rows;
    memset(self->sum, 0, sizeof(double) * (size_t)rows);
    for (int i = 0; i < self->modes.count; i++) {
        const double factor = self->factors[i], *shape = self->modes.shapes + (ptrdiff_t)i * rows;
        for (int row = 0; row < rows; row++)
            self->sum[row] += factor * shape[row];
    }
    return self->sum;
}

const double *spate_modal_read(spate_modal *self, int derivative)
{
    for (int i = 0; i < self->modes.count; i++) {
        const motion now = self->motions[i];
        const double values[] = {now.q, now.v,
                                 acceleration_of(&self->oscillators[i], now, self->ground.value)};
        self->factors[i] = values[derivative] / pow(self->interval, derivative);
    }
    return add_shapes(self);
}

static double largest_of(const double *values, int count)
{
    double most = 0;
    for (int i = 0; i < count; i++)
        most = fabs(values[i]) > most ? fabs(values[i]) : most;
    return most;
}

/* Returns the largest displacement and records it if it is a new peak. If a cheap bound is well
 * below the peak, returns that bound instead. */
static double measure(spate_modal *self, const motion *motions, double time)
{
    double bound = 0;
    for (int i = 0; i < self->modes.count; i++) {
        self->factors[i] = motions[i].q;
        bound += self->oscillators[i].reach * fabs(motions[i].q);
    }
    if (bound < 0.8 * self->report->peak)
        return bound;
    const double most = largest_of(add_shapes(self), self->modes.rows);
    if (most > self->report->peak) {
        self->report->peak = most;
        self->report->peak_time = time * self->interval;
    }
    return most;
}

/* Bounds how far any row can deviate from the straight line between the ends of a span. Under a
 * ramp, both q'' and the non-linear part of q vibrate freely, so their energy cannot rise. */
static double bound_deviation(const spate_modal *self, const motion *motions, ramp ground,
                              double span)
{
    double total = 0;
    for (int i = 0; i < self->modes.count; i++) {
        const oscillator *mode = &self->oscillators[i];
        const motion now = motions[i];
        const double k = mode->stiffness, frequency = sqrt(k);
        const double a = acceleration_of(mode, now, ground.value);
        const double jerk = -ground.slope - mode->damping * a - k * now.v;
        const double most_jerk = hypot(jerk, frequency * a);
        const double most_a = fmin(most_jerk / frequency, fabs(a) + span * most_jerk);
        const double free_q = now.q + (ground.value - ground.slope * mode->damping / k) / k;
        const double free_v = now.v + ground.slope / k;
        total +=
            mode->reach * fmin(most_a * span * span / 8, 2 * hypot(free_q, free_v / frequency));
    }
    return total;
}

/* Halves a span for as long as it may hide a new peak. `ends` are what measure() gave there. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than HALVINGS. */
static void search(spate_modal *self, const motion *start, ramp ground, int halvings,
                   const double ends[2])
{
    const double span = exp2(-halvings);
    if (halvings == HALVINGS ||
        !(fmax(ends[0], ends[1]) + bound_deviation(self, start, ground, span) >
          self->report->peak * (1 + PEAK_TOLERANCE)))
        return;
    motion *middle = self->motions + (ptrdiff_t)(halvings + 1) * self->modes.count;
    const ramp later = {ground.time + span / 2, ground.value + ground.slope * span / 2,
                        ground.slope};
    step(self, middle, start, ground, halvings + 1);
    const double between = measure(self, middle, later.time);
    search(self, start, ground, halvings + 1, (double[]){ends[0], between});
    search(self, middle, later, halvings + 1, (double[]){between, ends[1]});
}

static void advance_interval(spate_modal *self, double ground, bool seeks_peak)
{
    const double value = ground * self->interval * self->interval;
    ramp *now = &self->ground;
    now->slope = value - now->value;
    if (seeks_peak) {
        motion *end = self->motions + self->modes.count;
        step(self, end, self->motions, *now, 0);
        const double last = measure(self, end, now->time + 1);
        search(self, self->motions, *now, 0,
               (double[]){measure(self, self->motions, now->time), last});
    }
    step(self, self->motions, self->motions, *now, 0);
    *now = (ramp){now->time + 1, value};
}

void spate_modal_advance(spate_modal *self, double ground)
{
    advance_interval(self, ground, true);
}

static void reset_to_rest(spate_modal *self, double ground)
{
    self->ground = (ramp){0, ground * self->interval * self->interval};
    for (int i = 0; i < self->modes.count; i++)
        self->motions[i] = (motion){0};
}

static spate_status take_modes(spate_modal *self, const spate_lanczos *lanczos,
                               const spate_newmark_params *params, spate_error *error)
{
    spate_modes *modes = &self->modes;
    spate_modes_clear(modes);
    SPATE_TRY(spate_lanczos_modes(lanczos, modes, error));
    self->oscillators = g_renew(oscillator, self->oscillators, modes->count);
    self->motions = g_renew(motion, self->motions, (gsize)(HALVINGS + 1) * (gsize)modes->count + 1);
    self->factors = g_renew(double, self->factors, modes->count);
    for (int i = 0; i < modes->count; i++) {
        oscillator *mode = &self->oscillators[i];
        mode->stiffness = modes->squares[i] * self->interval * self->interval;
        mode->damping = (params->rayleigh_mass + params->rayleigh_stiffness * modes->squares[i]) *
                        self->interval;
        mode->reach = largest_of(modes->shapes + (ptrdiff_t)i * modes->rows, modes->rows);
        find_steps(mode);
    }
    return SPATE_OK;
}

/* Runs a trial record that is harsher than any earthquake: a sudden start, and then white noise
 * with only its drift filtered out. Returns whether the displacements match those of the last
 * trial, in `seen`, and stores the new ones there. `squares` has room for two numbers a row. */
static bool passes_trial(spate_modal *self, double smallest_row, double *seen, double *squares)
{
    const int rows = self->modes.rows;
    double *sizes = squares, *changes = squares + rows, drifts[2] = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    memset(squares, 0, 2 * sizeof(double) * (size_t)rows);
    reset_to_rest(self, 1);
    for (int look = 0; look < TRIAL_LOOKS; look++, seen += rows) {
        for (int i = 0; i < TRIAL_STRIDE; i++) {
            double ground = g_rand_double_range(random, -1, 1);
            for (int pass = 0; pass < 2; pass++)
                ground -= drifts[pass] += (ground - drifts[pass]) / 16;
            advance_interval(self, ground, false);
        }
        const double *found = spate_modal_read(self, 0);
        for (int row = 0; row < rows; row++) {
            sizes[row] += found[row] * found[row];
            changes[row] += (found[row] - seen[row]) * (found[row] - seen[row]);
            seen[row] = found[row];
        }
    }
    const double smallest = smallest_row * smallest_row * largest_of(sizes, rows);
    for (int row = 0; row < rows; row++)
        if (!(changes[row] <= TRIAL_TOLERANCE * TRIAL_TOLERANCE * fmax(sizes[row], smallest)))
            return false;
    return true;
}

static spate_status choose_modes(spate_modal *self, const spate_structure *structure,
                                 const double *influence, const spate_newmark_params *params,
                                 spate_error *error)
{
    const gsize rows = (gsize)structure->mass->rows;
    g_autofree double *room = g_try_new0(double, (TRIAL_LOOKS + 2) * rows);
    if (!room || !(self->sum = g_try_new(double, rows)))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for the modes");
    g_autoptr(spate_lanczos) lanczos = NULL;
    SPATE_TRY(spate_lanczos_new(&lanczos, structure, influence, error));
    for (int count = FEWEST_MODES; lanczos->count < SPATE_MOST_MODES; count += count / 2) {
        SPATE_TRY(spate_lanczos_grow(lanczos, spate_min(count, SPATE_MOST_MODES), error));
        SPATE_TRY(take_modes(self, lanczos, params, error));
        const double smallest_row = lanczos->count < SPATE_MOST_MODES ? SMALLEST_ROW : 1;
        if (lanczos->is_complete || passes_trial(self, smallest_row, room + 2 * rows, room))
            return SPATE_OK;
    }
    return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE,
                      "the response needs more than %d modes: give it some damping, or give "
                      "substeps to step through time instead",
                      SPATE_MOST_MODES);
}

spate_status spate_modal_create(spate_modal **modal, const spate_structure *structure,
                                const double *influence, const spate_newmark_params *params,
                                double interval, double ground, spate_error *error)
{
    spate_modal *self = *modal = g_new0(spate_modal, 1);
    self->report = structure->report;
    self->interval = interval;
    SPATE_TRY(choose_modes(self, structure, influence, params, error));
    reset_to_rest(self, ground);
    self->report->modes = self->modes.count;
    return SPATE_OK;
}

void spate_modal_destroy(spate_modal *self)
{
    if (!self)
        return;
    spate_modes_clear(&self->modes);
    g_free(self->oscillators);
    g_free(self->motions);
    g_free(self->factors);
    g_free(self->sum);
    g_free(self);
}
