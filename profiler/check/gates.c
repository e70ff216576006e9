#include "profiler/check/gates.h"

#include <string.h>

#include "base/units.h"

enum {
    MILLION = 1000000
};

static bool parse_percentage(const char *text, uint64_t *millionths) {
    char *end;
    double percent = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.") || strcmp(end + strspn(end, " "), "%") != 0 ||
        percent > 1e12)
        return false;
    *millionths = (uint64_t)(percent * (MILLION / 100.0) + 0.5);
    return true;
}

struct lp_error *lp_limit_parse(struct lp_limit *limit, enum lp_quantity quantity, const char *text) {
    static const struct {
        bool (*parse)(const char *text, uint64_t *ret);
        const char *example;
    } forms[] = {
        [LP_QUANTITY_ALLOCATIONS] = {lp_parse_count, "a count such as 1000, or +10"},
        [LP_QUANTITY_PEAK_BYTES] = {lp_parse_size, "a size such as 64MiB, or +512k"},
        [LP_QUANTITY_TIME] = {lp_parse_time, "a time such as 16ms, or +2ms"},
    };
    bool is_relative = *text == '+';
    *limit = (struct lp_limit){quantity, is_relative ? LP_LIMIT_ADDED : LP_LIMIT_ABSOLUTE, .text = text};
    if (is_relative && parse_percentage(text + 1, &limit->amount))
        limit->kind = LP_LIMIT_MILLIONTHS;
    else if (!forms[quantity].parse(text + is_relative, &limit->amount))
        return lp_errorf("expected %s or +5%% over the baseline", forms[quantity].example);
    return NULL;
}

uint64_t lp_limit_value(const struct lp_limit *limit, uint64_t baseline) {
    if (limit->kind == LP_LIMIT_ABSOLUTE)
        return limit->amount;
    __uint128_t added = limit->kind == LP_LIMIT_ADDED ? limit->amount : (__uint128_t)baseline * limit->amount / MILLION;
    return (uint64_t)LP_MIN(baseline + added, UINT64_MAX);
}

bool lp_gates_have_role(const struct lp_gates *gates, unsigned roles) {
    LP_VECTOR_EACH (gate, &gates->zones)
        if (gate->role & roles)
            return true;
    return false;
}

const struct lp_limit *lp_gates_relative_limit(const struct lp_gates *gates) {
    LP_VECTOR_EACH (limit, &gates->heap_limits)
        if (limit->kind != LP_LIMIT_ABSOLUTE)
            return limit;
    LP_VECTOR_EACH (gate, &gates->zones)
        if (gate->limit.kind != LP_LIMIT_ABSOLUTE)
            return &gate->limit;
    return NULL;
}

void lp_gates_deinit(struct lp_gates *gates) {
    lp_suppressions_deinit(&gates->suppressions);
    LP_VECTOR_DEINIT(&gates->heap_limits);
    LP_VECTOR_DEINIT(&gates->zones);
}
