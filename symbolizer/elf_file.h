/* Quick questions about an ELF file, answered from its headers.
 * Ownership: `fd` stays the caller's, and its offset does not move. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LP_BUILD_ID_MAX = 32
};

struct lp_build_id {
    uint8_t size; /* 0 if there is none; a longer one is cut to LP_BUILD_ID_MAX */
    uint8_t bytes[LP_BUILD_ID_MAX];
};

struct lp_elf_facts {
    bool is_64_bit;
    bool is_native;       /* built for the processor that limpet was built for */
    bool has_interpreter; /* false for a static program, and for the dynamic loader itself */
    bool has_soname;      /* tells the dynamic loader from a static program */
    struct lp_build_id build_id;
};

/* False if the file is not ELF. */
bool lp_elf_read_facts(int fd, struct lp_elf_facts *ret);

/* Whether it has a dynamic symbol of this name, and defines it. */
bool lp_elf_exports(int fd, const char *name);

/* A descriptor of a copy of this process's vDSO, which the caller closes; or -1. Processes of one kind on one kernel
 * have the same vDSO. */
int lp_elf_open_vdso(void);
