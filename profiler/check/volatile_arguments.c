/* Names are compared word by word. A word is a run of tokens, which are letters, digits and underscores, and of the
 * punctuation between them, which must agree. */
#include "profiler/check/volatile_arguments.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* One that a person would choose for a case: small, round, or a power of two. */
static bool is_deliberate(const char *digits) {
    uint64_t number = strtoull(digits, NULL, 10);
    return number < 100 || number % (number < 1000 ? 10 : 100) == 0 || (number & (number - 1)) == 0;
}

/* Whether they are alike but for their numbers. `has_odd_number` tells of those that differ. */
static bool differ_in_numbers(const char *a, const char *b, bool *has_odd_number) {
    while (*a && *b) {
        size_t in_a = strspn(a, DIGITS), in_b = strspn(b, DIGITS);
        if (!in_a || !in_b) {
            if (*a++ != *b++)
                return false;
            continue;
        }
        if (in_a != in_b || strncmp(a, b, in_a) != 0)
            *has_odd_number |= !is_deliberate(a) || !is_deliberate(b);
        a += in_a;
        b += in_b;
    }
    return !*a && !*b;
}

static bool is_hexadecimal(const char *token) {
    token += strncmp(token, "0x", 2) == 0 ? 2 : 0;
    return strlen(token) >= 4 && !token[strspn(token, HEX_DIGITS)];
}

/* The length of the UUID that starts here, or 0. Its short groups may look like words or like small numbers. */
static size_t uuid_length(const char *text) {
    static const size_t groups[] = {8, 4, 4, 4, 12};
    const char *at = text;
    for (size_t i = 0; i < LP_COUNT(groups); i++) {
        if ((i > 0 && *at++ != '-') || strspn(at, HEX_DIGITS) != groups[i])
            return 0;
        at += groups[i];
    }
    return (size_t)(at - text);
}

static bool could_be_seed(const char *token) {
    return strpbrk(token, DIGITS) || is_hexadecimal(token);
}

/* Whether it has rare letters, or breaks the patterns of snake_case and CamelCase, as most of what mktemp makes up
 * does. */
static bool looks_random(const char *token) {
    const char *rare = strpbrk(token, "jqxzJQXZ");
    if (rare && strpbrk(rare + 1, "jqxzJQXZ"))
        return true;
    bool has_both_cases = strpbrk(token, LOWER) && strpbrk(token, UPPER);
    for (const char *at = token; *at;) {
        size_t capitals = strspn(at, UPPER), small = strspn(at + capitals, LOWER), length = capitals + small;
        if (length == 0) {
            if (isdigit((unsigned char)*at) && isalpha((unsigned char)at[1]))
                return true;
            at++;
            continue;
        }
        const char *word = at + (capitals ? capitals - 1 : 0);
        bool has_vowel = strcspn(word, "aeiouyAEIOU") < (size_t)(at + length - word);
        if (has_both_cases && (length == 1 || capitals == 2 || (small && !has_vowel && small != 2)))
            return true;
        at += length;
    }
    return false;
}

/* From the first character in which they differ to the last; 0 unless they are equally long. */
static size_t differing_length(const char *a, const char *b) {
    size_t first = 0, end = strlen(a);
    if (strlen(b) != end)
        return 0;
    while (first < end && a[first] == b[first])
        first++;
    while (end > first && a[end - 1] == b[end - 1])
        end--;
    return end - first;
}

/* One from the range that kernels hand out, or an unprivileged one behind -p or a colon. */
static bool looks_like_port(const char *token, const char *context) {
    static const char *const leads[] = {"*-p-", "*:", NULL};
    char *end;
    uint64_t number = strtoull(token, &end, 10);
    return !*end && number <= UINT16_MAX && number >= (lp_glob_matches_any(leads, context) ? 1024U : 32768U);
}

