/* The memory and the modules of another process. Ownership: owns its files and tables. Context: one thread at a time.
 */
#pragma once

#include <elf.h>
#include <stddef.h>

#include "base/vector.h"
#include "symbolizer/frame_table.h"

struct lp_target_region {
    uint64_t start, end;
};

struct lp_target_module {
    uint64_t start, end, bias, entry, inode;
    char *path;
    int fd; /* its file, or else a copy of what is mapped of that; or -1 */
    struct lp_frame_table *table;
    uint64_t names, symbols, gnu_hash, hash; /* the addresses of its dynamic tables, or 0 */
    struct lp_target_region locking[16];     /* the functions that hold a lock which dlopen() needs */
    bool is_executable, is_libc, is_loader, is_agent, is_injected, has_malloc;
    bool is_mapped;
};

struct lp_target {
    uint32_t pid;
    uint32_t tid; /* of a live thread, since /proc shows nothing for a first thread that has ended */
    int memory;
    LP_VECTOR(struct lp_target_module) modules;
    LP_VECTOR(struct lp_target_region) regions;
};

/* Each reads the process as it is now. False if it has ended, or may not be read. The first needs its deinit even so.
 */
bool lp_target_init(struct lp_target *target, uint32_t pid);
bool lp_target_refresh(struct lp_target *target);
void lp_target_deinit(struct lp_target *target);

bool lp_target_read(const struct lp_target *target, uint64_t address, void *bytes, size_t size);
bool lp_target_write(const struct lp_target *target, uint64_t address, const void *bytes, size_t size);

/* Each gives NULL if there is none, and is valid until the next refresh. */
struct lp_target_module *lp_target_module_at(const struct lp_target *target, uint64_t address);
const struct lp_target_module *lp_target_libc(const struct lp_target *target);
const struct lp_target_module *lp_target_agent(const struct lp_target *target);
const struct lp_target_module *lp_target_injected(const struct lp_target *target);
const struct lp_target_region *lp_target_region_at(const struct lp_target *target, uint64_t address);

/* From target_module.c. It reads the process's memory, since the file may be gone. False if there is no ELF header at
 * the module's start. */
bool lp_target_module_load(const struct lp_target *target, struct lp_target_module *module);
void lp_target_module_deinit(struct lp_target_module *module);

bool lp_target_module_locks_at(const struct lp_target_module *module, uint64_t address);

/* Where the module has a function that it exports; empty if it has not. Accepts NULL. */
struct lp_target_region lp_target_function(const struct lp_target *target, const struct lp_target_module *module,
                                           const char *name);
