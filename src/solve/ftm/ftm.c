/* A run's memory and its first state. */
#include "solve/ftm/ftm.h"

#include <stdlib.h>

enum {
    USUAL_INTERVALS = 300,
};

static void *new_field(spate_ftm *self)
{
    const spate_mesh *mesh = &self->flow.mesh;
    double *field =
        spate_solver_alloc(&self->solver, sizeof(double) * (size_t)mesh->pitch *
                                              (size_t)(mesh->y.cells + 2 * SPATE_MESH_MARGIN + 1));
    /* The left margin is the end of the row below, so that rows start aligned. */
    return field ? field + (ptrdiff_t)mesh->pitch * (SPATE_MESH_MARGIN + 1) : NULL;
}

static void make_flow(spate_ftm *self)
{
    const spate_ftm_params *params = &self->params;
    const spate_wall *walls = params->walls;
    spate_flow *flow = &self->flow;
    flow->mesh = (spate_mesh){
        {params->columns,
         params->width / params->columns,
         {walls[SPATE_SIDE_LEFT], walls[SPATE_SIDE_RIGHT]}},
        {params->rows,
         params->height / params->rows,
         {walls[SPATE_SIDE_BOTTOM], walls[SPATE_SIDE_TOP]}},
        (int)spate_align((size_t)params->columns + 2 * (size_t)SPATE_MESH_MARGIN, 4),
    };
    flow->fluids =
        (spate_fluids){params->outer_density,   params->inner_density,   params->outer_viscosity,
                       params->inner_viscosity, params->surface_tension, params->gravity,
                       params->outer_density};
    spate_faces *const vectors[] = {&flow->velocity,     &flow->advection,  &flow->inverse_density,
                                    &flow->acceleration, &self->changes[0], &self->changes[1]};
    for (size_t i = 0; i < SPATE_COUNT(vectors); i++)
        *vectors[i] = (spate_faces){new_field(self), new_field(self)};
    double **const scalars[] = {&flow->pressure,       &flow->correction,
                                &flow->fraction,       &flow->cell_inverse_density,
                                &flow->cell_viscosity, &flow->corner_viscosity,
                                &flow->divergence};
    for (size_t i = 0; i < SPATE_COUNT(scalars); i++)
        *scalars[i] = new_field(self);
    flow->tension_x = new_field(self);
    flow->tension_y = new_field(self);
    flow->coverage = new_field(self);
}

spate_status spate_ftm_reserve_markers(spate_ftm *self, int64_t count, spate_error *error)
{
    spate_solver *solver = &self->solver;
    if (2 * count <= self->marker_capacity)
        return SPATE_OK;
    if (count > SPATE_FTM_MAX_MARKERS)
        return SPATE_FAIL(error, SPATE_ERROR_LIMIT, "the fronts are past the limit of %d markers",
                          SPATE_FTM_MAX_MARKERS);
    const size_t room = 4 * (size_t)count;
    spate_point *markers = spate_solver_alloc(solver, sizeof(spate_point) * room);
    self->spare_front.markers = spate_solver_alloc(solver, sizeof(spate_point) * room);
    self->places = spate_solver_alloc(solver, sizeof(int64_t) * room / 2);
    if (self->front.count)
        spate_solver_copy(solver, markers, self->front.markers,
                          sizeof(spate_point) * (size_t)self->front.count);
    self->front.markers = markers;
    self->marker_capacity = (int)room;
    return spate_solver_check(solver, error);
}

