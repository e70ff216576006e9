/* Reads the dynamic sections of loaded objects. It stands in for dlsym(), which takes the loader's lock, allocates
 * when it fails, and changes what dlerror() says.
 * Context: signal-safe, but the object must not be unloaded meanwhile. */
#pragma once

#include <link.h>

#include "agent/linux/libc_imports.h"

/* Not by strcmp(), which is itself looked up by name. Of a library's many thousands of names, most differ early on. */
static inline bool lp_names_match(const char *a, const char *b) {
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

/* The executable. The other objects follow it in the order in which the loader searches them. */
const struct link_map *lp_first_object(void);

const struct link_map *lp_own_object(void);

/* The C library, if it is `from` or comes after that; or NULL. */
const struct link_map *lp_libc_object(const struct link_map *from);

/* Whether the agent was loaded into a running process, so that the loader binds no call to its hooks. */
bool lp_agent_is_late(void);

/* The object with a malloc that the program reaches without passing the hook, or NULL. */
const struct link_map *lp_allocator_ahead(void);

/* NULL if there is none. */
const Elf64_Dyn *lp_object_entry(const struct link_map *object, Elf64_Sxword tag);

/* Empty if there is none. */
const char *lp_object_soname(const struct link_map *object);

/* Whether `object` lists `library` among its dependencies. */
bool lp_object_needs(const struct link_map *object, const struct link_map *library);

/* The default version of a symbol that `object` defines, or NULL. */
const Elf64_Sym *lp_object_symbol(const struct link_map *object, const char *name);

/* The address of the default version of a function that `object` defines, or NULL. */
void *lp_object_function(const struct link_map *object, const char *name);

/* The same for a version that is kept only for old programs. */
void *lp_object_old_function(const struct link_map *object, const char *name);

/* The first object from `from` on that defines the function, or NULL. */
const struct link_map *lp_object_defining(const struct link_map *from, const char *name);

/* Each function that the object exports. pre: it has a DT_HASH table. */
void lp_object_each_function(const struct link_map *object,
                             void (*visit)(const Elf64_Sym *, const char *name, void *context), void *context);

/* A word in which the loader puts the address of a function. */
struct lp_import {
    const char *name;
    uintptr_t *slot;
    uint32_t symbol;     /* its number in the object */
    bool may_be_unbound; /* the loader may fill it in only at the first call */
};

/* The version that the object asks for; empty if none. */
const char *lp_import_version(const struct link_map *object, const struct lp_import *import);

void lp_object_each_import(const struct link_map *object, void (*visit)(const struct lp_import *, void *context),
                           void *context);