/* `context` is as context_of() gives it. */
static enum lp_variation compare_tokens(const char *a, const char *b, const char *context, bool is_time) {
    static const char *const of_ports[] = {"*-port-", "*-pid-", "*-fd-", "*-localhost:", "*-0-0-0-0:", NULL};
    static const char *const of_seeds[] = {"*seed-", "*-rand-", "*-random-", "*-nonce-", "*-time-", "*stamp-", NULL};
    if (strcmp(a, b) == 0)
        return LP_SAME_COMMAND;
    bool has_odd_number = false;
    if (uuid_length(a) && uuid_length(b))
        return strstr(context, "tmp") ? LP_MUST_VARY : LP_LIKELY_VARIES;
    if (differ_in_numbers(a, b, &has_odd_number)) {
        if (lp_glob_matches_any(of_ports, context))
            return LP_MUST_VARY;
        if (has_odd_number && looks_like_port(a, context) && looks_like_port(b, context))
            return LP_LIKELY_VARIES;
        return has_odd_number || is_time || lp_glob_matches_any(of_seeds, context) ? LP_MAY_VARY : LP_OTHER_COMMAND;
    }
    bool is_made_up = differing_length(a, b) >= 4;
    if (is_made_up && (strncmp(a, "tmp", 3) == 0 || strstr(context, "tmp") || lp_glob_matches("*-temp-", context)))
        return LP_MUST_VARY;
    bool is_hash = is_hexadecimal(a) && is_hexadecimal(b) && (strpbrk(a, DIGITS) || strpbrk(b, DIGITS));
    bool is_seed = lp_glob_matches("*seed-", context) && (could_be_seed(a) || could_be_seed(b));
    return is_hash || is_seed || (is_made_up && (looks_random(a) || looks_random(b))) ? LP_MAY_VARY : LP_OTHER_COMMAND;
}

/* A UUID is one token, also behind an underscore. */
static size_t token_length(const char *text) {
    size_t length = strspn(text, DIGITS LOWER UPPER "_");
    for (size_t i = 1; i < length; i++)
        if (text[i - 1] == '_' && uuid_length(text + i))
            return i;
    return uuid_length(text) ? uuid_length(text) : length;
}

/* A seed may be negative in one run alone. */
static const char *skip_sign(const char *at) {
    return at + (at[0] == '-' && isdigit((unsigned char)at[1]) && strchr("= ", at[-1]));
}

/* What leads up to the token, from the start of its word or of an option before that. It is in lower case, with a dash
 * between words and a 0 for each number: "-http-port-" for --httpPort=, and "-0-0-0-0:" for an address.
 * The caller frees it. */
static char *context_of(const char *name, const char *token) {
    const char *word = memrchr(name, ' ', (size_t)(token - name)), *before = memrchr(name, ' ', (size_t)(word - name));
    struct lp_buffer context = {0};
    for (const char *at = before && before[1] == '-' ? before : word; at < token; at++) {
        unsigned char letter = (unsigned char)*at;
        if (isupper(letter) && islower((unsigned char)at[-1]))
            lp_buffer_put_text(&context, "-");
        if (isalpha(letter) || letter == ':')
            lp_buffer_put_text(&context, (char[]){(char)tolower(letter), '\0'});
        else if (!isdigit(letter) || !isdigit((unsigned char)at[1]))
            lp_buffer_put_text(&context, isdigit(letter) ? "0" : "-");
    }
    return lp_buffer_take_text(&context);
}

/* Whether the word around the token has a date or a time of day, as in 2024-05-17 or 09:30:00. */
static bool is_in_time(const char *name, const char *token) {
    const char *start = (const char *)memrchr(name, ' ', (size_t)(token - name)) + 1;
    char *shape = lp_memdup(start, strcspn(start, " "));
    for (char *at = shape; *at; at++)
        *at = isdigit((unsigned char)*at) ? '0' : *at;
    bool is_time = strstr(shape, "0000-00-00") || strstr(shape, "00:00:00");
    free(shape);
    return is_time;
}

enum lp_variation lp_variation_between(const char *name, const char *other) {
    size_t program = strcspn(name, " ");
    if (strncmp(name, other, program + 1) != 0)
        return LP_OTHER_COMMAND;
    enum lp_variation least = LP_SAME_COMMAND;
    const char *a = name + program, *b = other + program;
    while (*a && *b && least != LP_OTHER_COMMAND) {
        const char *token = skip_sign(a), *other_token = skip_sign(b);
        size_t length = token_length(token), other_length = token_length(other_token);
        if (!length || !other_length) {
            least = *a++ == *b++ ? least : LP_OTHER_COMMAND;
            continue;
        }
        if (length != other_length || strncmp(token, other_token, length) != 0) {
            char *text = lp_memdup(token, length), *other_text = lp_memdup(other_token, other_length);
            char *context = context_of(name, a);
            enum lp_variation variation = compare_tokens(text, other_text, context, is_in_time(name, a));
            least = LP_MIN(least, variation);
            free(context);
            free(other_text);
            free(text);
        } else if ((token == a) != (other_token == b)) { /* -1 and 1 */
            return LP_OTHER_COMMAND;
        }
        a = token + length;
        b = other_token + other_length;
    }
    return *a || *b ? LP_OTHER_COMMAND : least;
}

