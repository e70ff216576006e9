/* The format is in Microsoft's "x64 exception handling". */
#include "pe_frames.h"

#include <string.h>

#include "dwarf_registers.h"

enum operation {
    PUSH,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME,
    SAVE,
    SAVE_FAR,
    EPILOGUE,
    SPARE,
    SAVE_VECTOR,
    SAVE_VECTOR_FAR,
    MACHINE_FRAME
};

enum {
    WORD_SIZE = 8,
    CHAIN_MAX = 32
};

static const uint8_t DWARF_NUMBERS[LP_PE_REGISTERS] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

const RUNTIME_FUNCTION *lp_pe_function_at(const struct lp_pe *pe, uint32_t address) {
    uint32_t size;
    const RUNTIME_FUNCTION *table = lp_pe_directory(pe, IMAGE_DIRECTORY_ENTRY_EXCEPTION, &size);
    for (size_t low = 0, high = size / sizeof *table; low < high;) {
        size_t middle = (low + high) / 2;
        if (address < table[middle].BeginAddress)
            high = middle;
        else if (address >= table[middle].EndAddress)
            low = middle + 1;
        else
            return &table[middle];
    }
    return NULL;
}

static uint32_t size_with_codes(const struct lp_unwind_info *info) {
    return (uint32_t)(sizeof *info + (info->code_count + 1U) / 2 * 2 * sizeof *info->codes);
}

const struct lp_unwind_info *lp_pe_unwind_info(const struct lp_pe *pe, const RUNTIME_FUNCTION *function) {
    const struct lp_unwind_info *info = pe->bytes_at(pe, function->UnwindData, sizeof *info);
    bool is_known = info && !(function->UnwindData & 1) && (info->version == 1 || info->version == 2);
    return is_known ? pe->bytes_at(pe, function->UnwindData, size_with_codes(info)) : NULL;
}

static unsigned slots_of(struct lp_unwind_code code) {
    static const uint8_t slots[16] = {1, 2, 1, 1, 2, 3, 2, 3, 2, 3, 1};
    return slots[code.operation] + (code.operation == ALLOCATE_LARGE && code.detail ? 1U : 0U);
}

bool lp_pe_function_is_entry(const struct lp_pe *pe, const RUNTIME_FUNCTION *function) {
    const struct lp_unwind_info *info = lp_pe_unwind_info(pe, function);
    return info && !(info->flags & UNW_FLAG_CHAININFO) && (info->prologue_size > 0 || info->code_count == 0);
}

static void note_saved(struct lp_pe_frame *frame, unsigned number, struct lp_pe_place place) {
    frame->saved |= (uint16_t)(1 << DWARF_NUMBERS[number]);
    frame->places[DWARF_NUMBERS[number]] = place;
}

static struct lp_pe_place above(struct lp_pe_place place, uint32_t distance) {
    return (struct lp_pe_place){place.base, (int32_t)((uint32_t)place.offset + distance)};
}

/* Until the end, the frame's return address stands for the stack pointer. */
static void pop(struct lp_pe_frame *frame, unsigned number) {
    note_saved(frame, number, frame->return_address);
    frame->return_address = above(frame->return_address, WORD_SIZE);
}

static uint32_t operand_of(const struct lp_unwind_code *code) {
    uint32_t value = 0;
    memcpy(&value, code + 1, (slots_of(*code) - 1) * sizeof *code);
    return slots_of(*code) == 2 ? value * WORD_SIZE : value;
}

/* `base` is what saves count from. */
static void undo(struct lp_pe_frame *frame, const struct lp_unwind_code *code, struct lp_pe_place base) {
    struct lp_pe_place *top = &frame->return_address;
    if (code->operation == PUSH) {
        pop(frame, code->detail);
    } else if (code->operation == ALLOCATE_LARGE || code->operation == ALLOCATE_SMALL) {
        *top = above(*top, code->operation == ALLOCATE_LARGE ? operand_of(code) : (code->detail + 1U) * WORD_SIZE);
    } else if (code->operation == SET_FRAME) {
        *top = base;
    } else if (code->operation == SAVE || code->operation == SAVE_FAR) {
        note_saved(frame, code->detail, above(base, operand_of(code)));
    } else if (code->operation == MACHINE_FRAME) {
        *top = above(*top, code->detail ? WORD_SIZE : 0);
        frame->is_interrupted = true;
        note_saved(frame, 4, above(*top, 3 * WORD_SIZE));
    }
}

