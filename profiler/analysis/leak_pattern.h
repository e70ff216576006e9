/* One pattern of LeakSanitizer's, as it applies to limpet's names. LeakSanitizer's name of a C++ function has its
 * parameters, and for a template its return type; limpet's has neither.
 * Ownership: it owns its storage. Context: any thread. */
#pragma once

#include <stdbool.h>

struct lp_leak_pattern {
    char *glob;
    char *function_glob; /* without the parameters; or NULL */
    char *template_glob; /* without the return type too; or NULL */
};

struct lp_leak_pattern lp_leak_pattern_make(const char *text);
void lp_leak_pattern_deinit(struct lp_leak_pattern *pattern);

/* Whether any name would do for it, or any module's path. */
bool lp_leak_pattern_matches_all(const char *text);

bool lp_leak_pattern_matches_path(const struct lp_leak_pattern *pattern, const char *path);
bool lp_leak_pattern_matches_function(const struct lp_leak_pattern *pattern, const char *name);
