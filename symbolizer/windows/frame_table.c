#include "symbolizer/frame_table.h"

#include "base/memory.h"
#include "dwarf_registers.h"
#include "pe_frames.h"
#include "symbolizer/windows/pe_file.h"

struct lp_frame_table *lp_frame_table_create(int fd) {
    struct lp_pe_file *file;
    lp_error_destroy(lp_pe_file_create(fd, "", &file));
    return (struct lp_frame_table *)file;
}

void lp_frame_table_destroy(struct lp_frame_table *table) {
    lp_pe_file_destroy((struct lp_pe_file *)table);
}

static uint64_t address_of(const struct lp_frame_registers *registers, struct lp_pe_place place) {
    return registers->values[place.base] + (uint64_t)place.offset;
}

static bool load(const struct lp_frame_memory *memory, const struct lp_frame_registers *registers,
                 struct lp_pe_place place, uint64_t *ret) {
    return registers->known >> place.base & 1 && memory->read(memory->context, address_of(registers, place), ret);
}

enum lp_frame_step lp_frame_table_step(struct lp_frame_table *table, uint64_t bias,
                                       const struct lp_frame_memory *memory, struct lp_frame_registers *registers) {
    struct lp_pe_frame frame;
    struct lp_frame_registers caller = *registers;
    uint32_t address = (uint32_t)(registers->pc - !registers->pc_is_exact - bias);
    if (!table || !lp_pe_frame_at(&((struct lp_pe_file *)table)->pe, address, registers->pc_is_exact, &frame) ||
        !load(memory, registers, frame.return_address, &caller.pc))
        return LP_FRAME_STUCK;
    caller.pc_is_exact = frame.is_interrupted;
    caller.values[LP_DWARF_SP] = address_of(registers, frame.return_address) + sizeof caller.pc;
    for (unsigned number = 0; number < LP_PE_REGISTERS; number++) {
        uint64_t bit = (uint64_t)1 << number;
        if (frame.saved & bit)
            caller.known = load(memory, registers, frame.places[number], &caller.values[number]) ? caller.known | bit
                                                                                                 : caller.known & ~bit;
    }
    *registers = caller;
    return LP_FRAME_STEPPED;
}
