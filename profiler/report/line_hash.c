/* The hash is a polynomial of the 100 UTF-16 units from the line's start on, without blanks and with each kind of line
 * break as \n. The number behind it counts the lines so far with that hash. GitHub's upload action computes the same,
 * and warns of a difference. */
#include "profiler/report/line_hash.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/vector.h"

enum {
    WINDOW = 100,
    FACTOR = 37,
    END_OF_FILE = 0xffff
};

typedef LP_VECTOR(uint16_t) unit_list;

static uint32_t take_character(const uint8_t **at) {
    uint32_t code = *(*at)++;
    int more = code < 0x80 ? 0 : code < 0xe0 ? 1 : code < 0xf0 ? 2 : 3;
    for (code &= more ? 0x3fU >> more : 0x7f; more > 0; more--)
        code = code << 6 | (*(*at)++ & 0x3f);
    return code;
}

static unit_list units_of(const char *text) {
    unit_list units = {0};
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t code = take_character(&at);
        if (code == '\r') {
            code = '\n';
            at += *at == '\n';
        }
        if (code > 0xffff) {
            LP_VECTOR_PUSH(&units, (uint16_t)(0xd800 + ((code - 0x10000) >> 10)));
            code = 0xdc00 + (code & 0x3ff);
        }
        if (code != ' ' && code != '\t')
            LP_VECTOR_PUSH(&units, (uint16_t)code);
    }
    LP_VECTOR_PUSH(&units, END_OF_FILE);
    return units;
}

static uint64_t hash_from(const unit_list *units, size_t start) {
    uint64_t hash = 0;
    for (size_t i = start; i < start + WINDOW; i++)
        hash = hash * FACTOR + (i < units->count ? units->items[i] : 0);
    return hash;
}

char *lp_line_hash(const char *text, uint32_t line) {
    unit_list units = units_of(text);
    LP_VECTOR(uint64_t) hashes = {0};
    for (size_t i = 0; i < units.count && hashes.count < line; i++)
        if (i == 0 || units.items[i - 1] == '\n')
            LP_VECTOR_PUSH(&hashes, hash_from(&units, i));
    char *result = NULL;
    if (line > 0 && hashes.count == line) {
        unsigned repeats = 0;
        LP_VECTOR_EACH (hash, &hashes)
            repeats += *hash == hashes.items[line - 1];
        result = lp_format("%" PRIx64 ":%u", hashes.items[line - 1], repeats);
    }
    LP_VECTOR_DEINIT(&hashes);
    LP_VECTOR_DEINIT(&units);
    return result;
}
