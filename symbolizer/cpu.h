/* What the symbolizer knows about the processor that limpet is built for. Context: any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/cursor.h"
#include "symbolizer/frame_table.h"

/* Registers go by their DWARF numbers. */
struct lp_cpu {
    uint16_t elf_machine;
    unsigned register_count; /* of those that unwinding follows */
    unsigned stack_pointer, program_counter;
    uint64_t kept_registers; /* a bit for each that a frame leaves alone unless its table says otherwise */
    unsigned least_plt_entry, greatest_plt_entry; /* in bytes */
    uint8_t argument_registers[6];
};

extern const struct lp_cpu lp_cpu;

/* Where a return address leads: without a signature, where the processor has those. */
uint64_t lp_cpu_code_address(uint64_t return_address);

/* Steps over a signal handler's frame, where those have no unwind tables. False if the registers are not at one. */
bool lp_cpu_step_over_signal(const struct lp_frame_memory *memory, struct lp_frame_registers *registers);

/* Finds the GOT slot through which the PLT entry at `address` jumps. False if `code` is no such entry. */
bool lp_cpu_plt_slot(struct lp_cursor code, uint64_t address, uint64_t *ret);
