#include "injector/aarch64/hook_writer.h"

#include <string.h>

#include "thunk.h"

static const uint32_t BTI_C = 0xd503245f, BTI_JC = 0xd50324df, PACIASP = 0xd503233f, PACIBSP = 0xd503237f;
static const uint32_t SIGNING_TO_CHECKING = 0x80; /* makes the last two autiasp and autibsp */
static const uint32_t ADD = 0x91000000, PUSH_X16 = 0xf81f0ff0, POP_X16 = 0xf84107f0;

enum {
    X16 = 16,
    ZERO_REGISTER = 31
};

static bool signs(uint32_t word) {
    return word == PACIASP || word == PACIBSP;
}

bool lp_is_landing_pad(uint32_t word) {
    return word == BTI_C || word == BTI_JC || signs(word);
}

static void put(struct lp_bundle_writer *writer, uint32_t word) {
    lp_buffer_put_fixed(&writer->bytes, word, sizeof word);
}

static uint64_t page_of(uint64_t address) {
    return address & -(uint64_t)4096;
}

static void put_jump(struct lp_bundle_writer *writer, uint64_t target) {
    LP_VECTOR_PUSH(&writer->fixups, lp_bundle_here(writer));
    put(writer, lp_a64_moved(LP_A64_B, target - lp_bundle_here(writer)));
}

static void put_page(struct lp_bundle_writer *writer, uint32_t number, uint64_t target) {
    LP_VECTOR_PUSH(&writer->fixups, lp_bundle_here(writer));
    put(writer, lp_a64_moved(LP_A64_ADRP | number, page_of(target) - page_of(lp_bundle_here(writer))));
}

static void put_address(struct lp_bundle_writer *writer, uint32_t number, uint64_t target) {
    put_page(writer, number, target);
    put(writer, ADD | (uint32_t)(target - page_of(target)) << 10 | number << 5 | number);
}

/* A general register can hold the address on the way. For a vector register, x16 is borrowed: in a loop it may be live.
 */
static void put_load(struct lp_bundle_writer *writer, const struct lp_instruction *load) {
    /* By the literal form's top two bits: w, x, sw and a prefetch; or s, d and q. */
    static const uint32_t GENERAL[] = {0xb9400000, 0xf9400000, 0xb9800000, 0};
    static const uint32_t VECTOR[] = {0xbd400000, 0xfd400000, 0x3dc00000, 0};
    uint32_t number = lp_first_register(load), form = load->word >> 30;
    if (load->word >> 26 & 1) {
        put(writer, PUSH_X16);
        LP_VECTOR_PUSH(&writer->stand_ins, {load->address, lp_bundle_here(writer), .pushed = 16});
        put_address(writer, X16, load->target);
        put(writer, VECTOR[form] | X16 << 5 | number);
        put(writer, POP_X16);
    } else if (GENERAL[form] && number != ZERO_REGISTER) {
        put_address(writer, number, load->target);
        put(writer, GENERAL[form] | number << 5 | number);
    } else {
        put(writer, LP_A64_NOP);
    }
}

/* A conditional branch does not reach far, so its opposite skips a jump. */
static void put_opposite(struct lp_bundle_writer *writer, uint32_t word) {
    bool tests_flags = word >> 24 == 0x54, tests_bit = !tests_flags && word >> 25 & 1;
    put(writer, lp_a64_with_field(word ^ (tests_flags ? 1 : 1 << 24), 5, tests_bit ? 14 : 19, 2));
}

static bool stays_among(const struct lp_instruction *instruction, struct lp_displaced displaced) {
    return lp_is_direct_jump(instruction) && instruction->target >= displaced.entry &&
           instruction->target < displaced.end;
}

static void put_moved(struct lp_bundle_writer *writer, const struct lp_instruction *instruction,
                      struct lp_displaced displaced) {
    if (instruction->kind == LP_INSTRUCTION_BRANCH)
        put_opposite(writer, instruction->word);
    if (stays_among(instruction, displaced))
        put(writer, LP_A64_B); /* for link_jumps() */
    else if (lp_is_direct_jump(instruction))
        put_jump(writer, instruction->target);
    else if (instruction->kind == LP_INSTRUCTION_LITERAL)
        put_load(writer, instruction);
    else if (instruction->kind == LP_INSTRUCTION_ADDRESS && lp_first_register(instruction) != ZERO_REGISTER)
        put_address(writer, lp_first_register(instruction), instruction->target);
    else if (instruction->kind == LP_INSTRUCTION_PAGE)
        put_page(writer, lp_first_register(instruction), instruction->target);
    else
        put(writer, instruction->word);
}

