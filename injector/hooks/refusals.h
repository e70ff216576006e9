/* The functions that are known by name to be unsafe or pointless to hook. Names are the linker's. Context: any thread.
 */
#pragma once

#include <stdbool.h>

/* Static text that follows "it", or NULL. `module` is a file's name. */
const char *lp_refusal_by_name(const char *name, const char *module);

/* Passes over underscores in front, which a C library's aliases have. */
bool lp_name_is_among(const char *name, const char *const *globs);

/* Each system has its own of the rest. The lists end with NULL. */

/* For --waits, as MODULE:GLOB; and the names that the agent has detours for. */
extern const char *const lp_blocking_functions[];
extern const char *const lp_detoured_functions[];

/* Globs for lp_name_is_among(). */
extern const char *const lp_functions_returning_twice[];
extern const char *const lp_unwinding_functions[];

/* The reasons that no other system has, as for lp_refusal_by_name(). */
const char *lp_refusal_by_system(const char *name, const char *module);

/* Whether it behaves by who called it. */
bool lp_name_minds_its_caller(const char *name);

/* Whether it is a piece of a function or of a program's start, which a glob passes over in silence. */
bool lp_name_is_no_entry(const char *name);

/* Whether the file belongs to a language's runtime, in which a glob matches only if it names the file. */
bool lp_module_is_runtime(const char *module);
