/* The catalog's entries in words, as reports, warnings and viewers all have them. Context: any thread. */
#pragma once

#include "base/units.h"
#include "profiler/event/catalog.h"

/* The program's file name and its arguments, quoted where a shell would need it. The caller frees it. */
char *lp_command_text(const struct lp_catalog *catalog, uint32_t process);

/* "exit 0", "SIGSEGV", "exec" and so on. */
struct lp_shown lp_show_ending(const struct lp_process *process);

/* As in "it died by a signal". pre: it lacks a scan. */
const char *lp_why_not_scanned(const struct lp_process *process);

const char *lp_lock_kind_name(enum lp_lock_kind kind);
