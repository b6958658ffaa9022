/* The objects that --json prints. */
#ifndef SPATE_CLI_BATCH_JSON_LINE_H
#define SPATE_CLI_BATCH_JSON_LINE_H

#include <json-glib/json-glib.h>

/* Sets a string member, which is null if `text` is NULL. */
void json_set_text(JsonObject *object, const char *key, const char *text);

/* Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null. */
char *json_line(JsonObject *object);
void json_print_line(JsonObject *object);

#endif
