#include "io/json.h"

enum {
    MAX_DEPTH = 256,
};

/* Returns why the text must not be parsed, or NULL. json-glib 1.6 overflows the stack on deep
 * nesting. It also accepts several values in a row, and leaks them. */
static const char *fault_of(const char *text)
{
    const char *at = text + strspn(text, " \t\r\n");
    if (*at && *at != '{' && *at != '[')
        return "it does not start with { or [";
    bool is_quoted = false;
    for (int depth = 0; *at; at++) {
        if (*at == '"')
            is_quoted = !is_quoted;
        else if (is_quoted)
            at += *at == '\\' && at[1];
        else if (strchr("'/#", *at))
            return "it has a comment or a single quote";
        else if (strchr("{[", *at) && ++depth > MAX_DEPTH)
            return "it is nested past the limit of 256";
        else if (strchr("}]", *at) && --depth == 0)
            return at[1 + strspn(at + 1, " \t\r\n")] ? "it has more text after its end" : NULL;
    }
    return NULL;
}

spate_status spate_json_parse(JsonNode **root, const char *text, const char *name,
                              spate_error *error)
{
    text += g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    const char *fault = fault_of(text);
    if (fault)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is not JSON: %s", name, fault);
    g_autoptr(GError) failure = NULL;
    *root = json_from_string(text, &failure);
    if (!*root)
        return SPATE_FAIL(error, SPATE_ERROR_READ, "%s is not JSON: %s", name,
                          failure ? failure->message : "it is empty");
    return SPATE_OK;
}

JsonNode *spate_json_member(JsonNode *node, const char *key)
{
    return node && JSON_NODE_HOLDS_OBJECT(node)
               ? json_object_get_member(json_node_get_object(node), key)
               : NULL;
}

JsonNode *spate_json_element(JsonNode *node, guint index)
{
    JsonArray *array = node && JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
    return array && index < json_array_get_length(array) ? json_array_get_element(array, index)
                                                         : NULL;
}

const char *spate_json_text(JsonNode *node)
{
    return node && json_node_get_value_type(node) == G_TYPE_STRING ? json_node_get_string(node)
                                                                   : NULL;
}

double spate_json_number(JsonNode *node, double fallback)
{
    const GType type = node ? json_node_get_value_type(node) : G_TYPE_NONE;
    return type == G_TYPE_DOUBLE || type == G_TYPE_INT64 ? json_node_get_double(node) : fallback;
}

bool spate_json_is_true(JsonNode *node)
{
    return node && json_node_get_value_type(node) == G_TYPE_BOOLEAN && json_node_get_boolean(node);
}
