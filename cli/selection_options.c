#include "cli/selection_options.h"

#include "base/units.h"
#include "profiler/analysis/selection.h"

static struct lp_error *take_process(void *settings, const char *value) {
    LP_VECTOR_PUSH(&((struct lp_selection *)settings)->included, value);
    return NULL;
}

static struct lp_error *take_excluded(void *settings, const char *value) {
    LP_VECTOR_PUSH(&((struct lp_selection *)settings)->excluded, value);
    return NULL;
}

static struct lp_error *take_pid(void *settings, const char *value) {
    uint64_t pid;
    if (!lp_parse_count(value, &pid) || pid > UINT32_MAX)
        return lp_errorf("expected a process id");
    LP_VECTOR_PUSH(&((struct lp_selection *)settings)->pids, (uint32_t)pid);
    return NULL;
}

const struct lp_option lp_selection_option_table[] = {
    {LP_HEADING("Selection")},
    {"process", 0, "GLOB", "Only programs of this name; may be repeated", take_process},
    {"exclude-process", 0, "GLOB", "No programs of this name; may be repeated", take_excluded},
    {"pid", 0, "PID", "Only this process; may be repeated", take_pid},
    {0},
};

struct lp_error *lp_take_from(void *settings, const char *value) {
    return lp_moment_parse(value, &((struct lp_period *)settings)->from);
}

struct lp_error *lp_take_to(void *settings, const char *value) {
    return lp_moment_parse(value, &((struct lp_period *)settings)->to);
}

const struct lp_option lp_period_option_table[] = {
    {"from", 0, "TIME|MARK", "Only what came after this", lp_take_from},
    {"to", 0, "TIME|MARK", "Only up to this", lp_take_to},
    {0},
};
