/* What a run's checkpoint holds. */
#include <glib.h>

#include "solve/checkpoint.h"
#include "solve/ftm/ftm.h"

/* In cells. */
#define MOST_LINK 16
#define MOST_CELLS_AWAY 1e9

/* Samples may gain fields, but this version's stay as they are. */
_Static_assert(sizeof(spate_ftm_sample) == 9 * sizeof(double), "the samples' record would change");

static spate_status case_records(const spate_ftm *self, spate_checkpoint *file, spate_error *error)
{
    const spate_ftm_params *params = &self->params;
    SPATE_TRY(spate_checkpoint_setting(file, "grid", (double[]){params->columns, params->rows}, 2,
                                       error));
    SPATE_TRY(spate_checkpoint_settings(file, &spate_ftm_schema, params, "end-time", error));
    g_autofree double(*numbers)[5] = g_malloc_n(params->bubble_count, sizeof(*numbers));
    for (size_t i = 0; i < params->bubble_count; i++) {
        const spate_ftm_bubble *bubble = &params->bubbles[i];
        const double row[] = {bubble->x, bubble->y, bubble->radius, bubble->mode,
                              bubble->amplitude};
        memcpy(numbers[i], row, sizeof(row));
    }
    return spate_checkpoint_setting(file, "bubble", *numbers, 5 * params->bubble_count, error);
}

/* A run that ended between two samples cannot be continued: its steps would differ from those of a
 * longer run. */
static spate_status check_time(const spate_ftm *self, double time, int64_t samples,
                               spate_error *error)
{
    const double slack = 1e-6 * self->params.interval;
    SPATE_REQUIRE(time <= self->params.end_time, error, "it is at time %g, which is past end-time",
                  time);
    if (samples < 1 || samples > spate_ftm_sample_count(self))
        return SPATE_FAIL_DAMAGED(error);
    const bool is_over = samples == spate_ftm_sample_count(self);
    SPATE_REQUIRE(
        is_over ? time >= self->params.end_time - slack
                : time >= spate_ftm_sample_time(self, samples - 1) - slack &&
                      time < spate_ftm_sample_time(self, samples),
        error, "it is from a run that ended at %g, which is not a whole number of intervals", time);
    return SPATE_OK;
}

static spate_status progress_records(spate_ftm *self, spate_checkpoint *file, spate_error *error)
{
    spate_ftm_report *report = &self->report;
    double time = report->time;
    int64_t samples = report->samples;
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "time", time, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "samples", samples, error));
    SPATE_TRY(check_time(self, time, samples, error));
    self->has_failed = spate_checkpoint_resumes(file);
    report->time = samples == spate_ftm_sample_count(self) ? self->params.end_time : time;
    report->samples = samples;
    SPATE_TRY(spate_checkpoint_host(file, "series", self->samples,
                                    sizeof(spate_ftm_sample) * (size_t)samples, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "steps", report->steps, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "iterations", report->iterations, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "min-circularity", report->min_circularity, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "max-rise-velocity", report->max_rise_velocity, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "area-drift", report->area_drift, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "last-step", self->last_step, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "pace", self->crossing_rate, error));
    SPATE_TRY(SPATE_CHECKPOINT_VALUE(file, "stiffness", self->stiffness, error));
    return self->crossing_rate >= 0 && self->stiffness > 0 ? SPATE_OK : SPATE_FAIL_DAMAGED(error);
}

static bool is_within(const spate_mesh_axis *axis, double place)
{
    return spate_is_periodic(axis) ? fabs(place) < MOST_CELLS_AWAY * axis->spacing
                                   : place >= 0 && place <= axis->cells * axis->spacing;
}

/* Markers index the grid, so they must be within it and close to one another. */
static bool markers_are_valid(const spate_ftm *self, const spate_point *markers, const int *starts)
{
    const double most_link = MOST_LINK * spate_ftm_cell(self);
    for (int bubble = 0; bubble < self->front.bubbles; bubble++) {
        spate_point before = markers[starts[bubble + 1] - 1];
        for (int i = starts[bubble]; i < starts[bubble + 1]; before = markers[i++])
            if (!(hypot(markers[i].x - before.x, markers[i].y - before.y) < most_link) ||
                !is_within(&self->flow.mesh.x, markers[i].x) ||
                !is_within(&self->flow.mesh.y, markers[i].y))
                return false;
    }
    return true;
}

