#include "cli/batch/reporter.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum {
    BAR_WIDTH = 30,
    REDRAW_MICROSECONDS = 100000,
};

static guint finished(const reporter *self)
{
    guint sum = 0;
    for (outcome each = 0; each < OUTCOME_COUNT; each++)
        sum += self->counts[each];
    return sum;
}

static void clear_bar(reporter *self)
{
    if (self->drawn)
        fputs(CLEAR_LINE, stderr);
    self->drawn = 0;
}

static void print_progress(reporter *self, double fraction, gint64 now)
{
    if (now - self->printed < REDRAW_MICROSECONDS && finished(self) < self->total)
        return;
    self->printed = now;
    g_autoptr(JsonObject) object = json_object_new();
    json_object_set_double_member(object, "progress",
                                  round((finished(self) + fraction) / self->total * 1e4) / 1e4);
    json_object_set_int_member(object, "finished", finished(self));
    json_object_set_int_member(object, "total", self->total);
    json_object_set_double_member(object, "seconds",
                                  round((double)(now - self->started) / 1e3) / 1e3);
    g_autofree char *line = json_line(object);
    fprintf(stderr, "%s\n", line);
}

static void draw_bar(reporter *self, double fraction)
{
    const gint64 now = g_get_monotonic_time();
    if (self->options->progress && is_root(self->options))
        print_progress(self, fraction, now);
    if (!self->has_bar || now - self->drawn < REDRAW_MICROSECONDS)
        return;
    self->drawn = now;

    const double done = finished(self) + fraction, share = done / self->total;
    char bar[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < share * BAR_WIDTH ? '#' : '.';
    fprintf(stderr, CLEAR_LINE "[%s] %3.0f%%  %u/%u", bar, 100 * share, finished(self),
            self->total);

    const double worked = done - self->counts[OUTCOME_SKIPPED];
    if (worked > 0)
        fprintf(stderr, "  %.0f s left",
                (double)(now - self->started) / G_USEC_PER_SEC / worked * (self->total - done));
}

/* Under mpirun, look at mpirun's own standard error, because the ranks get only pipes. */
static gboolean reaches_terminal(const process_group *group)
{
    if (!group)
        return isatty(STDERR_FILENO);
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/2", getppid());
    g_autofree char *path = g_file_read_link(link, NULL);
    return group->rank == 0 && path &&
           (g_str_has_prefix(path, "/dev/pts/") || g_str_has_prefix(path, "/dev/tty"));
}

void reporter_begin(reporter *self, const flags *options, const worklist *work, guint total)
{
    *self = (reporter){
        .options = options,
        .work = work,
        .total = total,
        .has_bar = !options->quiet && !options->progress && reaches_terminal(options->group),
        .started = g_get_monotonic_time(),
    };
    g_mutex_init(&self->lock);
}

void report_progress(reporter *self, double fraction)
{
    g_mutex_lock(&self->lock);
    draw_bar(self, fraction);
    g_mutex_unlock(&self->lock);
}

void reporter_receive(void *data, const report *item)
{
    reporter *self = data;
    g_mutex_lock(&self->lock);
    if (*item->message || *item->json)
        clear_bar(self);
    fputs(item->message, stderr);
    if (*item->json) {
        puts(item->json);
        fflush(stdout);
    }
    if (item->outcome >= 0) {
        self->counts[item->outcome]++;
        draw_bar(self, 0);
    }
    g_mutex_unlock(&self->lock);
}

static const char *input_name(const work_item *item)
{
    return item->is_standard_input ? "-" : item->input;
}

static void send_report(reporter *self, const work_item *item, int result, const char *prefix,
                        const char *message, const char *json)
{
    g_autofree char *line =
        message
            ? g_strdup_printf("spate: %s: %s%s\n",
                              item->input ? input_name(item) : item->outputs[0], prefix, message)
            : NULL;
    const report sent = {result, line ? line : "", json ? json : ""};
    if (is_root(self->options))
        reporter_receive(self, &sent);
    else
        self->options->group->send(&sent);
}

void report_warning(reporter *self, const work_item *item, const char *message)
{
    send_report(self, item, -1, "warning: ", message, NULL);
}

void report_note(reporter *self, const work_item *item, const char *message)
{
    if (!self->options->quiet)
        send_report(self, item, -1, "", message, NULL);
}

static void copy_member(JsonObject *from, const char *key, JsonNode *value, gpointer to)
{
    json_object_set_member(to, key, json_node_copy(value));
}

static char *describe(const work_item *item, const item_result *given)
{
    static const char *const names[] = {"ok", "skipped", "failed", "planned"};
    g_autoptr(JsonObject) line = json_object_new();
    json_set_text(line, "input", input_name(item));
    json_set_text(line, "output", item->outputs[0]);
    json_set_text(line, "status", names[given->result]);
    json_set_text(line, "error", given->error);
    json_object_set_array_member(
        line, "warnings", given->warnings ? json_array_ref(given->warnings) : json_array_new());
    json_set_text(line, "backend",
                  given->backend == SPATE_BACKEND_AUTO ? NULL : backend_name(given->backend));
    if (given->figures)
        json_object_foreach_member(given->figures, copy_member, line);
    return json_line(line);
}

void report_item(reporter *self, const work_item *item, const item_result *given)
{
    g_autofree char *json = self->options->json ? describe(item, given) : NULL;
    const gboolean is_planned = given->result == OUTCOME_PLANNED && !self->options->quiet;
    send_report(self, item, given->result, is_planned ? "would make " : "",
                is_planned ? item->outputs[0] : given->error, json);
}

static void print_summary(const reporter *self)
{
    if (self->options->dry_run)
        fprintf(stderr, "spate: %u to do", self->counts[OUTCOME_PLANNED]);
    else
        fprintf(stderr, "spate: %u done", self->counts[OUTCOME_OK]);
    if (self->counts[OUTCOME_SKIPPED])
        fprintf(stderr, ", %u skipped (current; --overwrite makes them again)",
                self->counts[OUTCOME_SKIPPED]);
    if (self->counts[OUTCOME_FAILED])
        fprintf(stderr, ", %u failed", self->counts[OUTCOME_FAILED]);
    g_autofree char *ignored = worklist_describe_ignored(self->work);
    if (ignored)
        fprintf(stderr, ", %s", ignored);
    if (finished(self) < self->total)
        fprintf(stderr, ", %u not reached", self->total - finished(self));
    fprintf(stderr, ", in %.2f s\n",
            (double)(g_get_monotonic_time() - self->started) / G_USEC_PER_SEC);
}

int reporter_end(reporter *self)
{
    clear_bar(self);
    if (!self->options->quiet && is_root(self->options))
        print_summary(self);
    g_mutex_clear(&self->lock);
    return self->counts[OUTCOME_FAILED] ? EXIT_INPUT_FAILED : EXIT_DONE;
}
