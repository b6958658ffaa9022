/* Choices and statistics as messages, JSON and CSV. */
#include <stdio.h>

#include "cli/commands/ndvi/ndvi.h"
#include "geo/index/figures.h"
#include "io/lines.h"

void report_choices(task *job, const spate_scene_info *scene, const char *index)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s, %dx%d", index, scene->width, scene->height);
    JsonObject *choices = json_object_new();
    for (const spate_choice *choice = scene->choices; choice->subject; choice++) {
        g_string_append_printf(text, "\n  %-8s %s (%s)", choice->subject, choice->value,
                               choice->source);
        JsonObject *entry = json_object_new();
        json_set_text(entry, "value", choice->value);
        json_set_text(entry, "source", choice->source);
        json_object_set_object_member(choices, choice->subject, entry);
    }
    report_note(job->reporter, job->item, text->str);

    task_set_size(job, scene->width, scene->height);
    json_set_text(job->figures, "index", index);
    json_object_set_object_member(job->figures, "choices", choices);
    for (const char *const *warning = scene->warnings; *warning; warning++)
        task_warn(job, *warning);
}

void report_statistics(task *job, const spate_statistics *statistics,
                       const spate_outliers *outliers)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT " valid", statistics->valid);
    json_object_set_int_member(job->figures, "valid", (gint64)statistics->valid);
    for (int i = 0; i < SPATE_ABSENCE_COUNT; i++) {
        json_object_set_int_member(job->figures, spate_absence_names[i],
                                   (gint64)statistics->absent[i]);
        if (statistics->absent[i])
            g_string_append_printf(text, ", %" G_GUINT64_FORMAT " %s", statistics->absent[i],
                                   spate_absence_names[i]);
    }
    for (int i = 0; i < SPATE_FIGURE_COUNT; i++)
        json_object_set_double_member(job->figures, spate_figure_names[i],
                                      statistics->valid ? spate_figure(statistics, outliers, i)
                                                        : NAN);
    if (statistics->valid)
        g_string_append_printf(text, "; mean %.5g, from %.5g to %.5g",
                               spate_statistics_mean(statistics), statistics->min, statistics->max);
    report_note(job->reporter, job->item, text->str);

    if (statistics->absent[SPATE_ABSENT_NONPOSITIVE] > statistics->valid)
        task_warn(
            job, "most pixels have a reflectance of 0 or less: check the scale, offset and nodata");
    else if (statistics->valid == 0)
        task_warn(job, "no pixel is valid");
}

void report_unfit(task *job, uint64_t count)
{
    json_object_set_int_member(job->figures, "unfit", (gint64)count);
    g_autofree char *warning = g_strdup_printf(
        "%" G_GUINT64_FORMAT " values do not fit --int16, which holds -3.2767 to 3.2767, and are "
        "stored as nodata; float32 keeps them",
        count);
    if (count)
        task_warn(job, warning);
}

typedef struct table_row {
    gboolean has_pixels;
    char text[];
} table_row;

GPtrArray *table_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

/* Whether a spreadsheet would read the name as a formula, a date or another number (1-2, 007). */
static gboolean spreadsheet_would_change(const char *name)
{
    return g_regex_match_simple(
        "^( *[-=+@\\t\\r\\n]|(?![1-9]\\d{0,14}\\z|0\\z)[ .]*\\d[-\\d.,/: e%]*\\z)", name,
        G_REGEX_CASELESS, 0);
}

static void append_name(GString *row, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autoptr(GString) escaped = g_string_new(valid);
    g_string_replace(escaped, "\"", "\"\"", 0);
    g_string_append_printf(row, "\"%s%s\"", spreadsheet_would_change(valid) ? "'" : "",
                           escaped->str);
}

void table_add_row(GPtrArray *table, int number, const char *name,
                   const spate_statistics *statistics, const spate_outliers *outliers)
{
    const uint64_t absent = statistics->absent[SPATE_ABSENT_NODATA];
    g_autoptr(GString) text = g_string_new(NULL);
    append_name(text, name);
    g_string_append_printf(text, ",%d,%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT, number + 1,
                           statistics->valid + absent, statistics->valid);
    for (int i = 0; i < SPATE_FIGURE_COUNT; i++) {
        g_string_append_c(text, ',');
        const double figure = statistics->valid ? spate_figure(statistics, outliers, i) : NAN;
        if (statistics->valid)
            g_string_append_printf(text, figure != 0 && fabs(figure) < 1e-3 ? "%.6e" : "%.8f",
                                   figure);
    }

    table_row *row = g_malloc(sizeof(*row) + text->len + 1);
    row->has_pixels = statistics->valid + absent > 0;
    memcpy(row->text, text->str, text->len + 1);
    g_ptr_array_set_size(table, MAX((int)table->len, number + 1));
    table->pdata[number] = row;
}

gboolean table_has_pixels(const GPtrArray *table)
{
    for (guint i = 0; i < table->len; i++)
        if (((const table_row *)table->pdata[i])->has_pixels)
            return TRUE;
    return FALSE;
}

spate_status table_write(const GPtrArray *table, const char *index, const char *path,
                         spate_error *error)
{
    FILE *file = NULL;
    SPATE_TRY(spate_open_written(&file, path, error));
    fputs("name,feature,pixels,valid", file);
    for (int i = 0; i < SPATE_FIGURE_COUNT; i++)
        fprintf(file, ",%s", spate_figure_names[i]);
    fputs(",index\n", file);
    for (guint i = 0; i < table->len; i++)
        fprintf(file, "%s,%s\n", ((const table_row *)table->pdata[i])->text, index);
    return spate_close_written(file, error);
}