/* `moved` has an entry for each instruction from the function's entry on. */
static void link_jumps(struct lp_bundle_writer *writer, const struct lp_machine_code *code,
                       struct lp_displaced displaced, const struct lp_moved_instruction *moved) {
    for (size_t i = 0; i < (displaced.end - displaced.entry) / LP_INSTRUCTION_SIZE; i++) {
        struct lp_instruction jump = lp_instruction_at(code, moved[i].address);
        if (!stays_among(&jump, displaced))
            continue;
        uint64_t from = moved[i].offset + (jump.kind == LP_INSTRUCTION_BRANCH ? LP_INSTRUCTION_SIZE : 0);
        uint32_t word =
            lp_a64_moved(LP_A64_B, moved[(jump.target - displaced.entry) / LP_INSTRUCTION_SIZE].offset - from);
        memcpy(writer->bytes.bytes + from, &word, sizeof word);
    }
}

/* It has the landing pad too, so that it is the whole function again. */
static void put_body(struct lp_bundle_writer *writer, const struct lp_machine_code *code,
                     struct lp_displaced displaced) {
    size_t first = writer->moved.count;
    for (uint64_t at = displaced.entry; at < displaced.end; at += LP_INSTRUCTION_SIZE) {
        struct lp_instruction instruction = lp_instruction_at(code, at);
        lp_bundle_note_moved(writer, at, at >= displaced.start);
        put_moved(writer, &instruction, displaced);
    }
    link_jumps(writer, code, displaced, &writer->moved.items[first]);
    lp_bundle_note_moved(writer, displaced.end, false);
    put_jump(writer, displaced.end);
}

/* `entry` is the offset of the word that it jumps through. */
static void put_thunk(struct lp_bundle_writer *writer, uint32_t first, uint32_t entry) {
    uint32_t words[] = LP_THUNK_CODE;
    _Static_assert(sizeof words == LP_THUNK_SIZE, "the thunk has changed");
    words[0] = first;
    words[1] = lp_a64_moved(words[1], -page_of(lp_bundle_here(writer) + LP_INSTRUCTION_SIZE));
    words[2] |= entry / 8 << 10;
    lp_buffer_put(&writer->bytes, words, sizeof words);
}

void lp_bundle_add_hook(struct lp_bundle_writer *writer, const struct lp_machine_code *code,
                        const struct lp_patch_job *job, struct lp_displaced displaced) {
    uint32_t thunk = lp_bundle_begin_hook(writer, job), pad = lp_instruction_at(code, displaced.entry).word;
    uint32_t first = signs(pad) ? pad | SIGNING_TO_CHECKING : LP_A64_NOP;
    LP_VECTOR_PUSH(&writer->stand_ins, {displaced.start, thunk, .begins_hook = true});
    LP_VECTOR_PUSH(&writer->stand_ins, {displaced.entry, thunk + LP_INSTRUCTION_SIZE});
    if (!(job->label.flags & LP_HOOK_SKIPS_CALL)) {
        put_thunk(writer, first, offsetof(struct lp_bundle, entry));
        first = LP_A64_NOP;
    }
    if (job->heap.action) {
        put_thunk(writer, first, offsetof(struct lp_bundle, heap_entry));
        memcpy(writer->bytes.bytes + lp_bundle_here(writer) - sizeof job->heap, &job->heap, sizeof job->heap);
    }
    put_body(writer, code, displaced);

    struct lp_patch patch = {displaced.start, thunk, LP_INSTRUCTION_SIZE};
    memcpy(patch.before, lp_machine_code_bytes(code, displaced.start).at, patch.size);
    memcpy(patch.after, &(uint32_t){lp_a64_moved(LP_A64_B, thunk - displaced.start)}, patch.size);
    LP_VECTOR_PUSH(&writer->patches, patch);
}
