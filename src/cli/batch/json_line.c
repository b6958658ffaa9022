/* We print JSON ourselves, because json-glib 1.6 writes invalid text: 1e-10.0, inf, and unescaped
 * control characters. */
#include "cli/batch/json_line.h"

#include <math.h>
#include <stdio.h>

#include "io/lines.h"

void json_set_text(JsonObject *object, const char *key, const char *text)
{
    if (text)
        json_object_set_string_member(object, key, text);
    else
        json_object_set_null_member(object, key);
}

static void append_text(GString *line, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(line, '"');
    for (const char *at = valid; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(line, '\\');
        if (g_ascii_iscntrl(*at))
            g_string_append_printf(line, "\\u%04x", *at);
        else
            g_string_append_c(line, *at);
    }
    g_string_append_c(line, '"');
}

static void append_real(GString *line, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    spate_format_number(text, value);
    g_string_append_printf(line, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static void append_node(GString *line, JsonNode *node);

static void append_comma(GString *line)
{
    if (!strchr("{[", line->str[line->len - 1]))
        g_string_append_c(line, ',');
}

static void append_member(JsonObject *object, const char *key, JsonNode *value, gpointer line)
{
    append_comma(line);
    append_text(line, key);
    g_string_append_c(line, ':');
    append_node(line, value);
}

static void append_element(JsonArray *array, guint index, JsonNode *value, gpointer line)
{
    append_comma(line);
    append_node(line, value);
}

static void append_object(GString *line, JsonObject *object)
{
    g_string_append_c(line, '{');
    json_object_foreach_member(object, append_member, line);
    g_string_append_c(line, '}');
}

static void append_node(GString *line, JsonNode *node)
{
    const GType type = json_node_get_value_type(node);
    if (JSON_NODE_HOLDS_OBJECT(node)) {
        append_object(line, json_node_get_object(node));
    } else if (JSON_NODE_HOLDS_ARRAY(node)) {
        g_string_append_c(line, '[');
        json_array_foreach_element(json_node_get_array(node), append_element, line);
        g_string_append_c(line, ']');
    } else if (type == G_TYPE_STRING) {
        append_text(line, json_node_get_string(node));
    } else if (type == G_TYPE_INT64) {
        g_string_append_printf(line, "%" G_GINT64_FORMAT, json_node_get_int(node));
    } else if (type == G_TYPE_BOOLEAN) {
        g_string_append(line, json_node_get_boolean(node) ? "true" : "false");
    } else if (type == G_TYPE_DOUBLE && isfinite(json_node_get_double(node))) {
        append_real(line, json_node_get_double(node));
    } else {
        g_string_append(line, "null");
    }
}

char *json_line(JsonObject *object)
{
    GString *line = g_string_new(NULL);
    append_object(line, object);
    return g_string_free(line, FALSE);
}

void json_print_line(JsonObject *object)
{
    g_autofree char *line = json_line(object);
    puts(line);
}
