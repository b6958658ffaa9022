#include "header.h"

#include <string.h>

#define GRID "<GeoTransform>[^<]*</GeoTransform>"
#define POINTS "<GCPList.*?</GCPList>"
#define RPCS "<Metadata domain=\"RPC\">.*?</Metadata>"

/* Returns whether it matched. */
static gboolean replace(gchar **text, const gchar *pattern, const gchar *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autofree gchar *old = *text;
    *text = g_regex_replace(regex, old, -1, 0, replacement, 0, NULL);
    return g_regex_match(regex, old, 0, NULL);
}

gchar *gst_spate_header_of_mask(const gchar *header)
{
    gchar *text = g_strdup(header);
    replace(&text, "<(Scale|Offset|UnitType)>[^<]*</\\1>", "");
    replace(&text, "(?<=<NoDataValue>)[^<]*", "nan");
    return text;
}

static void append_number(GString *text, double number, const gchar *after)
{
    gchar digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(text, g_ascii_dtostr(digits, sizeof(digits), number));
    g_string_append(text, after);
}

/* Skips what stands before it. */
static double next_number(gchar **text)
{
    return g_ascii_strtod(*text + strcspn(*text, "+-.0123456789"), text);
}

static void append_place(GString *result, gchar **text, const spate_transform *to_output,
                         const gchar *between, const gchar *after)
{
    const double column = next_number(text), row = next_number(text);
    for (int i = 0; i < 2; i++) {
        const double *terms = to_output->at[i];
        append_number(result, terms[0] * column + terms[1] * row + terms[2], i ? after : between);
    }
}

/* For each of x and y, it has the corner and then the steps of a column and of a row. */
static gboolean move_grid(const GMatchInfo *match, GString *result, gpointer to_input)
{
    g_autofree gchar *text = g_match_info_fetch(match, 0);
    gchar *rest = text;
    spate_transform grid = transform_shift(0, 0);
    for (int i = 0; i < 6; i++)
        grid.at[i / 3][(i + 2) % 3] = next_number(&rest);
    grid = transform_then(*(const spate_transform *)to_input, grid);
    for (int i = 0; i < 6; i++)
        append_number(result, grid.at[i / 3][(i + 2) % 3], i < 5 ? ", " : "");
    return FALSE;
}

static gboolean move_point(const GMatchInfo *match, GString *result, gpointer to_output)
{
    g_autofree gchar *text = g_match_info_fetch(match, 0);
    append_place(result, &(gchar *){text}, to_output, "\" Line=\"", "");
    return FALSE;
}

/* The same points unrounded, as a column, a row, x, y and z. */
static gboolean move_exact_points(const GMatchInfo *match, GString *result, gpointer to_output)
{
    g_autofree gchar *text = g_match_info_fetch(match, 0);
    for (gchar *rest = text, *before = NULL; rest != before && strpbrk(rest, "0123456789");) {
        before = rest;
        append_place(result, &rest, to_output, " ", " ");
        for (int i = 0; i < 3; i++)
            append_number(result, next_number(&rest), " ");
    }
    return FALSE;
}

/* RPCs count from a pixel's centre. */
static gboolean move_rpc(const GMatchInfo *match, GString *result, gpointer to_output)
{
    g_autofree gchar *text = g_match_info_fetch(match, 0), *key = g_match_info_fetch(match, 1);
    const int axis = g_str_has_prefix(key, "LINE");
    const double *terms = ((const spate_transform *)to_output)->at[axis];
    const double old = g_ascii_strtod(text, NULL);
    append_number(result,
                  g_str_has_suffix(key, "OFF") ? terms[axis] * (old + 0.5) + terms[2] - 0.5
                                               : terms[axis] * old,
                  "");
    return FALSE;
}

static void edit(gchar **text, const gchar *pattern, GRegexEvalCallback change,
                 spate_transform transform)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree gchar *old = *text;
    *text = g_regex_replace_eval(regex, old, -1, 0, 0, change, &transform, NULL);
}

gchar *gst_spate_header_moved(const gchar *header, int width, int height,
                              const spate_transform *to_input, const gchar **lost)
{
    gchar *text = g_strdup(header);
    g_autofree gchar *size =
        g_strdup_printf("rasterXSize=\"%d\" rasterYSize=\"%d\"", width, height);
    replace(&text, "(?<=^<VRTDataset )rasterXSize=\"\\d+\" rasterYSize=\"\\d+\"", size);
    if (!to_input) {
        *lost = replace(&text, GRID "|" POINTS "|" RPCS, "")
                    ? "georeferencing, which only an affine warp can carry"
                    : NULL;
        replace(&text, "<SRS.*?</SRS>", "");
        return text;
    }
    const gboolean turns = to_input->at[0][1] != 0 || to_input->at[1][0] != 0;
    *lost = turns && replace(&text, RPCS, "") ? "RPCs, which cannot follow a turn" : NULL;
    const spate_transform to_output = transform_inverse(*to_input);
    edit(&text, "<GeoTransform>\\K[^<]+", move_grid, *to_input);
    edit(&text, " Pixel=\"\\K[^\"]+\" Line=\"[^\"]+", move_point, to_output);
    edit(&text, "<MDI key=\"GCPS\">\\K[^<]+", move_exact_points, to_output);
    edit(&text, "<MDI key=\"((?:LINE|SAMP)_(?:OFF|SCALE))\">\\K[^<]+", move_rpc, to_output);
    return text;
}
