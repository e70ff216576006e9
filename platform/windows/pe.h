/* A PE image, whether it is loaded or still a file. An address in it is relative to its start.
 * Context: any thread, also while another is suspended; takes no lock and allocates nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <windows.h>

struct lp_pe {
    const IMAGE_NT_HEADERS64 *headers;
    /* NULL unless the image has all those bytes. */
    const void *(*bytes_at)(const struct lp_pe *pe, uint32_t address, uint32_t size);
};

/* One of the tables that the headers list, or NULL. */
const void *lp_pe_directory(const struct lp_pe *pe, unsigned index, uint32_t *size);

/* How a linker refers to the PDB that it wrote. */
struct lp_pdb_link {
    char signature[4];
    GUID guid;
    uint32_t age;
    char path[]; /* with a NUL */
};

/* NULL if there is none. */
const struct lp_pdb_link *lp_pe_pdb_link(const struct lp_pe *pe);

enum {
    LP_PE_ID_SIZE_MAX = 32
};

/* Writes what tells this build from others, and returns its size. */
size_t lp_pe_build_id(const struct lp_pe *pe, uint8_t ret[LP_PE_ID_SIZE_MAX]);

/* Gives the export with this place among those that have names. False after the last. `name` is NULL for one that is
 * damaged, or that only forwards to another module. */
bool lp_pe_export(const struct lp_pe *pe, uint32_t index, const char **name, uint32_t *address);

/* NULL unless a NUL follows within the image. */
const char *lp_pe_text(const struct lp_pe *pe, uint32_t address);
