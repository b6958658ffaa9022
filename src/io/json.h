/* Each getter accepts NULL or a node of the wrong type, and then returns NULL or the fallback. */
#ifndef SPATE_IO_JSON_H
#define SPATE_IO_JSON_H

#include <json-glib/json-glib.h>

#include "core/error.h"

/* `name` is the file's, for the message. */
spate_status spate_json_parse(JsonNode **root, const char *text, const char *name,
                              spate_error *error);

JsonNode *spate_json_member(JsonNode *node, const char *key);
JsonNode *spate_json_element(JsonNode *node, guint index);
const char *spate_json_text(JsonNode *node);
double spate_json_number(JsonNode *node, double fallback);
bool spate_json_is_true(JsonNode *node);

#endif
