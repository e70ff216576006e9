/* The records other than heap events. Each has been copied out of shared memory, and has a NUL behind it. */
#include <string.h>

#include "profiler/collect/image.h"
#include "profiler/collect/notices.h"

struct reading {
    struct lp_image *image;
    struct lp_stream *stream;
    struct lp_catalog *catalog;
    const struct lp_record *record;
};

static const char *text_of(const struct reading *reading) {
    return (const char *)(reading->record + 1);
}

static struct lp_process *edit_process(const struct reading *reading) {
    return lp_catalog_edit_process(reading->catalog, reading->image->process);
}

static void define_stack(struct lp_stream *stream, uint32_t id, uint32_t stack) {
    LP_VECTOR_EXTEND(&stream->stacks, (size_t)id + 1);
    stream->stacks.items[id] = stream->stacks.items[LP_STACK_ID_LATEST] = stack;
}

static bool read_stack(const struct reading *reading) {
    const struct lp_stack_record *record = (const void *)reading->record;
    struct lp_stream *stream = reading->stream;
    size_t count = (record->record.size - sizeof *record) / sizeof *record->pcs;
    if (record->record.detail > LP_STACK_ID_MAX || record->kept > stream->path.count ||
        record->kept + count > LP_STACK_DEPTH_MAX + 1)
        return false;

    stream->path.count = record->kept;
    uint32_t stack = record->kept ? stream->path.items[record->kept - 1] : 0;
    for (size_t i = 0; i < count; i++) {
        stack = lp_address_space_call(&reading->image->space, stack, record->pcs[i]);
        LP_VECTOR_PUSH(&stream->path, stack);
    }
    define_stack(stream, record->record.detail, stack);
    return true;
}

static bool read_snapshot(const struct reading *reading) {
    const struct lp_snapshot_record *record = (const void *)reading->record;
    uint32_t stack = lp_address_space_unwind(&reading->image->space, record, record->record.size - sizeof *record);
    define_stack(reading->stream, LP_STACK_ID_LATEST, stack);
    return true;
}

static void spend(const struct reading *reading, enum lp_event_kind kind, uint32_t stack, uint64_t time) {
    lp_image_spend(reading->image, reading->stream->lane->thread, kind, stack, time);
}

/* Moves the cost of taking samples from their weights to limpet's own time, a period at a time. */
static uint64_t without_handler_time(const struct reading *reading, const struct lp_sample_record *record) {
    struct lp_lane *lane = reading->stream->lane;
    /* The handler is timed by the wall clock, and may have been preempted. */
    uint64_t cost =
        LP_MIN(lp_clock_duration(&reading->image->collection->clock, record->handler_ticks), record->weight / 4);
    lane->handler_time += cost;
    if (lane->handler_time >= reading->catalog->recording.sample_period) {
        spend(reading, LP_EVENT_CPU_TIME, LP_MARKER_LIMPET, lane->handler_time);
        lane->handler_time = 0;
    }
    return record->weight - cost;
}

static bool read_sample(const struct reading *reading) {
    const struct lp_sample_record *record = (const void *)reading->record;
    uint32_t flags = record->record.detail;
    if (reading->stream == &reading->stream->lane->samples)
        reading->catalog->recording.timers_used |= flags & LP_SAMPLE_BY_SUSPENDING ? LP_TIMER_USED_THREAD
                                                   : flags & LP_SAMPLE_POSIX_TIMER ? LP_TIMER_USED_POSIX
                                                                                   : LP_TIMER_USED_PERF;
    if (flags & LP_SAMPLE_PAUSED)
        return true;
    spend(reading, LP_EVENT_CPU_TIME, LP_MARKER_KERNEL, record->kernel);
    if (flags & LP_SAMPLE_IN_AGENT) {
        spend(reading, LP_EVENT_CPU_TIME, LP_MARKER_LIMPET, record->weight);
        return true;
    }
    if (reading->stream->stacks.count == 0)
        return false;
    uint32_t stack = reading->stream->stacks.items[LP_STACK_ID_LATEST];
    lp_image_show_zones(reading->image, reading->stream->lane);
    if (flags & LP_SAMPLE_IN_SYSTEM_CALL)
        stack = lp_code_index_stack(&reading->image->collection->code, stack, LP_MARKER_KERNEL);
    spend(reading, LP_EVENT_SAMPLE, stack, without_handler_time(reading, record));
    return true;
}

