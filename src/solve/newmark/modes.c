/* The inner product is K's, since M may be singular. Each load is made orthogonal before it is
 * solved for, so K never multiplies a vector, which would lose the digits of a soft mode. */
#include "solve/newmark/modes.h"

#include <float.h>

/* Relative to the lowest mode's 1 / frequency^2. */
#define NEGLIGIBLE_COUPLING 1e-10
#define NEGLIGIBLE_MODE 1e-13
#define PERIOD_TOLERANCE 1e-9

#define FAIL_NO_MEMORY(error) SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for the modes")

static void add_multiple(int n, double *to, double factor, const double *from)
{
    for (int i = 0; i < n; i++)
        to[i] += factor * from[i];
}

static void divide(int n, double *vector, double divisor)
{
    for (int i = 0; i < n; i++)
        vector[i] /= divisor;
}

static spate_status set_next_load(spate_lanczos *self, const double *motion, spate_error *error)
{
    const spate_csr *mass = self->structure->mass;
    if (!(self->next_load = g_try_new0(double, mass->rows)))
        return FAIL_NO_MEMORY(error);
    for (int row = 0; row < mass->rows; row++)
        for (int i = mass->offsets[row]; i < mass->offsets[row + 1]; i++)
            self->next_load[row] += mass->values[i] * motion[mass->indices[i]];
    return SPATE_OK;
}

spate_status spate_lanczos_new(spate_lanczos **lanczos, const spate_structure *structure,
                               const double *motion, spate_error *error)
{
    *lanczos = g_new0(spate_lanczos, 1);
    (*lanczos)->structure = structure;
    return set_next_load(*lanczos, motion, error);
}

void spate_lanczos_free(spate_lanczos *self)
{
    for (int i = 0; i < self->count; i++) {
        g_free(self->vectors[i]);
        g_free(self->loads[i]);
    }
    g_free(self->next_load);
    g_free(self);
}

static spate_status solve(const spate_structure *structure, const double *load, double *motion,
                          spate_error *error)
{
    spate_convergence_params params = spate_convergence_defaults();
    params.cancel = structure->cancel;
    spate_convergence reached = {0};
    if (structure->factor)
        spate_skyline_solve(structure->factor, load, motion);
    SPATE_TRY(spate_cg_solve(structure->stiffness, load, motion, SPATE_MEMORY_HOST, &params,
                             &reached, error));
    structure->report->iterations += reached.iterations;
    structure->report->residual = fmax(structure->report->residual, reached.residual);
    return SPATE_OK;
}

static spate_status add_vector(spate_lanczos *self, spate_error *error)
{
    const int n = self->structure->mass->rows, k = self->count;
    double *load = self->next_load;
    /* The second pass takes out the rounding of the first. */
    for (int pass = 0; pass < 2; pass++)
        for (int j = k - 1; j >= 0; j--)
            add_multiple(n, load, -spate_dot(self->vectors[j], load, 0, n), self->loads[j]);

    g_autofree double *vector = g_try_new0(double, n);
    if (!vector)
        return FAIL_NO_MEMORY(error);
    SPATE_TRY(solve(self->structure, load, vector, error));
    const double norm = sqrt(spate_dot(vector, load, 0, n));
    SPATE_REQUIRE(!isinf(norm), error, "the masses are too large for the stiffness");
    self->is_complete = !(norm > (k ? NEGLIGIBLE_COUPLING * self->diagonal[0] : 0));
    if (self->is_complete)
        return SPATE_OK;

    divide(n, vector, norm);
    divide(n, load, norm);
    self->vectors[k] = g_steal_pointer(&vector);
    self->loads[k] = g_steal_pointer(&self->next_load);
    self->norms[k] = norm;
    self->is_complete = ++self->count == n;
    SPATE_TRY(set_next_load(self, self->vectors[k], error));
    self->diagonal[k] = spate_dot(self->vectors[k], self->next_load, 0, n);
    return SPATE_OK;
}

spate_status spate_lanczos_grow(spate_lanczos *self, int count, spate_error *error)
{
    while (self->count < count && !self->is_complete)
        SPATE_TRY(add_vector(self, error));
    return SPATE_OK;
}

/* One implicit QR step with Wilkinson's shift, on rows `first` to `last` of a tridiagonal matrix
 * whose beside[i] joins rows i - 1 and i. The rotations also turn the rows of `turned`. */
