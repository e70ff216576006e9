/* Conveniences over json-c. Text from outside becomes valid UTF-8 on the way in.
 * Ownership: a value added to an object or array belongs to it. Context: one thread at a time. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* NULL gives JSON's null. */
struct json_object *lp_json_text(const char *text);

void lp_json_set_text(struct json_object *object, const char *key, const char *text);
void lp_json_set_flag(struct json_object *object, const char *key, bool value);
void lp_json_set_count(struct json_object *object, const char *key, uint64_t count);

/* With all nine decimals, so that no digit is invented or lost. */
void lp_json_set_seconds(struct json_object *object, const char *key, uint64_t nanoseconds);

/* Each adds an empty container and lends it to the caller to fill. */
struct json_object *lp_json_add_object(struct json_object *object, const char *key);
struct json_object *lp_json_add_array(struct json_object *object, const char *key);
struct json_object *lp_json_append_object(struct json_object *array);

/* Prints the document and releases it. */
void lp_json_print(struct json_object *document, FILE *out);
