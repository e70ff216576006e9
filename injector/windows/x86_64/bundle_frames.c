/* An exception that strikes a moved instruction is unwound by a copy of its function's own codes. A prologue's
 * instructions keep their sizes when they are moved, so the codes' offsets hold. The index is a count, and then a
 * function table. */
#include "injector/hooks/bundle_writer.h"
#include "pe_frames.h"
#include "symbolizer/windows/machine_code.h"
#include "thunk.h"

/* Without the handler, whose tables go by the module's addresses. */
static bool put_codes(struct lp_buffer *out, const struct lp_pe *pe, uint64_t address) {
    const RUNTIME_FUNCTION *function = lp_pe_function_at(pe, (uint32_t)address);
    const struct lp_unwind_info *info =
        function && function->BeginAddress == address ? lp_pe_unwind_info(pe, function) : NULL;
    if (!info)
        return false;
    struct lp_unwind_info copy = *info;
    copy.flags = 0;
    lp_buffer_put(out, &copy, sizeof copy);
    lp_buffer_put(out, info->codes, (info->code_count + 1U) / 2 * 2 * sizeof *info->codes);
    return true;
}

uint32_t lp_bundle_put_frames(struct lp_bundle_writer *writer, const struct lp_machine_code *code) {
    struct lp_buffer *out = &writer->bytes;
    LP_VECTOR(RUNTIME_FUNCTION) table = {0};
    bool is_listed = false;
    LP_VECTOR_EACH (row, &writer->stand_ins) {
        DWORD codes = (DWORD)out->size;
        if (row->begins_hook && (is_listed = put_codes(out, lp_machine_code_image(code), row->address)))
            LP_VECTOR_PUSH(&table, {row->offset + LP_THUNK_SIZE, 0, codes});
        if (is_listed)
            table.items[table.count - 1].EndAddress = row->offset + 1;
    }
    uint32_t index = (uint32_t)out->size;
    lp_buffer_put_fixed(out, table.count, sizeof(uint32_t));
    lp_buffer_put(out, table.items, table.count * sizeof *table.items);
    LP_VECTOR_DEINIT(&table);
    return index;
}
