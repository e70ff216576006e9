#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"

static const char DIGITS[] = "0123456789";

struct lp_shown lp_show_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct lp_shown shown = {0};
    char *at = shown.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return shown;
}

/* Three significant digits in the largest of `units` that the amount reaches. */
static struct lp_shown show_scaled(uint64_t amount, double step, const char *const *units, size_t unit_count) {
    double value = (double)amount;
    size_t unit = 0;
    for (; value >= step - 0.5 && unit + 1 < unit_count; unit++)
        value /= step;
    int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995);
    struct lp_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, value, units[unit]);
    return shown;
}

struct lp_shown lp_show_bytes(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    return show_scaled(bytes, 1024, units, LP_COUNT(units));
}

struct lp_shown lp_show_time(uint64_t nanoseconds) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    return show_scaled(nanoseconds, 1000, units, LP_COUNT(units));
}

struct lp_shown lp_show_share(uint64_t part, uint64_t whole) {
    struct lp_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.1f%%", whole ? 100.0 * (double)part / (double)whole : 0.0);
    return shown;
}

bool lp_parse_count(const char *text, uint64_t *ret) {
    if (!*text || text[strspn(text, DIGITS)])
        return false;
    errno = 0;
    *ret = strtoull(text, NULL, 10);
    return errno == 0;
}

/* How many bytes a unit such as "", "B", "k", "KB" or "KiB" stands for, or 0. */
static uint64_t unit_size(const char *unit) {
    static const char prefixes[] = "kmgt";
    if (!*unit || strcasecmp(unit, "b") == 0)
        return 1;
    const char *prefix = strchr(prefixes, tolower((unsigned char)*unit));
    bool ends_well = !unit[1] || strcasecmp(unit + 1, "b") == 0 || strcasecmp(unit + 1, "ib") == 0;
    return prefix && ends_well ? (uint64_t)1 << (10 * (prefix - prefixes + 1)) : 0;
}

/* How many nanoseconds it stands for, or 0. */
static uint64_t unit_time(const char *unit) {
    static const struct {
        const char *name;
        uint64_t time;
    } units[] = {{"ns", 1},        {"us", LP_MICROSECOND},   {"µs", LP_MICROSECOND},     {"ms", LP_MILLISECOND},
                 {"s", LP_SECOND}, {"m", 60ULL * LP_SECOND}, {"min", 60ULL * LP_SECOND}, {"h", 3600ULL * LP_SECOND}};
    for (size_t i = 0; i < LP_COUNT(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].time;
    return 0;
}

static bool parse_quantity(const char *text, uint64_t (*value_of)(const char *unit), uint64_t *ret) {
    const char *end = text + strspn(text, DIGITS);
    if (*end == '.')
        end += 1 + strspn(end + 1, DIGITS);
    if (end - text <= (*text == '.'))
        return false;
    uint64_t unit = value_of(end + strspn(end, " "));
    double quantity = strtod(text, NULL) * (double)unit;
    if (!unit || quantity >= 0x1p63)
        return false;
    *ret = (uint64_t)quantity;
    return true;
}

bool lp_parse_time(const char *text, uint64_t *ret) {
    return parse_quantity(text, unit_time, ret);
}

bool lp_parse_size(const char *text, uint64_t *ret) {
    return parse_quantity(text, unit_size, ret);
}