static bool read_usage(const struct reading *reading) {
    const struct lp_usage_record *record = (const void *)reading->record;
    struct lp_cpu_usage used = {record->user_time + record->system_time, record->system_time};
    if (record->record.detail == LP_USAGE_BEFORE) {
        reading->image->account = used;
        reading->image->cpu_before = used.total;
    }
    lp_image_settle_account(reading->image, used);
    lp_image_note_usage(reading->image, used.total, record->rss);
    lp_image_note_sizes(reading->image, record->peak_rss, record->parts);
    struct lp_process *process = edit_process(reading);
    process->peak_rss = LP_MAX(process->peak_rss, record->peak_rss);
    process->peak_rss_is_final = record->peak_rss && record->record.detail == LP_USAGE_FINAL;
    return true;
}

static bool read_module(const struct reading *reading) {
    const struct lp_module_record *record = (const void *)reading->record;
    struct lp_image *image = reading->image;
    struct lp_loaded_module loaded = {.kind = record->record.detail & LP_MODULE_VDSO ? LP_MODULE_KERNEL_PAGE
                                                                                     : LP_MODULE_FILE,
                                      .path = record->path,
                                      .build_id.size = (uint8_t)record->build_id_size,
                                      .file_stamp = record->file_stamp,
                                      .pid = image->identity.pid,
                                      .start = record->start};
    if (record->build_id_size > sizeof loaded.build_id.bytes || record->start >= record->end)
        return false;
    memcpy(loaded.build_id.bytes, record->build_id, loaded.build_id.size);
    const char *started_path = record->path + strlen(record->path) + 1;
    if (started_path < (const char *)record + record->record.size) {
        /* What was passed to exec may be a script, whose interpreter is then the first word. */
        const struct lp_process *process = &reading->catalog->processes.items[image->process];
        loaded.started_as[0] = started_path;
        loaded.started_as[1] =
            process->command.count ? lp_catalog_text(reading->catalog, *process->command.items) : NULL;
    }
    uint32_t module = lp_code_index_module(&image->collection->code, &loaded);
    bool is_agent = record->record.detail & LP_MODULE_AGENT;
    struct lp_mapping mapping = {record->start, record->end, record->bias, module, is_agent};
    lp_address_space_load(&image->space, mapping);
    lp_unseen_note_module(image, &mapping, record->tls_size);
    return true;
}

static bool read_unload(const struct reading *reading) {
    lp_address_space_unload(&reading->image->space, ((const struct lp_unload_record *)reading->record)->start);
    return true;
}

static bool read_thread(const struct reading *reading) {
    struct lp_image *image = reading->image;
    struct lp_lane *lane = reading->stream->lane;
    uint32_t tid = reading->record->detail, previous_tid = reading->catalog->threads.items[lane->thread].tid;
    image->threads_begun++;
    if (previous_tid) {
        lp_instrumented_end_thread(image, lane);
        lp_calls_end_thread(image, lane);
        lp_locks_end_thread(image, lane);
        lp_map_remove(&image->thread_of_tid, previous_tid);
        lane->thread = (uint32_t)reading->catalog->threads.count;
    }
    uint32_t name = (uint32_t)lp_map_remove(&image->early_name_of_tid, tid);
    if (!name)
        name = lp_strings_intern(&reading->catalog->strings, text_of(reading));
    *lp_catalog_edit_thread(reading->catalog, lane->thread) = (struct lp_thread){image->process, tid, name};
    lp_map_put(&image->thread_of_tid, tid, lane->thread);
    return true;
}

static bool read_thread_name(const struct reading *reading) {
    uint32_t tid = reading->record->detail, name = lp_strings_intern(&reading->catalog->strings, text_of(reading));
    uint32_t thread = (uint32_t)lp_map_get(&reading->image->thread_of_tid, tid);
    if (thread)
        lp_catalog_edit_thread(reading->catalog, thread)->name = name;
    else if (name) /* its creator was quicker than it */
        lp_map_put(&reading->image->early_name_of_tid, tid, name);
    return true;
}

