/* One thread reads ahead while this one computes and writes. */
#include <spate/signal.h>

#include "cli/batch/batch.h"
#include "io/ordered_workers.h"
#include "signal/options.h"
#include "signal/recordings/recording.h"
#include "signal/spectrometer/chunk.h"

enum {
    SLOTS = 3,
    MOST_READERS = 8,
    PLOT_LINES = 512,
    KURTOSIS_SEGMENTS = 128, /* the least in a line of a plot, unless --integrate is given */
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
    spate_spectrum_params params;
    spate_spectrometer *spectrometer;
    gint is_over; /* atomic: the reader should stop */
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

static int should_stop(void *data)
{
    return interrupted() || g_atomic_int_get(&((run *)data)->is_over);
}

/* An interrupt ends a capture from a pipe normally, once the bytes in the pipe are used. A long gap
 * is cut short. */
static spate_status push(run *self, spate_samples rest, spate_error *error)
{
    const spate_recording_info *info = self->info;
    while (rest.size > 0 && !self->failure.status) {
        SPATE_REQUIRE(info->is_pipe || !interrupted(), error, "interrupted");
        const spate_samples chunk = spate_take_chunk(&rest, &info->signal, &self->params);
        SPATE_TRY(spate_spectrometer_push(self->spectrometer, &chunk, error));
        self->seconds += (double)chunk.size / spate_bytes_per_second(&info->signal);
        if (info->duration > 0)
            report_progress(self->job->reporter, fmin(self->seconds / info->duration, 1));
        if (info->is_pipe && rest.size > 0 && interrupted()) {
            g_atomic_int_set(&self->is_over, TRUE);
            break;
        }
    }
    return SPATE_OK;
}

static spate_status push_all(run *self, spate_ordered_workers *reader, spate_error *error)
{
    for (int slot = 0; !self->failure.status && !g_atomic_int_get(&self->is_over);) {
        SPATE_TRY(spate_ordered_workers_next(reader, &slot, error));
        if (self->samples[slot].size == 0)
            break;
        SPATE_TRY(push(self, self->samples[slot], error));
    }
    return SPATE_OK;
}

static spate_status stream(run *self, spate_error *error)
{
    spate_ordered_workers *reader =
        spate_ordered_workers_start(G_MAXINT - SLOTS, SLOTS, 1, read_ahead, self);
    const spate_status status = push_all(self, reader, error);
    g_atomic_int_set(&self->is_over, TRUE);
    spate_ordered_workers_stop(reader);
    SPATE_TRY(status);
    if (!self->failure.status)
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
    json_object_set_int_member(
        figures, "spectra", has_extension(self->job->item->outputs[0], "csv") ? 1 : self->spectra);
    json_object_set_int_member(figures, "segments", self->segments);
    json_object_set_int_member(figures, "lost_segments", self->lost_segments);
    json_object_set_int_member(figures, "flagged", self->flagged);

    g_autofree char *lost =
        g_strdup_printf("%" G_GINT64_FORMAT
                        " segments touch samples that are lost, NaN or infinite, and are left out",
                        self->lost_segments);
    if (*self->info->warning)
        task_warn(self->job, self->info->warning);
    if (g_hash_table_contains(self->job->options->given, "--center") &&
        has_extension(self->job->item->outputs[0], "npy"))
        task_warn(self->job, "a .npy holds no frequencies, so --center is not in it");
    if (self->lost_segments)
        task_warn(self->job, lost);
    if (self->params.kurtosis > 0 && self->segments == self->spectra && self->spectra > 0)
        task_warn(self->job, "kurtosis flags nothing in spectra of one segment; a longer "
                             "--integrate or a smaller --fft gives them more");
}

static void note_recording(const run *self)
{
    const spate_recording_info *info = self->info;
    const int streams = info->signal.channels * info->signal.planes;
    g_autofree char *note = g_strdup_printf(
        "%s, %d channel%s, %s %d-bit%s, %.10g Hz, tuned to %.12g Hz%s", info->format, streams,
        streams == 1 ? "" : "s", info->signal.is_complex ? "complex" : "real", info->signal.bits,
        info->signal.encoding == SPATE_ENCODING_FLOAT ? " float" : "", info->signal.rate,
        info->tuning.center, info->tuning.inverted ? ", lower sideband" : "");
    report_note(self->job->reporter, self->job->item, note);
}

static void choose_integration(run *self)
{
    const spate_recording_info *info = self->info;
    spate_spectrum_params *params = &self->params;
    if (params->integrate == SPATE_AUTO && self->job->output_type == FILE_PNG) {
        const double segment = params->fft * (1.0 - params->overlap) / info->signal.rate;
        params->integrate = fmax(info->duration > 0 ? info->duration / PLOT_LINES : 0.01,
                                 params->kurtosis > 0 ? KURTOSIS_SEGMENTS * segment : 0);
        params->integrate = params->integrate <= 1e9 ? params->integrate : SPATE_AUTO;
    } else if (params->integrate != SPATE_AUTO && params->kurtosis == 0 &&
               has_extension(self->job->item->outputs[0], "csv")) {
        task_warn(self->job, "a .csv holds one spectrum of the whole recording; .npy and .fil hold "
                             "one for each --integrate");
        params->integrate = SPATE_AUTO;
    }
}

static gboolean open_recording(run *self, spate_recording_params params, GError **error)
{
    params.should_stop = should_stop;
    params.stop_data = self;
    spate_error reason;
    if (!SUCCEEDS(spate_recording_open(&self->recording, self->job->item->input, &params, &reason),
                  error))
        return FALSE;
    self->info = spate_recording_describe(self->recording);
    /* With a GPU, the cores have nothing to do but read. */
    if (self->job->backend == SPATE_BACKEND_CUDA)
        spate_private_recording_use_threads(self->recording,
                                            MIN(self->job->settings.threads, MOST_READERS));
    /* The library cannot tell a count of 1 from the default. */
    const int streams = self->info->signal.channels * self->info->signal.planes;
    if (g_hash_table_contains(self->job->options->given, "--channels") && params.channels < streams)
        return FAIL(error, "--channels is %d, but its header gives %d", params.channels, streams);
    if (self->info->is_pipe)
        stop_wait_for_run();
    for (const char *const *path = self->info->files + 1; *path; path++)
        if (!task_add_input(self->job, *path, error))
            return FALSE;
    return TRUE;
}

static spate_status analyse(run *self, spate_error *error)
{
    const spate_recording_info *info = self->info;
    note_recording(self);
    choose_integration(self);
    SPATE_TRY(spate_spectrometer_create(&self->spectrometer, self->context, &info->signal,
                                        &self->params, take_spectrum, self, error));
    SPATE_TRY(
        spate_spectrum_file_create(&self->file, self->job->partial_path, &info->tuning, error));
    SPATE_TRY(stream(self, error));
    report_figures(self);
    return spate_spectrum_file_finish(self->file, error);
}

static gboolean analyse_file(task *job, gpointer data, GError **error)
{
    const request *asked = data;
    job->settings.queue_depth = 4;
    run self = {job, task_context(job, error), .params = asked->spectrum};
    if (!self.context)
        return FALSE;
    spate_error reason;
    const gboolean done =
        open_recording(&self, asked->recording, error) && SUCCEEDS(analyse(&self, &reason), error);
    spate_spectrum_file_destroy(self.file);
    spate_spectrometer_destroy(self.spectrometer);
    spate_recording_close(self.recording);
    for (int slot = 0; slot < SLOTS; slot++)
        spate_free(self.context, SPATE_MEMORY_HOST, self.memory[slot]);
    return done;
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
    return run_on_files(self, &options, &kinds,
                        &(batch){analyse_file, .data = &asked, .gpu_gains = GAINS_SPECTRA});
}

int spate_command_main(const command *self, int argc, char **argv)
{
    return command_run(self, run_command_line, argc, argv);
}
