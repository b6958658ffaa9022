#include <glib/gstdio.h>

#include "cli/solve/checkpoint_policy.h"
#include "cli/solve/numbers.h"
#include "solve/heat/options.h"

typedef struct request {
    spate_chain_params chain;
    checkpoint_policy checkpoints;
} request;

static gboolean run_to_the_end(spate_chain *chain, checkpoint_policy *checkpoints, task *job,
                               GError **error)
{
    spate_error reason;
    gboolean resumes = FALSE;
    if (!checkpoint_policy_begin(checkpoints, job, &resumes, error))
        return FALSE;
    if (resumes && spate_chain_resume(chain, checkpoints->path, &reason))
        return checkpoint_policy_refuse(checkpoints, &reason, error);
    const spate_chain_report *made = spate_chain_describe(chain);
    while (made->steps < made->total_steps) {
        if (spate_chain_advance(chain, &reason) ||
            (checkpoint_policy_is_due(checkpoints, job,
                                      (double)made->steps / (double)made->total_steps) &&
             spate_chain_save(chain, checkpoints->path, &reason)))
            return FAIL(error, "%s", reason.message);
        if (!checkpoint_policy_may_continue(checkpoints, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_profile(const spate_chain *chain, int particles, const task *job,
                              GError **error)
{
    g_autofree spate_estimate *temperatures = g_new(spate_estimate, particles);
    g_autofree spate_estimate *fluxes = g_new(spate_estimate, particles);
    spate_error reason;
    FILE *stream = NULL;
    if (!SUCCEEDS(spate_chain_read(chain, temperatures, fluxes, &reason), error) ||
        !(stream = open_output(job, error)))
        return FALSE;
    /* An unsteady run gets an extra column, since the file may be read without the warning. */
    const gboolean is_marked = spate_chain_describe(chain)->is_unsteady;
    fprintf(stream, "particle,temperature,temperature_error,flux,flux_error%s\n",
            is_marked ? ",steady" : "");
    for (int i = 0; i < particles; i++)
        write_row(stream,
                  (double[]){i + 1, temperatures[i].mean, temperatures[i].error, fluxes[i].mean,
                             fluxes[i].error, 0},
                  is_marked ? 6 : 5);
    return close_output(stream, error);
}

static void report_figures(task *job, const spate_chain_report *made)
{
    json_object_set_double_member(job->figures, "flux", made->flux.mean);
    json_object_set_double_member(job->figures, "flux_error", made->flux.error);
    json_object_set_double_member(job->figures, "conductivity", made->conductivity.mean);
    json_object_set_double_member(job->figures, "conductivity_error", made->conductivity.error);
    json_object_set_double_member(job->figures, "first_energy", made->first_energy);
    json_object_set_double_member(job->figures, "final_energy", made->energy);
    json_object_set_double_member(job->figures, "time_step", made->time_step);
    json_object_set_int_member(job->figures, "steps", made->steps);
    json_object_set_int_member(job->figures, "replicas", made->replicas);
    json_object_set_boolean_member(job->figures, "steady", !made->is_unsteady);
    if (made->is_coarse)
        task_warn(job, "the steps are so long that they bias the result, and the stated error does "
                       "not include that: lower --time-step");
}

/* A user who sets the warm-up, or shortens the run, may mean to watch the chain settle. */
static gboolean check_steady(const request *asked, const spate_chain_report *made, task *job,
                             GError **error)
{
    if (!made->is_unsteady)
        return TRUE;
    g_autofree char *message = g_strdup_printf(
        "the chain is not yet steady, so its figures are wrong by more than their errors: it needs "
        "about --warm-up %.1e",
        made->needed_warm_up);
    if (asked->chain.warm_up != SPATE_AUTO ||
        asked->chain.run_time < spate_chain_defaults().run_time) {
        task_warn(job, message);
        return TRUE;
    }
    /* Remove the checkpoint, which would not match a run with the longer warm-up. */
    if (!asked->checkpoints.asked_path)
        g_unlink(asked->checkpoints.path);
    return FAIL(error, "%s", message);
}

static gboolean simulate(task *job, gpointer data, GError **error)
{
    request *asked = data;
    spate_context *context = task_context(job, error);
    spate_chain *chain = NULL;
    spate_error reason;
    const gboolean done =
        context && SUCCEEDS(spate_chain_create(&chain, context, &asked->chain, &reason), error) &&
        run_to_the_end(chain, &asked->checkpoints, job, error) &&
        check_steady(asked, spate_chain_describe(chain), job, error) &&
        write_profile(chain, asked->chain.particles, job, error);
    if (done)
        report_figures(job, spate_chain_describe(chain));
    spate_chain_destroy(chain);
    return done;
}

static int run(const command *self, int argc, char **argv)
{
    request asked;
    g_auto(flags) options = {0};
    const flag_set sets[] = {
        {&spate_chain_schema, &asked.chain}, {&checkpoint_policy_schema, &asked.checkpoints}, {0}};
    if (!flags_parse(&options, self, argc, argv, sets))
        return EXIT_USAGE;
    g_auto(worklist) work = {0};
    g_autoptr(GError) error = NULL;
    if (!worklist_of_generated(&work, options.operands[0], &options, (const char *[]){"csv", NULL},
                               &error))
        return usage_error(self, "%s", error->message);
    return checkpoint_policy_execute(
        &asked.checkpoints, self, &options, &work,
        &(batch){simulate, .data = &asked, .gpu_gains = GAINS_UNKNOWN});
}

const command heat_command = {
    .name = "heat",
    .operands = "OUT.csv",
    .summary = "Heat conduction along a chain of particles between two baths",
    .examples =
        "  spate heat chain.csv --model harmonic --particles 32 --t-left 1.2 --t-right 0.8 --json\n"
        "  spate heat fpu.csv --model fpu-beta --particles 1024 --run-time 1e6 --seed 7",
    .run = run,
};
