/* Unwinds one frame by a binary's complete call frame information: any register, any DWARF expression, from .eh_frame
 * or .debug_frame. It finishes the stacks that the agent's compact rules cannot.
 * Context: one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    LP_DWARF_REGISTERS = 33
};

struct lp_frame_registers {
    uint64_t values[LP_DWARF_REGISTERS]; /* by DWARF register number */
    uint64_t known;                      /* a bit for each value */
    uint64_t pc;
    bool pc_is_exact; /* the frame was interrupted at `pc`; otherwise `pc` is a return address */
};

/* The memory of the thread being unwound. */
struct lp_frame_memory {
    bool (*read)(void *context, uint64_t address, uint64_t *ret);
    void *context;
};

enum lp_frame_step {
    LP_FRAME_STEPPED,   /* the registers are now the caller's */
    LP_FRAME_OUTERMOST, /* the table says that there is no caller */
    LP_FRAME_STUCK,     /* no entry for this address, or a register or word that it needs is missing */
};

struct lp_frame_table;

/* NULL if the file has no such information. Duplicates `fd`, which stays the caller's. */
struct lp_frame_table *lp_frame_table_create(int fd);

/* Accepts NULL. */
void lp_frame_table_destroy(struct lp_frame_table *table);

/* `bias` is what the loader added to the binary's file addresses. `table` is NULL for code that has none. */
enum lp_frame_step lp_frame_table_step(struct lp_frame_table *table, uint64_t bias,
                                       const struct lp_frame_memory *memory, struct lp_frame_registers *registers);