static spate_status make_front(spate_ftm *self, spate_error *error)
{
    spate_solver *solver = &self->solver;
    const spate_ftm_bubble *bubbles = self->params.bubbles;
    const size_t count = self->params.bubble_count;
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += spate_bubble_outline(&bubbles[i], spate_ftm_cell(self), NULL);
    SPATE_TRY(spate_ftm_reserve_markers(self, total, error));

    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): there is always a bubble. */
    spate_point *markers = malloc(sizeof(*markers) * (size_t)total);
    int *starts = calloc(count + 1, sizeof(*starts));
    if (markers && starts) {
        for (size_t i = 0; i < count; i++)
            starts[i + 1] = starts[i] + spate_bubble_outline(&bubbles[i], spate_ftm_cell(self),
                                                             markers + starts[i]);
        spate_solver_copy(solver, self->front.markers, markers, sizeof(*markers) * (size_t)total);
        self->front.starts = spate_solver_upload(solver, starts, sizeof(*starts) * (count + 1));
    } else {
        spate_error_set(&solver->failure, SPATE_ERROR_MEMORY, "out of memory for the markers");
    }
    free(markers);
    free(starts);
    self->front.count = (int)total;
    self->front.bubbles = self->spare_front.bubbles = (int)count;
    self->spare_front.starts = spate_solver_alloc(solver, sizeof(int) * (count + 1));
    self->moments = spate_solver_alloc(solver, sizeof(spate_bubble_moments) * count);
    self->parts =
        spate_solver_alloc(solver, sizeof(spate_bubble_moments) * count * SPATE_MOMENT_PARTS);
    return SPATE_OK;
}

static spate_status make_poisson(spate_ftm *self, spate_error *error)
{
    const spate_mesh *mesh = &self->flow.mesh;
    spate_poisson_params problem = spate_poisson_defaults();
    problem.method = self->params.solver == SPATE_FTM_SOLVER_SOR ? SPATE_POISSON_SOR
                                                                 : SPATE_POISSON_MULTIGRID_CG;
    problem.dx = mesh->x.spacing;
    problem.dy = mesh->y.spacing;
    for (int side = 0; side < 4; side++)
        problem.sides[side] = self->params.walls[side] == SPATE_WALL_PERIODIC
                                  ? SPATE_BOUNDARY_PERIODIC
                                  : SPATE_BOUNDARY_NEUMANN;
    return spate_poisson_create(&self->poisson, self->solver.context, SPATE_TYPE_FLOAT64,
                                mesh->x.cells, mesh->y.cells, &problem, error);
}

static spate_status take_case(spate_ftm *self, const spate_ftm_params *given, spate_error *error)
{
    spate_ftm_params params;
    SPATE_TRY(spate_ftm_import(&params, given, error));
    if (params.interval == SPATE_AUTO)
        params.interval = params.end_time / USUAL_INTERVALS;
    if (params.solver == SPATE_FTM_SOLVER_AUTO)
        params.solver = SPATE_FTM_SOLVER_MULTIGRID;
    spate_ftm_bubble *bubbles = malloc(sizeof(*bubbles) * params.bubble_count);
    self->params = params;
    self->params.bubbles = bubbles;
    self->moments_on_host = malloc(sizeof(spate_bubble_moments) * params.bubble_count);
    self->samples = calloc((size_t)spate_ftm_sample_count(self), sizeof(spate_ftm_sample));
    if (!bubbles || !self->moments_on_host || !self->samples)
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a run");
    memcpy(bubbles, params.bubbles, sizeof(*bubbles) * params.bubble_count);
    return SPATE_OK;
}

static spate_status set_up(spate_ftm *self, const spate_ftm_params *params, spate_error *error)
{
    SPATE_TRY(SPATE_FIND_KERNELS(&self->solver, ftm, &self->kernels, error));
    SPATE_TRY(take_case(self, params, error));
    SPATE_TRY(spate_solver_begin(&self->solver, NULL, 0, error));
    make_flow(self);
    self->scalars = spate_solver_alloc(&self->solver, sizeof(spate_flow_statistics));
    SPATE_TRY(spate_solver_end(&self->solver, make_front(self, error), error));
    SPATE_TRY(make_poisson(self, error));
    return spate_ftm_start(self, error);
}

spate_status spate_ftm_create(spate_ftm **ftm, spate_context *context,
                              const spate_ftm_params *params, spate_error *error)
{
    SPATE_CREATE(ftm, context, SPATE_TYPE_FLOAT64, error, set_up(*ftm, params, error));
}

void spate_ftm_destroy(spate_ftm *ftm)
{
    if (ftm) {
        spate_poisson_destroy(ftm->poisson);
        spate_buffer_release(ftm->solver.context, &ftm->line);
        free((void *)ftm->params.bubbles);
        free(ftm->moments_on_host);
        free(ftm->samples);
    }
    spate_solver_free(ftm);
}
