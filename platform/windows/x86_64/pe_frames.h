/* What an image's function table says about a frame. The agent makes compact rules of it, and the collector follows
 * all of it. Context: as for platform/windows/pe.h. */
#pragma once

#include "platform/windows/pe.h"

enum {
    LP_PE_MACHINE = IMAGE_FILE_MACHINE_AMD64,
    LP_PE_REGISTERS = 16
};

/* A register, by its DWARF number, plus an offset. */
struct lp_pe_place {
    uint8_t base;
    int32_t offset;
};

struct lp_pe_frame {
    struct lp_pe_place return_address; /* the caller's stack begins above it, unless it is interrupted */
    bool is_interrupted;               /* then the stack pointer is saved too */
    uint16_t saved;                    /* a bit for each register that has a place */
    struct lp_pe_place places[LP_PE_REGISTERS];
};

/* NULL for a function that leaves the stack pointer alone, and for what is no function. */
const RUNTIME_FUNCTION *lp_pe_function_at(const struct lp_pe *pe, uint32_t address);

/* Whether a call can lead to its start. Otherwise it is a part that the compiler has moved away. */
bool lp_pe_function_is_entry(const struct lp_pe *pe, const RUNTIME_FUNCTION *function);

struct lp_unwind_info {
    uint8_t version : 3, flags : 5;
    uint8_t prologue_size, code_count;
    uint8_t frame_register : 4, frame_offset : 4;
    struct lp_unwind_code {
        uint8_t prologue_offset, operation : 4, detail : 4;
    } codes[];
};

/* With all its codes; NULL if it is damaged. */
const struct lp_unwind_info *lp_pe_unwind_info(const struct lp_pe *pe, const RUNTIME_FUNCTION *function);

/* `address` was interrupted if it `is_exact`, and is otherwise a return address minus one. False if the table does not
 * say. */
bool lp_pe_frame_at(const struct lp_pe *pe, uint32_t address, bool is_exact, struct lp_pe_frame *ret);