/* Undoes what the prologue has done by `offset`. */
static bool undo_prologue(struct lp_pe_frame *frame, const struct lp_unwind_info *info, uint32_t offset) {
    const struct lp_unwind_code *end = info->codes + info->code_count, *code;
    bool has_frame = info->frame_register;
    for (code = info->codes; code < end; code += slots_of(*code)) {
        if (slots_of(*code) == 0 || code + slots_of(*code) > end)
            return false;
        has_frame &= code->operation != SET_FRAME || code->prologue_offset <= offset;
    }
    struct lp_pe_place base = frame->return_address;
    if (has_frame)
        base = (struct lp_pe_place){DWARF_NUMBERS[info->frame_register], -16 * info->frame_offset};
    for (code = info->codes; code < end; code += slots_of(*code))
        if (code->prologue_offset <= offset)
            undo(frame, code, base);
    return true;
}

/* Whether the instruction leaves the function for good. An indirect jump has a prefix only if it does. */
static bool is_exit(const struct lp_pe *pe, uint32_t address, const uint8_t *code) {
    bool has_rex = (code[0] & 0xf8) == 0x48;
    if (code[0] == 0xc3 || ((code[0] == 0xf3 || code[0] == 0xf2) && code[1] == 0xc3))
        return true;
    if (code[has_rex] == 0xff)
        return has_rex ? (code[2] & 0x38) == 0x20 : code[1] == 0x25;
    if (code[0] != 0xe9 && code[0] != 0xeb)
        return false;
    uint32_t distance = (uint32_t)(int8_t)code[1];
    if (code[0] == 0xe9)
        memcpy(&distance, code + 1, sizeof distance);
    uint32_t target = address + (code[0] == 0xe9 ? 5 : 2) + distance;
    const RUNTIME_FUNCTION *other = lp_pe_function_at(pe, target);
    return !other || (other->BeginAddress == target && lp_pe_function_is_entry(pe, other));
}

/* The table does not describe epilogues. Once the stack pointer has moved, only pops come before the exit. */
static bool follow_epilogue(const struct lp_pe *pe, uint32_t address, struct lp_pe_frame *frame) {
    for (unsigned pops = 0; pops <= LP_PE_REGISTERS; pops++) {
        const uint8_t *code = pe->bytes_at(pe, address, 5);
        if (!code)
            return false;
        bool has_rex = code[0] == 0x41;
        if ((code[has_rex] & 0xf8) != 0x58)
            return is_exit(pe, address, code);
        pop(frame, (code[has_rex] & 7U) + (has_rex ? 8 : 0));
        address += 1U + has_rex;
    }
    return false;
}

bool lp_pe_frame_at(const struct lp_pe *pe, uint32_t address, bool is_exact, struct lp_pe_frame *ret) {
    static const struct lp_pe_frame LEAF = {{LP_DWARF_SP}};
    const RUNTIME_FUNCTION *function = lp_pe_function_at(pe, address);
    *ret = LEAF;
    if (!function || (is_exact && follow_epilogue(pe, address, ret)))
        return is_exact;
    *ret = LEAF;
    uint32_t offset = address - function->BeginAddress;
    for (int link = 0; function && link < CHAIN_MAX; link++, offset = UINT32_MAX) {
        const struct lp_unwind_info *info = lp_pe_unwind_info(pe, function);
        if (!info || !undo_prologue(ret, info, offset))
            return false;
        if (!(info->flags & UNW_FLAG_CHAININFO))
            return true;
        function = pe->bytes_at(pe, function->UnwindData + size_with_codes(info), sizeof *function);
    }
    return false;
}
