/* The functions that are known by name to be unsafe or pointless to hook. Names are the linker's. Context: any thread.
 */
#pragma once

#include <stdbool.h>

/* For --waits, as MODULE:GLOB; and the names that the agent has detours for. Both end with NULL. */
extern const char *const lp_blocking_functions[];
extern const char *const lp_detoured_functions[];

/* Whether it behaves by who called it. */
bool lp_name_minds_its_caller(const char *name);

/* Static text that follows "it", or NULL. `module` is a file's name. */
const char *lp_refusal_by_name(const char *name, const char *module);

/* Whether it is a piece of a function or of a program's start, which a glob passes over in silence. */
bool lp_name_is_no_entry(const char *name);

/* Whether the file belongs to a language's runtime, in which a glob matches only if it names the file. */
bool lp_module_is_runtime(const char *module);
