/* One thread reads ahead while this one computes and writes. */
#include <spate/signal.h>

#include "cli/batch.h"
#include "signal/options.h"
#include "signal/sample_format.h"
#include "support/conveyor.h"

enum {
    SLOTS = 3,
    PLOT_LINES = 512,
};

typedef struct request {
    spate_spectrum_params spectrum;
    spate_recording_params recording;
} request;

typedef struct run {
    task *job;
    spate_context *context;
    spate_recording *recording;
    const spate_recording_info *info;
    spate_spectrometer *spectrometer;
    spate_spectrum_file *file;
    spate_error failure; /* of the file */
    void *memory[SLOTS];
    spate_samples samples[SLOTS];
    gint64 spectra, segments, lost_segments, flagged;
    double seconds;
} run;

static void take_spectrum(void *data, const spate_spectrum *spectrum)
{
    run *self = data;
    if (!self->failure.status)
        spate_spectrum_file_write(self->file, spectrum, &self->failure);
    self->spectra++;
    self->segments += spectrum->segments;
    for (int plane = 0; plane < spectrum->planes; plane++)
        self->lost_segments += spectrum->segments - spectrum->whole_segments[plane];
    const spate_signal *signal = &self->info->signal;
    for (ptrdiff_t i = 0;
         spectrum->flags && i < (ptrdiff_t)signal->channels * signal->planes * spectrum->bins; i++)
        self->flagged += spectrum->flags[i];
}

static spate_status read_ahead(void *data, int item, int slot, spate_error *error)
{
    run *self = data;
    if (!self->memory[slot])
        SPATE_TRY(spate_alloc(self->context, SPATE_MEMORY_HOST, self->info->read_size,
                              &self->memory[slot], error));
    return spate_recording_read(self->recording, self->memory[slot], &self->samples[slot], error);
}

/* Ctrl-C is how a live capture ends, so that one keeps what it has. */
static spate_status stream(run *self, spate_error *error)
{
    const spate_signal *signal = &self->info->signal;
    const gboolean live = self->info->duration == 0;
    if (live)
        stop_wait_for_run();
    g_autoptr(spate_conveyor) reader =
        spate_conveyor_start(G_MAXINT - SLOTS, SLOTS, 1, read_ahead, self);
    for (int slot = 0; !(live && interrupted());) {
        SPATE_REQUIRE(!interrupted(), error, "interrupted");
        SPATE_TRY(spate_conveyor_next(reader, &slot, error));
        if (self->samples[slot].size == 0)
            break;
        SPATE_TRY(spate_spectrometer_push(self->spectrometer, &self->samples[slot], error));
        if (self->failure.status)
            break;
        self->seconds += (double)self->samples[slot].size / spate_bytes_per_second(signal);
        if (self->info->duration > 0)
            report_progress(self->job->report, fmin(self->seconds / self->info->duration, 1));
    }
    SPATE_TRY(spate_spectrometer_finish(self->spectrometer, error));
    return self->failure.status
               ? SPATE_FAIL(error, self->failure.status, "%s", self->failure.message)
               : SPATE_OK;
}

static void report_figures(const run *self)
{
    const spate_signal *signal = &self->info->signal;
    JsonObject *figures = self->job->figures;
    json_set_text(figures, "sample_format",
                  spate_sample_format_print((spate_sample_format_name){0}, signal));
    json_object_set_double_member(figures, "rate", signal->rate);
    json_object_set_double_member(figures, "duration", self->seconds);
    json_object_set_int_member(figures, "streams", (gint64)signal->channels * signal->planes);
    json_object_set_int_member(figures, "spectra", self->spectra);
    json_object_set_int_member(figures, "segments", self->segments);
    json_object_set_int_member(figures, "lost_segments", self->lost_segments);
    json_object_set_int_member(figures, "flagged", self->flagged);

    g_autofree char *lost = g_strdup_printf(
        "%" G_GINT64_FORMAT " segments touch lost samples, and are left out", self->lost_segments);
    if (*self->info->warning)
        task_warn(self->job, self->info->warning);
    if (self->lost_segments)
        task_warn(self->job, lost);
}

static spate_status analyse(run *self, const request *asked, spate_error *error)
{
    const plan_item *item = self->job->item;
    SPATE_TRY(spate_recording_open(&self->recording, item->input, &asked->recording, error));
    const spate_recording_info *info = self->info = spate_recording_describe(self->recording);
    g_autofree char *note = g_strdup_printf(
        "%s, %d of %s at %.10g Hz, with 0 Hz at %.12g Hz%s", info->format,
        info->signal.channels * info->signal.planes,
        spate_sample_format_print((spate_sample_format_name){0}, &info->signal), info->signal.rate,
        info->tuning.center, info->tuning.inverted ? ", lower sideband" : "");
    report_note(self->job->report, item, note);

    spate_spectrum_params params = asked->spectrum;
    if (params.integrate == SPATE_AUTO && self->job->output_type == FILE_PNG)
        params.integrate = info->duration > 0 ? info->duration / PLOT_LINES : 0.01;
    SPATE_TRY(spate_spectrometer_create(&self->spectrometer, self->context, &info->signal, &params,
                                        take_spectrum, self, error));
    SPATE_TRY(
        spate_spectrum_file_create(&self->file, self->job->partial_path, &info->tuning, error));
    SPATE_TRY(stream(self, error));
    report_figures(self);
    return spate_spectrum_file_finish(self->file, error);
}

static gboolean analyse_file(task *job, gpointer asked, GError **error)
{
    job->settings.queue_depth = 4;
    run self = {job, task_context(job, error)};
    if (!self.context)
        return FALSE;
    spate_error reason;
    const spate_status status = analyse(&self, asked, &reason);
    spate_spectrum_file_destroy(self.file);
    spate_spectrometer_destroy(self.spectrometer);
    spate_recording_close(self.recording);
    for (int slot = 0; slot < SLOTS; slot++)
        spate_free(self.context, SPATE_MEMORY_HOST, self.memory[slot]);
    return status == SPATE_OK || FAIL(error, "%s", reason.message);
}

static int run_command_line(const command *self, int argc, char **argv)
{
    static const char *const formats[] = {"csv", "npy", "fil", "png", NULL};
    static const file_kinds kinds = {spate_is_recording, formats};
    request asked;
    g_auto(flags) options = {0};
    const flag_set sets[] = {{&spate_spectrum_schema, &asked.spectrum},
                             {&spate_recording_schema, &asked.recording},
                             {0}};
    if (!flags_parse(&options, self, argc, argv, sets))
        return EXIT_USAGE;
    g_auto(plan) work = {0};
    g_autoptr(GError) error = NULL;
    if (!plan_files(&work, options.operands[0], options.operands[1], &options, &kinds, &error))
        return usage_error(self, "%s", error->message);
    return batch_execute(&options, &work, &(batch){analyse_file, .data = &asked});
}

int spate_command_main(const command *self, int argc, char **argv)
{
    return command_run(self, run_command_line, argc, argv);
}
