/* Workers read each window and compute it while it is still in their cache. This thread passes the
 * windows in order to the wanted results, and GDAL's own threads compress them. */
#include "cli/commands/ndvi/ndvi.h"
#include "geo/scene/gpu_bands.h"
#include "io/ordered_workers.h"

typedef struct slot {
    spate_context *context;
    spate_gpu_bands *gpu;
    bool was_decoded_on_gpu;
    void *samples, *values;
    spate_statistics statistics;
    spate_outliers *outliers; /* of all its windows */
} slot;

typedef struct run {
    task *job;
    const ndvi_request *request;
    spate_scene *scene;
    const spate_scene_info *info;
    slot *slots;
    int slot_count;

    const char *paths[RESULT_COUNT]; /* the partial files of the results that are wanted */
    spate_geotiff *raster;
    spate_overview overview;
    spate_zones *zones;
    GPtrArray *table;
    spate_statistics statistics;
    spate_outliers *outliers;
} run;

static spate_status open_slot(slot *self, const run *work, spate_error *error)
{
    spate_context_params settings = work->job->settings;
    settings.threads = 1;
    self->outliers = spate_outliers_new();
    const spate_window window = work->info->first_window;
    SPATE_TRY(spate_context_create(&self->context, &settings, error));
    self->gpu = spate_private_gpu_bands_new(work->scene, self->context);
    if (!(self->samples = g_try_malloc(work->info->window_size)))
        return SPATE_FAIL(error, SPATE_ERROR_MEMORY, "out of memory for a window");
    return spate_alloc(self->context, SPATE_MEMORY_HOST,
                       sizeof(float) * (size_t)window.width * (size_t)window.height, &self->values,
                       error);
}

static spate_array values_of(const slot *self, spate_window window)
{
    return spate_array_tight(SPATE_TYPE_FLOAT32, window.width, window.height, self->values);
}

static spate_status compute(void *data, int number, int slot_number, spate_error *error)
{
    const run *work = data;
    slot *self = &work->slots[slot_number];
    if (!self->context)
        SPATE_TRY(open_slot(self, work, error));
    spate_bands bands;
    SPATE_TRY(
        spate_private_scene_read(work->scene, self->gpu, number, self->samples, &bands, error));
    self->was_decoded_on_gpu = false;
    for (int role = 0; role < SPATE_MAX_ROLES; role++)
        self->was_decoded_on_gpu |= bands.bands[role].samples.memory == SPATE_MEMORY_DEVICE;
    const spate_array values = values_of(self, spate_scene_window(work->scene, number));
    const spate_ndvi_params *params = &work->request->ndvi;
    SPATE_TRY(params->expr ? spate_ndvi_expr(self->context, &bands, &values, params->expr,
                                             &self->statistics, error)
                           : spate_ndvi(self->context, &bands, &values, params->index,
                                        &self->statistics, error));
    spate_outliers_add(self->outliers, values.data, (size_t)values.width * (size_t)values.height,
                       &self->statistics);
    return SPATE_OK;
}

static spate_status deliver(run *self, const slot *made, spate_window window, spate_error *error)
{
    self->job->backend = spate_context_backend(made->context);
    spate_statistics_merge(&self->statistics, &made->statistics);
    if (made->was_decoded_on_gpu)
        json_object_set_boolean_member(self->job->figures, "decoded_on_gpu", TRUE);
    const spate_array values = values_of(made, window);
    if (self->paths[RESULT_PREVIEW])
        preview_add(&self->overview, &values, window);
    if (self->zones)
        SPATE_TRY(spate_zones_add(self->zones, window, values.data, error));
    return self->raster ? spate_geotiff_write(self->raster, window, values.data, error) : SPATE_OK;
}

static spate_status stream(run *self, spate_error *error)
{
    const spate_scene_info *info = self->info;
    const int threads = self->job->settings.threads;
    const size_t slot_size = info->window_size + sizeof(float) * (size_t)info->first_window.width *
                                                     (size_t)info->first_window.height;
    self->slot_count = spate_ordered_workers_slots(threads, info->window_count, slot_size);
    /* A GPU's slots are slow to set up, and each has decoders of its own. */
    if (self->job->settings.backend != SPATE_BACKEND_CPU)
        self->slot_count = MIN(self->slot_count, threads + 2);
    self->slots = g_new0(slot, self->slot_count);
    spate_statistics_init(&self->statistics, -SPATE_INDEX_SPAN, SPATE_INDEX_SPAN);

    g_autoptr(spate_ordered_workers) workers =
        spate_ordered_workers_start(info->window_count, self->slot_count, threads, compute, self);
    for (int number = 0, next = 0; number < info->window_count; number++) {
        SPATE_REQUIRE(!interrupted(), error, "interrupted");
        SPATE_TRY(spate_ordered_workers_next(workers, &next, error));
        SPATE_TRY(
            deliver(self, &self->slots[next], spate_scene_window(self->scene, number), error));
        report_progress(self->job->reporter, (double)number / info->window_count);
    }
    return SPATE_OK;
}