static bool read_thread_gone(const struct reading *reading) {
    uint64_t thread = lp_map_get(&reading->image->thread_of_tid, reading->record->detail);
    LP_VECTOR_EACH (lane, &reading->image->lanes)
        if ((*lane)->thread == thread)
            lp_calls_end_thread(reading->image, *lane);
    return true;
}

static bool read_command(const struct reading *reading) {
    struct lp_process *process = edit_process(reading);
    process->command.count = 0;
    const char *end = (const char *)reading->record + reading->record->size;
    const char *path = text_of(reading);
    process->path = lp_strings_intern(&reading->catalog->strings, path);
    LP_VECTOR(const char *) arguments = {0};
    for (const char *argument = path + strlen(path) + 1; argument < end; argument += strlen(argument) + 1)
        LP_VECTOR_PUSH(&arguments, argument);
    lp_command_words masked = lp_mask_command(arguments.items, arguments.count);
    LP_VECTOR_EACH (word, &masked)
        LP_VECTOR_PUSH(&process->command, lp_strings_intern(&reading->catalog->strings, *word));
    lp_command_words_deinit(&masked);
    lp_harness_names_note_command(&reading->image->collection->harness_names, reading->image->process, arguments.items,
                                  arguments.count);
    LP_VECTOR_DEINIT(&arguments);
    return true;
}

static bool read_environment(const struct reading *reading) {
    const char *directory = text_of(reading), *end = (const char *)reading->record + reading->record->size;
    const char *values[LP_TEST_VARIABLE_COUNT], *at = directory;
    for (size_t i = 0; i < LP_TEST_VARIABLE_COUNT; i++) {
        if ((at += strlen(at) + 1) >= end)
            return false;
        values[i] = at;
    }
    struct lp_image *image = reading->image;
    lp_harness_names_begin(&image->collection->harness_names, image->process, directory, values);
    return true;
}

static bool read_exit(const struct reading *reading) {
    struct lp_process *process = edit_process(reading);
    process->ending = LP_ENDING_EXIT;
    process->code = (uint8_t)reading->record->detail;
    return true;
}

static bool read_exec(const struct reading *reading) {
    struct lp_image *image = reading->image;
    const struct lp_exec_record *exec = (const void *)reading->record;
    uint32_t child = exec->record.detail;
    if (exec->passage >= LP_PASSAGE_COUNT)
        return false;
    image->is_about_to_exec |= !child;
    lp_expected_add(&image->collection->expected, child ? child : image->identity.inner_pid,
                    lp_clock_ticks_of(&image->collection->clock, exec->record.stamp),
                    (struct lp_expected_program){image->process, (enum lp_passage)exec->passage, (char *)exec->path});
    return true;
}

static bool read_failed_exec(const struct reading *reading) {
    struct lp_image *image = reading->image;
    uint32_t child = reading->record->detail;
    image->is_about_to_exec &= child != 0;
    lp_expected_cancel(&image->collection->expected, child ? child : image->identity.inner_pid);
    return true;
}

static bool read_crash(const struct reading *reading) {
    const struct lp_crash_record *record = (const void *)reading->record;
    struct lp_image *image = reading->image;
    const struct lp_stream *stream = reading->stream;
    if (stream->stacks.count == 0)
        return false;
    /* Of threads that crash together, the first is the likely cause. */
    if (!image->crash_is_fatal)
        image->crash =
            (struct lp_crash){stream->lane->thread, record->record.detail, stream->stacks.items[LP_STACK_ID_LATEST],
                              record->has_address != 0, record->has_address ? record->address : 0};
    image->crash_is_fatal |= record->is_fatal != 0;
    return true;
}

static bool read_notice(const struct reading *reading) {
    uint32_t notice = reading->record->detail;
    if (notice >= LP_NOTICE_COUNT)
        return false;
    reading->image->has_explained_gap |= notice >= LP_NOTICE_NO_TIMER && notice <= LP_NOTICE_NO_CLOCK;
    bool is_of_allocator = notice == LP_NOTICE_OWN_ALLOCATOR || notice == LP_NOTICE_ALLOCATOR_AHEAD;
    if (is_of_allocator && reading->image->malloc_is_hooked)
        return true;
    reading->image->may_miss_frees |= is_of_allocator || notice == LP_NOTICE_UNHOOKED_ALLOCATOR;
    if (is_of_allocator || notice == LP_NOTICE_SANITIZER || notice == LP_NOTICE_NO_HEAP_HOOKS)
        edit_process(reading)->has_heap = false;
    lp_warn_of_notice(reading->catalog, reading->image->process, notice);
    return true;
}

