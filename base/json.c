#include "base/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

struct json_object *lp_json_text(const char *text) {
    if (!text)
        return NULL;
    char *valid = lp_text_valid_utf8(text);
    struct json_object *value = lp_allocated(json_object_new_string(valid));
    free(valid);
    return value;
}

static struct json_object *add(struct json_object *object, const char *key, struct json_object *value) {
    json_object_object_add(object, key, lp_allocated(value));
    return value;
}

void lp_json_set_text(struct json_object *object, const char *key, const char *text) {
    json_object_object_add(object, key, lp_json_text(text));
}

void lp_json_set_flag(struct json_object *object, const char *key, bool value) {
    json_object_object_add(object, key, json_object_new_boolean(value));
}

void lp_json_set_count(struct json_object *object, const char *key, uint64_t count) {
    add(object, key, json_object_new_uint64(count));
}

void lp_json_set_seconds(struct json_object *object, const char *key, uint64_t nanoseconds) {
    char digits[32];
    snprintf(digits, sizeof digits, "%" PRIu64 ".%09" PRIu64, nanoseconds / LP_SECOND, nanoseconds % LP_SECOND);
    add(object, key, json_object_new_double_s((double)nanoseconds / LP_SECOND, digits));
}

struct json_object *lp_json_add_object(struct json_object *object, const char *key) {
    return add(object, key, json_object_new_object());
}

struct json_object *lp_json_add_array(struct json_object *object, const char *key) {
    return add(object, key, json_object_new_array());
}

struct json_object *lp_json_append_object(struct json_object *array) {
    struct json_object *object = lp_allocated(json_object_new_object());
    json_object_array_add(array, object);
    return object;
}

void lp_json_print(struct json_object *document, FILE *out) {
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    /* json-c leaves DEL and the C1 controls as they are, and a terminal may obey them. */
    for (const char *at = json_object_to_json_string_ext(document, style); *at; at++) {
        size_t plain = strcspn(at, "\x7f\xc2");
        fwrite(at, 1, plain, out);
        at += plain;
        if (!*at)
            break;
        if (*at == '\x7f' || (unsigned char)at[1] < 0xa0)
            fprintf(out, "\\u%04x", (unsigned char)(*at == '\x7f' ? *at : *++at));
        else
            fputc(*at, out);
    }
    fputc('\n', out);
    json_object_put(document);
}