static spate_status choose_paths(run *self, spate_error *error)
{
    JsonArray *kept = json_array_new();
    json_object_set_array_member(self->job->figures, "kept", kept);
    for (int i = 0; i < ITEM_OUTPUTS; i++) {
        const char *path = self->job->item->outputs[i];
        if (self->job->partial_paths[i])
            self->paths[result_of(path)] = self->job->partial_paths[i];
        else if (path)
            json_array_add_string_element(kept, path);
    }
    g_autoptr(GError) clash = NULL;
    gboolean is_safe = task_add_input(self->job, self->request->in, &clash);
    for (const char *const *file = self->info->files; *file && is_safe; file++)
        is_safe = task_add_input(self->job, *file, &clash);
    return is_safe ? SPATE_OK : SPATE_FAIL(error, SPATE_ERROR_WRITE, "%s", clash->message);
}

static void on_zone(void *data, int number, const char *name, const spate_statistics *statistics)
{
    const run *self = data;
    table_add_row(self->table, number, name, statistics, spate_zones_outliers(self->zones));
}

static spate_status begin_results(run *self, spate_error *error)
{
    const ndvi_request *request = self->request;
    const spate_scene_info *info = self->info;
    SPATE_TRY(choose_paths(self, error));
    if (self->paths[RESULT_TABLE]) {
        self->table = table_new();
        SPATE_TRY(spate_zones_open(&self->zones, request->extras.zones, request->extras.zone_name,
                                   info->header, on_zone, self, error));
    }
    if (self->paths[RESULT_PREVIEW])
        SPATE_TRY(preview_begin(&self->overview, info, request->colormap.max_size, error));

    const spate_geotiff_layout layout = {info->width, info->height, SPATE_TYPE_FLOAT32, 1,
                                         info->header};
    return self->paths[RESULT_RASTER]
               ? spate_geotiff_create(&self->raster, self->paths[RESULT_RASTER], &layout,
                                      &request->geotiff, self->job->settings.threads, error)
               : SPATE_OK;
}

static spate_status finish_results(run *self, spate_error *error)
{
    if (self->paths[RESULT_PREVIEW])
        SPATE_TRY(preview_write(&self->overview, &self->statistics, self->outliers, self->request,
                                self->paths[RESULT_PREVIEW], error));
    if (self->table) {
        SPATE_TRY(
            table_write(self->table, self->request->index.name, self->paths[RESULT_TABLE], error));
        if (!table_has_pixels(self->table))
            task_warn(self->job, "no polygon of --zones holds a pixel of this scene");
    }
    if (self->raster && self->request->geotiff.int16)
        report_unfit(self->job, spate_geotiff_unfit(self->raster));
    if (self->raster)
        SPATE_TRY(
            spate_geotiff_finish(self->raster, &self->statistics, stop_is_asked, NULL, error));
    return SPATE_OK;
}

static spate_status process(run *self, spate_error *error)
{
    const ndvi_request *request = self->request;
    SPATE_TRY(spate_catalog_open_scene(request->catalog, self->job->item->number, &self->scene,
                                       &request->ndvi, error));
    self->info = spate_scene_describe(self->scene);
    if (backend_is_unchosen(self->job->options) &&
        !gpu_decodes_quicker(spate_private_scene_gpu_samples(self->scene),
                             self->job->settings.threads))
        self->job->settings.backend = SPATE_BACKEND_CPU;
    report_choices(self->job, self->info, request->index.name);
    SPATE_TRY(begin_results(self, error));
    SPATE_TRY(stream(self, error));
    for (const slot *each = self->slots; each < self->slots + self->slot_count; each++)
        if (each->outliers)
            spate_outliers_merge(self->outliers, each->outliers);
    SPATE_TRY(finish_results(self, error));
    report_statistics(self->job, &self->statistics, self->outliers);
    for (int i = 1; i < ITEM_OUTPUTS; i++) {
        const char *path = self->job->item->outputs[i];
        if (path)
            json_set_text(self->job->figures, result_of(path) == RESULT_TABLE ? "zones" : "preview",
                          path);
    }
    return SPATE_OK;
}

static void free_run(run *self)
{
    for (slot *each = self->slots; each && each < self->slots + self->slot_count; each++) {
        spate_private_gpu_bands_free(each->gpu);
        g_free(each->samples);
        spate_free(each->context, SPATE_MEMORY_HOST, each->values);
        spate_context_destroy(each->context);
        spate_outliers_free(each->outliers);
    }
    g_free(self->slots);
    spate_geotiff_destroy(self->raster);
    g_free(self->overview.means.data);
    spate_zones_close(self->zones);
    g_clear_pointer(&self->table, g_ptr_array_unref);
    spate_outliers_free(self->outliers);
    spate_scene_close(self->scene);
    g_free(self);
}

gboolean ndvi_scene(task *job, gpointer request, GError **error)
{
    run *self = g_new0(run, 1);
    self->job = job;
    self->request = request;
    self->outliers = spate_outliers_new();
    spate_error reason;
    const spate_status status = process(self, &reason);
    free_run(self);
    return status == SPATE_OK || FAIL(error, "%s", reason.message);
}