static void qr_step(double *diagonal, double *beside, int first, int last, double *turned, int n)
{
    const double half_gap = (diagonal[last - 1] - diagonal[last]) / 2;
    const double shift =
        diagonal[last] -
        beside[last] *
            (beside[last] / (half_gap + copysign(hypot(half_gap, beside[last]), half_gap)));
    double lead = diagonal[first] - shift, bulge = beside[first + 1];
    for (int i = first; i < last; i++) {
        const double length = hypot(lead, bulge);
        const double c = length > 0 ? lead / length : 1, s = length > 0 ? bulge / length : 0;
        const double upper = diagonal[i], lower = diagonal[i + 1], between = beside[i + 1];
        if (i > first)
            beside[i] = length;
        diagonal[i] = c * c * upper + 2 * c * s * between + s * s * lower;
        diagonal[i + 1] = s * s * upper - 2 * c * s * between + c * c * lower;
        lead = beside[i + 1] = c * s * (lower - upper) + (c * c - s * s) * between;
        if (i + 1 < last) {
            bulge = s * beside[i + 2];
            beside[i + 2] *= c;
        }
        double *above = turned + (ptrdiff_t)i * n, *below = above + n;
        for (int j = 0; j < n; j++) {
            const double kept = above[j];
            above[j] = c * kept + s * below[j];
            below[j] = c * below[j] - s * kept;
        }
    }
}

/* Gives the eigenvalues of M in the basis, and returns its eigenvectors as rows. */
static double *diagonalize(const spate_lanczos *self, double *values)
{
    const int n = self->count;
    double beside[SPATE_MOST_MODES], *vectors = g_new0(double, (gsize)n *(gsize)n);
    for (int i = 0; i < n; i++) {
        values[i] = self->diagonal[i];
        beside[i] = self->norms[i];
        vectors[(ptrdiff_t)i * n + i] = 1;
    }
    for (int last = n - 1; last > 0;) {
        int first = last;
        while (first > 0 &&
               fabs(beside[first]) > DBL_EPSILON * (fabs(values[first]) + fabs(values[first - 1])))
            first--;
        if (first == last)
            last--;
        else
            qr_step(values, beside, first, last, vectors, n);
    }
    return vectors;
}

static spate_status find_largest(const double *values, int count, double *largest,
                                 spate_error *error)
{
    double least = 0;
    *largest = 0;
    for (int i = 0; i < count; i++) {
        *largest = fmax(*largest, values[i]);
        least = fmin(least, values[i]);
    }
    SPATE_REQUIRE(least >= -1e-6 * *largest, error, "the mass matrix is indefinite");
    return SPATE_OK;
}

spate_status spate_lanczos_modes(const spate_lanczos *self, spate_modes *modes, spate_error *error)
{
    const int rows = self->structure->mass->rows, n = self->count;
    double values[SPATE_MOST_MODES], largest;
    g_autofree double *mixes = diagonalize(self, values);
    SPATE_TRY(find_largest(values, n, &largest, error));
    *modes =
        (spate_modes){rows, 0, g_new(double, n), g_try_new0(double, (gsize)n *(gsize)rows + 1)};
    if (!modes->shapes)
        return FAIL_NO_MEMORY(error);
    for (int i = 0; i < n; i++) {
        if (values[i] <= NEGLIGIBLE_MODE * largest)
            continue;
        const double *mix = mixes + (ptrdiff_t)i * n;
        const double participation = self->norms[0] * mix[0] / values[i];
        for (int j = 0; j < n; j++)
            add_multiple(rows, modes->shapes + (ptrdiff_t)modes->count * rows,
                         participation * mix[j], self->vectors[j]);
        modes->squares[modes->count++] = 1 / values[i];
    }
    return SPATE_OK;
}

void spate_modes_clear(spate_modes *self)
{
    g_free(self->squares);
    g_free(self->shapes);
    *self = (spate_modes){0};
}

spate_status spate_find_longest_period(const spate_structure *structure, double *period,
                                       spate_error *error)
{
    g_autofree double *start = g_try_new(double, structure->mass->rows);
    if (!start)
        return FAIL_NO_MEMORY(error);
    /* A start vector that no mode is likely to be orthogonal to. */
    for (int i = 0; i < structure->mass->rows; i++)
        start[i] = 0.5 + fmod(i * 0.6180339887, 1);
    g_autoptr(spate_lanczos) lanczos = NULL;
    SPATE_TRY(spate_lanczos_new(&lanczos, structure, start, error));
    double largest = 0;
    for (int count = 4; count <= SPATE_MOST_MODES && !lanczos->is_complete;
         count += spate_max(count / 4, 2)) {
        SPATE_TRY(spate_lanczos_grow(lanczos, count, error));
        const double before = largest;
        double values[SPATE_MOST_MODES];
        g_free(diagonalize(lanczos, values));
        SPATE_TRY(find_largest(values, lanczos->count, &largest, error));
        if (largest - before < PERIOD_TOLERANCE * count * count * largest)
            break;
    }
    SPATE_REQUIRE(largest > 0, error, "the mass matrix is zero");
    *period = 2 * M_PI * sqrt(largest);
    return SPATE_OK;
}