static const struct lp_hook_plan *plan_for(const struct reading *reading, const struct lp_mapping *mapping,
                                           uint32_t flags) {
    struct lp_collection *collection = reading->image->collection;
    return lp_hook_table_plan(&collection->hooks, &collection->code, mapping->module, flags & LP_PLAN_FLAGS,
                              reading->image->process);
}

static bool read_plan_request(const struct reading *reading) {
    const struct lp_plan_request_record *request = (const void *)reading->record;
    const struct lp_mapping *mapping = lp_address_space_mapping(&reading->image->space, request->module_start);
    const struct lp_hook_plan *plan = mapping ? plan_for(reading, mapping, request->flags) : NULL;
    struct lp_mailbox *mailbox = reading->stream->lane->mailbox;
    size_t size = plan ? plan->bundle_size : 0;
    if (request->offset < size)
        memcpy(mailbox->part, plan->bundle + request->offset, LP_MIN(size - request->offset, sizeof mailbox->part));
    mailbox->size = (uint32_t)size;
    bool has_file = plan && reading->image->collection->code.files.items[mapping->module].fd >= 0;
    mailbox->flags = has_file && !plan->has_allocator ? LP_PLAN_LACKS_ALLOCATOR : 0;
    lp_mailbox_answer(mailbox, request->record.detail);
    return true;
}

static bool read_patched(const struct reading *reading) {
    const struct lp_patched_record *record = (const void *)reading->record;
    struct lp_mapping *mapping = lp_address_space_mapping(&reading->image->space, record->module_start);
    if (mapping) {
        mapping->plan = plan_for(reading, mapping, record->record.detail);
        mapping->bundle = record->bundle;
        lp_unseen_note_module(reading->image, mapping, 0);
        reading->image->malloc_is_hooked |= mapping->plan->covers_malloc;
        reading->image->has_patched_allocator |= mapping->plan->allocator_count > 0;
        reading->image->has_linked_in_allocator |= mapping->plan->is_linked_in;
    }
    return true;
}

static bool read_arguments(const struct reading *reading) {
    const struct lp_arguments_record *record = (const void *)reading->record;
    struct lp_call_arguments *arguments = &reading->stream->arguments;
    size_t length = record->record.size - sizeof *record;
    if (length > LP_TEXT_SIZE_MAX)
        return false;
    memcpy(arguments->values, record->values, sizeof arguments->values);
    if ((arguments->has_text = record->record.detail))
        memcpy(arguments->text, record->text, length + 1);
    return true;
}

static bool read_place(const struct reading *reading) {
    uint64_t address = ((const struct lp_place_record *)reading->record)->address;
    bool is_jump = (uint8_t)reading->record->stamp == LP_RECORD_JUMP;
    (is_jump ? lp_calls_jump : lp_calls_switch)(reading->image, reading->stream->lane, address);
    return true;
}

static bool read_mapping(const struct reading *reading) {
    return lp_mapped_memory_change(reading->image, reading->stream, (const void *)reading->record);
}

static bool read_block_note(const struct reading *reading) {
    const struct lp_block_note_record *record = (const void *)reading->record;
    if (record->record.detail != LP_BLOCK_IS_USABLE)
        return lp_arenas_change(reading->image, reading->stream->lane, record);
    lp_footprint_add_block(&reading->image->memory->footprint, record->address, record->value, 0);
    bool may_be_inherited = reading->image->scan.inheritance.origin;
    if (record->value &&
        (may_be_inherited || lp_live_blocks_has(&reading->image->blocks[LP_POOL_HEAP], record->address)))
        lp_map_put(&reading->image->usable_sizes, record->address, record->value);
    return true;
}

static bool read_lock(const struct reading *reading) {
    return lp_locks_read(reading->image, reading->stream, (const void *)reading->record);
}

static bool read_leak_note(const struct reading *reading) {
    return lp_leaks_read_note(reading->image, reading->stream->lane, (const void *)reading->record);
}

static bool read_scan_request(const struct reading *reading) {
    return lp_leaks_answer(reading->image, reading->stream->lane, (const void *)reading->record);
}