static spate_status marker_records(spate_ftm *self, spate_checkpoint *file, const int *starts,
                                   spate_error *error)
{
    const size_t size = sizeof(spate_point) * (size_t)self->front.count;
    g_autofree spate_point *markers = g_try_malloc0(size);
    if (!markers)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for the markers");
    spate_solver_copy(&self->solver, markers, self->front.markers, size);
    SPATE_TRY(spate_checkpoint_host(file, "markers", markers, size, error));
    if (spate_checkpoint_resumes(file) && !markers_are_valid(self, markers, starts))
        return SPATE_FAIL_DAMAGED(error);
    spate_solver_copy(&self->solver, self->front.markers, markers, size);
    return SPATE_OK;
}

static spate_status front_records(spate_ftm *self, spate_checkpoint *file, spate_error *error)
{
    spate_front *front = &self->front;
    const size_t size = sizeof(int) * (size_t)(front->bubbles + 1);
    g_autofree int *starts = g_malloc0(size);
    spate_solver_copy(&self->solver, starts, front->starts, size);
    SPATE_TRY(spate_checkpoint_host(file, "starts", starts, size, error));
    for (int i = 0; i < front->bubbles; i++)
        if (starts[0] != 0 || starts[i + 1] < (int64_t)starts[i] + SPATE_FEWEST_MARKERS / 2)
            return SPATE_FAIL_DAMAGED(error);
    spate_solver_copy(&self->solver, front->starts, starts, size);
    SPATE_TRY(spate_ftm_reserve_markers(self, starts[front->bubbles], error));
    self->report.markers = front->count = starts[front->bubbles];
    return marker_records(self, file, starts, error);
}

/* Checks the velocities against the stored crossing rate. The next step's length comes from that
 * rate, and must keep the markers within the grid's margin. */
static bool speed_is_plausible(spate_ftm *self)
{
    const spate_mesh *mesh = &self->flow.mesh;
    const ptrdiff_t count = (ptrdiff_t)mesh->pitch * mesh->y.cells;
    const spate_faces velocity = self->flow.velocity;
    double sums[2] = {0};
    SPATE_RUN_VECTOR(&self->solver, dot, count, velocity.x, velocity.x, &self->scalars[0]);
    SPATE_RUN_VECTOR(&self->solver, dot, count, velocity.y, velocity.y, &self->scalars[1]);
    spate_solver_copy(&self->solver, sums, self->scalars, sizeof(sums));
    const double most = self->crossing_rate * fmax(mesh->x.spacing, mesh->y.spacing);
    return sums[0] + sums[1] <= 2 * (double)count * most * most;
}

static spate_status records(void *object, spate_checkpoint *file, spate_error *error)
{
    spate_ftm *self = object;
    const spate_flow *flow = &self->flow;
    SPATE_TRY(case_records(self, file, error));
    SPATE_TRY(progress_records(self, file, error));
    SPATE_TRY(front_records(self, file, error));
    const struct {
        const char *name;
        double *values;
    } fields[] = {
        {"velocity-x", flow->velocity.x},   {"velocity-y", flow->velocity.y},
        {"advection-x", flow->advection.x}, {"advection-y", flow->advection.y},
        {"pressure", flow->pressure},       {"correction", flow->correction},
        {"fraction", flow->fraction},
    };
    for (size_t i = 0; i < SPATE_COUNT(fields); i++)
        SPATE_TRY(spate_checkpoint_rows(
            file, fields[i].name, fields[i].values, sizeof(double) * (size_t)flow->mesh.x.cells,
            sizeof(double) * (size_t)flow->mesh.pitch, flow->mesh.y.cells, error));
    SPATE_RUN(self, fill_margins, flow);
    if (!speed_is_plausible(self))
        return SPATE_FAIL_DAMAGED(error);
    self->has_failed = false;
    return SPATE_OK;
}

spate_status spate_ftm_save(spate_ftm *ftm, const char *path, spate_error *error)
{
    SPATE_REQUIRE_USABLE(ftm, error);
    return spate_checkpoint_save(ftm, "ftm", records, path, error);
}

spate_status spate_ftm_resume(spate_ftm *ftm, const char *path, spate_error *error)
{
    SPATE_REQUIRE(ftm, error, "ftm is NULL");
    return spate_checkpoint_resume(ftm, "ftm", records, path, error);
}
