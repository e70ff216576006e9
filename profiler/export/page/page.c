#include "profiler/export/page/page.h"

#include "profiler/export/packing.h"
#include "profiler/export/page/template.h"

/* No character of it can end the element that holds it. */
static void put_base64(const uint8_t *bytes, size_t size, FILE *out) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = LP_MIN(size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < count ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            fputc(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
        if (at % 600 == 597) /* mail has a limit on lines */
            fputc('\n', out);
    }
}

void lp_export_page(const struct lp_sheet *sheets, size_t count, FILE *out) {
    struct json_object *list = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, lp_sheet_data(&sheets[i]));
    size_t size;
    const char *text = json_object_to_json_string_length(list, JSON_C_TO_STRING_PLAIN, &size);
    struct lp_buffer packed = {0};
    lp_pack_gzip(&packed, text, size);
    fputs((const char *)lp_page_start, out);
    put_base64(packed.bytes, packed.size, out);
    fputs((const char *)lp_page_end, out);
    lp_buffer_deinit(&packed);
    json_object_put(list);
}
