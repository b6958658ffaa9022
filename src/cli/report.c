#include "cli/report.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum {
    BAR_WIDTH = 30,
    REDRAW_MICROSECONDS = 100000,
};

void json_set_text(JsonObject *object, const char *key, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    if (valid)
        json_object_set_string_member(object, key, valid);
    else
        json_object_set_null_member(object, key);
}

void json_set_number(JsonObject *object, const char *key, double value)
{
    if (isfinite(value))
        json_object_set_double_member(object, key, value);
    else
        json_object_set_null_member(object, key);
}

void json_print_line(JsonObject *object)
{
    g_autoptr(JsonNode) node = json_node_init_object(json_node_alloc(), object);
    g_autofree char *line = json_to_string(node, FALSE);
    puts(line);
    fflush(stdout);
}

static guint finished(const report *self)
{
    return self->counts[OUTCOME_OK] + self->counts[OUTCOME_SKIPPED] + self->counts[OUTCOME_FAILED];
}

static void clear_bar(report *self)
{
    if (self->drawn)
        fputs(CLEAR_LINE, stderr);
    self->drawn = 0;
}

static void draw_bar(report *self, double fraction)
{
    const gint64 now = g_get_monotonic_time();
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

void report_begin(report *self, const flags *options, const plan *work)
{
    *self = (report){
        .options = options,
        .total = work->items->len,
        .ignored = work->ignored,
        .has_bar = !options->quiet && isatty(STDERR_FILENO),
        .started = g_get_monotonic_time(),
    };
    g_mutex_init(&self->lock);
}

void report_progress(report *self, double fraction)
{
    g_mutex_lock(&self->lock);
    draw_bar(self, fraction);
    g_mutex_unlock(&self->lock);
}

static const char *name_of(const plan_item *item)
{
    return item->input ? item->input : item->outputs[0];
}

void report_warning(report *self, const plan_item *item, const char *message)
{
    g_mutex_lock(&self->lock);
    clear_bar(self);
    fprintf(stderr, "spate: %s: warning: %s\n", name_of(item), message);
    g_mutex_unlock(&self->lock);
}

void report_note(report *self, const plan_item *item, const char *message)
{
    if (self->options->quiet)
        return;
    g_mutex_lock(&self->lock);
    clear_bar(self);
    fprintf(stderr, "spate: %s: %s\n", name_of(item), message);
    g_mutex_unlock(&self->lock);
}

static void copy_member(JsonObject *from, const char *key, JsonNode *value, gpointer to)
{
    json_object_set_member(to, key, json_node_copy(value));
}

static void print_json(const plan_item *item, outcome result, const char *error,
                       spate_backend backend, JsonObject *figures)
{
    static const char *const names[] = {"ok", "skipped", "failed"};
    g_autoptr(JsonObject) line = json_object_new();
    json_set_text(line, "input", item->input);
    json_set_text(line, "output", item->outputs[0]);
    json_set_text(line, "status", names[result]);
    json_set_text(line, "error", error);
    json_set_text(line, "backend", backend == SPATE_BACKEND_AUTO ? NULL : backend_name(backend));
    if (figures)
        json_object_foreach_member(figures, copy_member, line);
    json_print_line(line);
}

void report_item(report *self, const plan_item *item, outcome result, const char *error,
                 spate_backend backend, JsonObject *figures)
{
    g_mutex_lock(&self->lock);
    self->counts[result]++;
    if (error || self->options->json)
        clear_bar(self);
    if (error)
        fprintf(stderr, "spate: %s: %s\n", name_of(item), error);
    if (self->options->json)
        print_json(item, result, error, backend, figures);
    draw_bar(self, 0);
    g_mutex_unlock(&self->lock);
}

static void print_summary(const report *self)
{
    fprintf(stderr, "spate: %u done", self->counts[OUTCOME_OK]);
    if (self->counts[OUTCOME_SKIPPED])
        fprintf(stderr, ", %u skipped (already there; --overwrite replaces them)",
                self->counts[OUTCOME_SKIPPED]);
    if (self->counts[OUTCOME_FAILED])
        fprintf(stderr, ", %u failed", self->counts[OUTCOME_FAILED]);
    if (self->ignored)
        fprintf(stderr, ", %u ignored (of other kinds)", self->ignored);
    if (finished(self) < self->total)
        fprintf(stderr, ", %u not reached", self->total - finished(self));
    fprintf(stderr, ", in %.2f s\n",
            (double)(g_get_monotonic_time() - self->started) / G_USEC_PER_SEC);
}

int report_end(report *self)
{
    clear_bar(self);
    if (!self->options->quiet)
        print_summary(self);
    g_mutex_clear(&self->lock);
    return self->counts[OUTCOME_FAILED] ? EXIT_INPUT_FAILED : EXIT_DONE;
}