static bool read_lost_blocks(const struct reading *reading) {
    return lp_leaks_read(reading->image, (const void *)reading->record);
}

static bool read_scan_end(const struct reading *reading) {
    return lp_leaks_end_scan(reading->image, reading->stream->lane, reading->record->detail);
}

static bool read_source(const struct reading *reading) {
    return lp_read_source(reading->image, reading->stream, (const void *)reading->record);
}

static bool read_note(const struct reading *reading) {
    return lp_read_note(reading->image, reading->stream, (const void *)reading->record);
}

static bool read_totals_request(const struct reading *reading) {
    lp_answer_totals(reading->image, reading->stream->lane->mailbox, reading->record->detail);
    return true;
}

static bool read_receipt_request(const struct reading *reading) {
    lp_mailbox_answer(reading->stream->lane->mailbox, reading->record->detail);
    return true;
}

bool lp_image_apply(struct lp_image *image, struct lp_stream *stream, const struct lp_record *record) {
    static const struct {
        bool (*read)(const struct reading *);
        size_t least_size;
    } kinds[] = {
        [LP_RECORD_STACK] = {read_stack, sizeof(struct lp_stack_record)},
        [LP_RECORD_SNAPSHOT] = {read_snapshot, sizeof(struct lp_snapshot_record)},
        [LP_RECORD_SAMPLE] = {read_sample, sizeof(struct lp_sample_record)},
        [LP_RECORD_MODULE] = {read_module, sizeof(struct lp_module_record)},
        [LP_RECORD_UNLOAD] = {read_unload, sizeof(struct lp_unload_record)},
        [LP_RECORD_THREAD] = {read_thread},
        [LP_RECORD_THREAD_NAME] = {read_thread_name},
        [LP_RECORD_THREAD_GONE] = {read_thread_gone},
        [LP_RECORD_COMMAND] = {read_command},
        [LP_RECORD_ENVIRONMENT] = {read_environment},
        [LP_RECORD_USAGE] = {read_usage, sizeof(struct lp_usage_record)},
        [LP_RECORD_EXIT] = {read_exit},
        [LP_RECORD_EXEC] = {read_exec, sizeof(struct lp_exec_record)},
        [LP_RECORD_EXEC_FAILED] = {read_failed_exec},
        [LP_RECORD_CRASH] = {read_crash, sizeof(struct lp_crash_record)},
        [LP_RECORD_NOTICE] = {read_notice},
        [LP_RECORD_PLAN_REQUEST] = {read_plan_request, sizeof(struct lp_plan_request_record)},
        [LP_RECORD_PATCHED] = {read_patched, sizeof(struct lp_patched_record)},
        [LP_RECORD_ARGUMENTS] = {read_arguments, sizeof(struct lp_arguments_record)},
        [LP_RECORD_SWITCH] = {read_place, sizeof(struct lp_place_record)},
        [LP_RECORD_JUMP] = {read_place, sizeof(struct lp_place_record)},
        [LP_RECORD_MAPPING] = {read_mapping, sizeof(struct lp_mapping_record)},
        [LP_RECORD_BLOCK_NOTE] = {read_block_note, sizeof(struct lp_block_note_record)},
        [LP_RECORD_LOCK] = {read_lock, sizeof(struct lp_lock_record)},
        [LP_RECORD_LEAK_NOTE] = {read_leak_note, sizeof(struct lp_leak_record)},
        [LP_RECORD_SCAN_REQUEST] = {read_scan_request, sizeof(struct lp_leak_record)},
        [LP_RECORD_LOST_BLOCKS] = {read_lost_blocks},
        [LP_RECORD_SCAN_END] = {read_scan_end},
        [LP_RECORD_SOURCE] = {read_source, sizeof(struct lp_source_record)},
        [LP_RECORD_NOTE] = {read_note, sizeof(struct lp_note_record)},
        [LP_RECORD_RECEIPT_REQUEST] = {read_receipt_request},
        [LP_RECORD_TOTALS_REQUEST] = {read_totals_request},
    };
    uint8_t kind = (uint8_t)record->stamp;
    return kind < LP_COUNT(kinds) && kinds[kind].read && record->size >= kinds[kind].least_size &&
           kinds[kind].read(&(struct reading){image, stream, image->collection->catalog, record});
}
