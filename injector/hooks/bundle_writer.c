#include "injector/hooks/bundle_writer.h"

#include <string.h>

static void pad(struct lp_bundle_writer *writer, size_t alignment, size_t remainder) {
    while (lp_bundle_here(writer) % alignment != remainder)
        lp_buffer_put_fixed(&writer->bytes, 0xcc, 1);
}

uint32_t lp_bundle_begin_hook(struct lp_bundle_writer *writer, const struct lp_patch_job *job) {
    if (lp_bundle_here(writer) == 0)
        lp_buffer_put(&writer->bytes, &(struct lp_bundle){0}, sizeof(struct lp_bundle));
    size_t name_size = job->heap.action ? strlen(job->name) + 2 : 0;
    pad(writer, 16, (16 - (sizeof job->label + name_size) % 16) % 16);
    if (name_size) {
        lp_buffer_put_fixed(&writer->bytes, 0, 1);
        lp_buffer_put(&writer->bytes, job->name, name_size - 1);
    }
    lp_buffer_put(&writer->bytes, &job->label, sizeof job->label);
    return lp_bundle_here(writer);
}

void lp_bundle_note_moved(struct lp_bundle_writer *writer, uint64_t address, bool is_copy) {
    LP_VECTOR_PUSH(&writer->moved, {lp_bundle_here(writer), address});
    LP_VECTOR_PUSH(&writer->stand_ins, {address, lp_bundle_here(writer)});
    if (is_copy)
        LP_VECTOR_PUSH(&writer->copies, {lp_bundle_here(writer), address});
}

void lp_bundle_finish(struct lp_bundle_writer *writer, const struct lp_machine_code *code, struct lp_hook_plan *plan) {
    if (writer->patches.count > 0) {
        pad(writer, 8, 0);
        uint32_t code_end = lp_bundle_here(writer), unwind_index = lp_bundle_put_frames(writer, code);
        struct lp_bundle header = {.fixup_count = (uint32_t)writer->fixups.count,
                                   .code_end = code_end,
                                   .patch_count = (uint32_t)writer->patches.count,
                                   .unwind_index = unwind_index};
        pad(writer, 8, 0);
        header.patches = lp_bundle_here(writer);
        lp_buffer_put(&writer->bytes, writer->patches.items, writer->patches.count * sizeof(struct lp_patch));
        header.moved = lp_bundle_here(writer);
        header.moved_count = (uint32_t)writer->copies.count;
        lp_buffer_put(&writer->bytes, writer->copies.items, writer->copies.count * sizeof *writer->copies.items);
        header.fixups = lp_bundle_here(writer);
        lp_buffer_put(&writer->bytes, writer->fixups.items, writer->fixups.count * sizeof(uint32_t));
        memcpy(writer->bytes.bytes, &header, sizeof header);
    }
    plan->bundle = writer->bytes.bytes;
    plan->bundle_size = writer->bytes.size;
    plan->moved = writer->moved.items;
    plan->moved_count = writer->moved.count;
    LP_VECTOR_DEINIT(&writer->copies);
    LP_VECTOR_DEINIT(&writer->fixups);
    LP_VECTOR_DEINIT(&writer->patches);
    LP_VECTOR_DEINIT(&writer->stand_ins);
}
