/* What a loaded object's program headers say. Context: signal-safe and lock-free. */
#pragma once

#include <link.h>

#include "agent/unwind/eh_frame.h"

struct lp_module {
    const struct link_map *object;
    const Elf64_Phdr *headers;
    size_t header_count;
    struct lp_range range; /* for the loader, only up to a gap */
};

/* False if no loaded object holds `address`. Over a libc that is not supported, it goes by
 * lp_each_module_by_loader(). */
bool lp_module_at(uintptr_t address, struct lp_module *ret);

/* All but the agent. pre: none is being loaded or unloaded. */
void lp_each_module(void (*visit)(const struct lp_module *module));

/* All, the agent too, over any C library. It takes the loader's lock, and leaves each `range` empty. */
void lp_each_module_by_loader(void (*visit)(const struct lp_module *module, void *context), void *context);

/* The memory of the first segment of this type; empty if there is none. */
struct lp_range lp_module_segment(const struct lp_module *module, uint32_t type);

/* The loaded segment that holds `address` and has all these permissions; empty if there is none. */
struct lp_range lp_module_segment_at(const struct lp_module *module, uintptr_t address, uint32_t flags);

/* Also where the loader has made it read-only. False if that is forbidden. pre: the loader is not relocating it. */
bool lp_module_overwrite(const struct lp_module *module, const uintptr_t *word, uintptr_t value);

/* PROT_EXEC, and whatever else the loader has guarded its code with. */
int lp_module_code_protection(const struct lp_module *module);

/* Empty if there is none. */
struct lp_range lp_module_build_id(const struct lp_module *module);

bool lp_module_has_go(const struct lp_module *module);

/* That of limpet.h, or NULL. */
struct limpet_link *lp_module_link(const struct lp_module *module);
