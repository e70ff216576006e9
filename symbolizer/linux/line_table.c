#include "symbolizer/linux/line_table.h"

#include <dwarf.h>

#include "symbolizer/linux/dwarf_encoding.h"

static const struct lp_line_row FIRST_STATE = {.file = 1, .line = 1};

/* The state machine that runs a line program. */
struct machine {
    struct lp_line_table *table;
    struct lp_range code;
    struct lp_cursor program;
    struct lp_line_row state;
    size_t sequence_start; /* in the table's rows */
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct lp_cursor operand_counts; /* of the standard opcodes */
};

static void add_row(struct machine *machine) {
    struct lp_line_table *table = machine->table;
    /* Of the rows for one address, the last describes the instruction there. */
    if (table->rows.count > machine->sequence_start &&
        table->rows.items[table->rows.count - 1].address == machine->state.address)
        table->rows.count--;
    LP_VECTOR_PUSH(&table->rows, machine->state);
}

static void end_sequence(struct machine *machine) {
    struct lp_line_table *table = machine->table;
    const struct lp_line_row *first =
        table->rows.count > machine->sequence_start ? &table->rows.items[machine->sequence_start] : NULL;
    if (first && lp_range_holds(&machine->code, first->address)) {
        lp_ranges_add(&table->sequences, first->address, machine->state.address, (uint32_t)table->sequence_ends.count);
        LP_VECTOR_PUSH(&table->sequence_ends, table->rows.count);
        machine->sequence_start = table->rows.count;
    }
    table->rows.count = machine->sequence_start;
    machine->state = FIRST_STATE;
}

static void advance(struct machine *machine, uint64_t instructions) {
    machine->state.address += instructions * machine->instruction_size;
}

static void run_special(struct machine *machine, unsigned opcode) {
    unsigned steps = opcode - machine->opcode_base;
    advance(machine, steps / machine->line_range);
    machine->state.line += (uint32_t)machine->line_base + steps % machine->line_range;
    add_row(machine);
}

static void run_extended(struct machine *machine) {
    struct lp_cursor operation = lp_take_sized(&machine->program);
    uint64_t opcode = lp_take_fixed(&operation, 1);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(machine);
    else if (opcode == DW_LNE_set_address)
        machine->state.address = lp_take_fixed(&operation, LP_MIN(lp_cursor_left(&operation), sizeof(uint64_t)));
}

static void run_standard(struct machine *machine, unsigned opcode) {
    struct lp_cursor *in = &machine->program;
    /* clang-format off */
    switch (opcode) {
    case DW_LNS_copy:             add_row(machine); break;
    case DW_LNS_advance_pc:       advance(machine, lp_take_varint(in)); break;
    case DW_LNS_const_add_pc:     advance(machine, (255U - machine->opcode_base) / machine->line_range); break;
    case DW_LNS_fixed_advance_pc: machine->state.address += lp_take_fixed(in, 2); break;
    case DW_LNS_advance_line:     machine->state.line += (uint32_t)lp_take_signed_varint(in); break;
    case DW_LNS_set_file:         machine->state.file = (uint32_t)lp_take_varint(in); break;
    /* clang-format on */
    default:
        for (unsigned left = machine->operand_counts.at[opcode - 1]; left > 0; left--)
            lp_take_varint(in);
    }
}

static bool run(struct machine *machine) {
    while (lp_cursor_left(&machine->program) > 0) {
        unsigned opcode = *machine->program.at++;
        if (opcode >= machine->opcode_base)
            run_special(machine, opcode);
        else if (opcode == 0)
            run_extended(machine);
        else
            run_standard(machine, opcode);
    }
    return !machine->program.failed;
}

/* Leaves `program` at the first opcode. */
static bool read_header(struct machine *machine, struct lp_line_format *format) {
    format->version = lp_take_fixed(&machine->program, 2);
    if (format->version < 2 || format->version > 5)
        return false;
    if (format->version >= 5)
        lp_take_bytes(&machine->program, 2); /* the sizes of an address and a segment */
    struct lp_cursor header = lp_take_bytes(&machine->program, lp_take_fixed(&machine->program, format->offset_size));
    machine->instruction_size = (uint8_t)lp_take_fixed(&header, 1);
    lp_take_bytes(&header, format->version >= 4 ? 2 : 1); /* operations in an instruction; the first is_stmt */
    machine->line_base = (int8_t)lp_take_fixed(&header, 1);
    machine->line_range = (uint8_t)lp_take_fixed(&header, 1);
    machine->opcode_base = (uint8_t)lp_take_fixed(&header, 1);
    machine->operand_counts = lp_take_bytes(&header, (uint64_t)machine->opcode_base - 1);
    lp_source_files_init(&machine->table->files, &header, format);
    return !header.failed && machine->line_range > 0;
}

bool lp_line_table_init(struct lp_line_table *table, const struct lp_dwarf_sections *sections, uint64_t offset,
                        const char *compile_folder, struct lp_range code) {
    *table = (struct lp_line_table){0};
    struct lp_line_format format = {.sections = sections, .compile_folder = compile_folder};
    struct machine machine = {.table = table, .code = code, .state = FIRST_STATE};
    struct lp_cursor in = lp_section_cursor(&sections->parts[LP_DEBUG_LINE]);
    lp_take_bytes(&in, offset);
    machine.program = lp_take_dwarf_unit(&in, &format.offset_size);
    if (!read_header(&machine, &format) || !run(&machine)) {
        lp_line_table_deinit(table);
        return false;
    }
    lp_ranges_seal(&table->sequences, LP_LOWEST_WINS);
    return true;
}

void lp_line_table_deinit(struct lp_line_table *table) {
    lp_source_files_deinit(&table->files);
    LP_VECTOR_DEINIT(&table->rows);
    LP_VECTOR_DEINIT(&table->sequence_ends);
    lp_ranges_deinit(&table->sequences);
}

const struct lp_line_row *lp_line_table_find(const struct lp_line_table *table, uint64_t address) {
    const struct lp_range *sequence = lp_ranges_find(&table->sequences, address);
    if (!sequence)
        return NULL;
    size_t low = sequence->value > 0 ? table->sequence_ends.items[sequence->value - 1] : 0;
    size_t high = table->sequence_ends.items[sequence->value];
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (table->rows.items[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    return &table->rows.items[low];
}