static bool is_round(uint64_t number) {
    return number < 10 || number % 10 == 0 || (number & (number - 1)) == 0;
}

/* LP_OTHER_COMMAND unless they are alike but for their numbers and the signs of those. */
static enum lp_variation compare_numbers(const char *a, const char *b) {
    enum lp_variation variation = LP_NEXT_CASE;
    while (*a && *b) {
        const char *digits = a + (*a == '-'), *other_digits = b + (*b == '-');
        size_t length = strspn(digits, DIGITS), other_length = strspn(other_digits, DIGITS);
        if (!length || !other_length) {
            if (*a++ != *b++)
                return LP_OTHER_COMMAND;
            continue;
        }
        uint64_t number = strtoull(digits, NULL, 10), other = strtoull(other_digits, NULL, 10);
        if (LP_MAX(number, other) - LP_MIN(number, other) > 1 && !(is_round(number) && is_round(other)))
            variation = LP_COULD_VARY;
        a = digits + length;
        b = other_digits + other_length;
    }
    return *a || *b ? LP_OTHER_COMMAND : variation;
}

/* Whether it reads as words with punctuation between them. A word may end in a number, as sha256 does. */
static bool is_plain(const char *text, size_t length) {
    char *copy = lp_memdup(text, length);
    bool has_both_cases = strpbrk(copy, LOWER) && strpbrk(copy, UPPER), are_words = true;
    for (size_t at = 0; at < length && are_words; at++) {
        char *word = copy + at;
        size_t size = strspn(word, DIGITS LOWER UPPER);
        word[size] = '\0';
        are_words = !isdigit((unsigned char)*word) && !looks_random(word) &&
                    !(has_both_cases && size > 0 && strcspn(word, DIGITS) < LP_MAX(2, LP_MIN(size, 3)));
        at += size;
    }
    free(copy);
    return are_words;
}

/* Only what lies between their common start and end counts. Made-up names are mostly of one length. */
static bool differ_in_plain_words(const char *a, const char *b) {
    size_t start = 0, end = strlen(a), other_end = strlen(b);
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        start = isalnum((unsigned char)a[i]) ? start : i + 1;
    for (size_t i = end, j = other_end; i > start && j > start && a[i - 1] == b[j - 1]; i--, j--) {
        if (!isalnum((unsigned char)a[i - 1])) {
            end = i - 1;
            other_end = j - 1;
        }
    }
    bool is_first_plain = is_plain(a + start, end - start), is_second_plain = is_plain(b + start, other_end - start);
    return end == other_end ? is_first_plain && is_second_plain : is_first_plain || is_second_plain;
}

/* `before` is the name up to these two words. */
static enum lp_variation compare_words_loosely(const char *before, const char *a, const char *b) {
    enum lp_variation variation = compare_numbers(a, b);
    if (variation == LP_COULD_VARY || (variation == LP_OTHER_COMMAND && !differ_in_plain_words(a, b)))
        return LP_COULD_VARY;
    char *name = lp_format("%s%s", before, a), *other = lp_format("%s%s", before, b);
    variation = lp_variation_between(name, other) >= LP_MAY_VARY ? LP_COULD_VARY : variation;
    free(other);
    free(name);
    return variation;
}

enum lp_variation lp_loose_variation_between(const char *name, const char *other) {
    size_t program = strcspn(name, " ");
    if (strncmp(name, other, program + 1) != 0)
        return LP_OTHER_COMMAND;
    enum lp_variation least = LP_COULD_VARY;
    const char *a = name + program, *b = other + program;
    while (*a && *b && least != LP_OTHER_COMMAND) {
        size_t length = strcspn(++a, " "), other_length = strcspn(++b, " ");
        if (length != other_length || strncmp(a, b, length) != 0) {
            char *before = lp_memdup(name, (size_t)(a - name));
            char *word = lp_memdup(a, length), *other_word = lp_memdup(b, other_length);
            enum lp_variation variation = compare_words_loosely(before, word, other_word);
            least = LP_MIN(least, variation);
            free(other_word);
            free(word);
            free(before);
        }
        a += length;
        b += other_length;
    }
    return *a || *b ? LP_OTHER_COMMAND : least;
}

bool lp_differ_in_at_most(const char *name, const char *other, size_t count) {
    for (size_t differing = 0;; name++, other++) {
        while (*name == *other && *name)
            name++, other++;
        if (!*name && !*other)
            return true;
        if (++differing > count)
            return false;
        name += strcspn(name, " ");
        other += strcspn(other, " ");
        if (!*name || !*other)
            return *name == *other;
    }
}
