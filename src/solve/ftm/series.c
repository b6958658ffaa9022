/* The time series of a run. */
#include "solve/ftm/ftm.h"

/* A fraction of an interval, so that rounding adds no tiny interval at the end. */
#define SLACK 1e-6

int64_t spate_ftm_sample_count(const spate_ftm *self)
{
    return 1 + (int64_t)fmax(ceil(self->params.end_time / self->params.interval - SLACK), 1);
}

double spate_ftm_sample_time(const spate_ftm *self, int64_t index)
{
    return index + 1 < spate_ftm_sample_count(self) ? (double)index * self->params.interval
                                                    : self->params.end_time;
}

static spate_ftm_sample measure_front(spate_ftm *self)
{
    const size_t bubbles = self->params.bubble_count;
    SPATE_RUN(self, front_moments, &self->flow, &self->front, self->spare_front.markers,
              self->parts, self->moments);
    spate_solver_copy(&self->solver, self->moments_on_host, self->moments,
                      sizeof(spate_bubble_moments) * bubbles);
    spate_bubble_moments all = {0};
    double circles = 0;
    for (size_t i = 0; i < bubbles && !self->solver.failure.status; i++) {
        spate_bubble_moments_add(&all, &self->moments_on_host[i]);
        circles += 2 * sqrt(M_PI * fmax(self->moments_on_host[i].area, 0));
    }
    return (spate_ftm_sample){
        .time = self->report.time,
        .area = all.area,
        .circularity = circles / all.perimeter,
        .centroid_x = all.x / all.area,
        .centroid_y = all.y / all.area,
        .rise_velocity = all.rise / all.area,
        .deformation = (all.xx - all.yy) / (all.xx + all.yy),
    };
}

static void measure_flow(spate_ftm *self, spate_ftm_sample *sample)
{
    spate_flow_statistics found = {0};
    SPATE_RUN(self, flow_statistics, &self->flow, (spate_flow_statistics *)self->scalars);
    spate_solver_copy(&self->solver, &found, self->scalars, sizeof(found));
    sample->max_speed = sqrt(found.top_speed_squared);
    sample->pressure_jump =
        found.pressures[1] / found.cells[1] - found.pressures[0] / found.cells[0];
}

spate_status spate_ftm_observe(spate_ftm *self, spate_error *error)
{
    spate_ftm_report *report = &self->report;
    spate_ftm_sample now = measure_front(self);
    if (!isfinite(now.circularity + now.centroid_x + now.centroid_y + now.rise_velocity))
        return SPATE_FAIL(error, SPATE_ERROR_CONVERGENCE, "the fronts have no area left");
    if (report->time == spate_ftm_sample_time(self, report->samples)) {
        measure_flow(self, &now);
        self->samples[report->samples++] = now;
    }
    report->markers = self->front.count;
    report->min_circularity =
        report->steps ? fmin(report->min_circularity, now.circularity) : now.circularity;
    report->max_rise_velocity = fmax(report->max_rise_velocity, now.rise_velocity);
    report->area_drift = now.area / self->samples[0].area - 1;
    return SPATE_OK;
}

const spate_ftm_report *spate_ftm_describe(const spate_ftm *ftm)
{
    return &ftm->report;
}

const spate_ftm_sample *spate_ftm_sample_at(const spate_ftm *ftm, int64_t index)
{
    return index >= 0 && index < ftm->report.samples ? &ftm->samples[index] : NULL;
}
