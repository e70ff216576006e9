#include "profiler/capture/catalog_codec.h"

#include <string.h>

#include "base/memory.h"

enum entry_kind {
    RECORDING = 1,
    STRING,
    MODULE,
    FRAME,
    STACK,
    LOCATIONS,
    PROCESS,
    THREAD,
    WARNING,
    CRASH,
    ZONE,
    LOCK,
    POOL,
    DEADLOCK_STEP,
    ZONE_ENTRY,
    UNRECORDED,
    MARK,
    LEAK_FACT,
    INLINED,
    ENTRY_KIND_COUNT
};
enum frame_flag {
    IS_FORWARDER = 1
};
enum process_flag {
    RSS_IS_FINAL = 1,
    HAS_HEAP = 2,
    HAS_GAPS = 4,
    HAS_FRAMES = 8,
    IS_ZONE_SOCKET = 16
};
enum {
    ENOUGH_FOR_A_BLOCK = 1 << 20
};

/* In the order in which they are stored. */
static const size_t RECORDING_FIELDS[] = {
    offsetof(struct lp_recording, started_at),
    offsetof(struct lp_recording, root_pid),
    offsetof(struct lp_recording, records_heap),
    offsetof(struct lp_recording, sample_period),
    offsetof(struct lp_recording, timers_used),
    offsetof(struct lp_recording, lost_events),
    offsetof(struct lp_recording, lost_samples),
    offsetof(struct lp_recording, duration),
    offsetof(struct lp_recording, collector_cpu_time),
    offsetof(struct lp_recording, state),
    offsetof(struct lp_recording, waits_for_children),
    offsetof(struct lp_recording, locks),
    offsetof(struct lp_recording, records_zones),
    offsetof(struct lp_recording, records_waits),
    offsetof(struct lp_recording, records_frames),
    offsetof(struct lp_recording, min_zone),
    offsetof(struct lp_recording, tick),
    offsetof(struct lp_recording, machine),
    offsetof(struct lp_recording, scans_leaks),
    offsetof(struct lp_recording, is_attached),
    offsetof(struct lp_recording, heap_interval),
    offsetof(struct lp_recording, has_announced_locks),
    offsetof(struct lp_recording, has_zone_socket),
};

struct lp_catalog_progress lp_catalog_progress_at_start(void) {
    return (struct lp_catalog_progress){.strings = LP_MARKER_COUNT,
                                        .modules = 1,
                                        .frames = LP_MARKER_COUNT,
                                        .stacks = LP_MARKER_COUNT,
                                        .zones = 1,
                                        .locks = 1};
}

static void put_numbers(struct lp_buffer *out, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        lp_buffer_put_varint(out, numbers[i]);
}

#define PUT_NUMBERS(out, ...) put_numbers(out, (const uint64_t[]){__VA_ARGS__}, LP_COUNT(((uint64_t[]){__VA_ARGS__})))

static void put_text(struct lp_buffer *out, const char *text) {
    lp_buffer_put_sized(out, text, strlen(text));
}

static void encode_recording(const struct lp_recording *recording, struct lp_buffer *out) {
    for (size_t i = 0; i < LP_COUNT(RECORDING_FIELDS); i++)
        lp_buffer_put_varint(out, *(const uint64_t *)((const char *)recording + RECORDING_FIELDS[i]));
}

static void encode_string(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    /* A limit far above any name that is meant for people keeps the block within its own. */
    enum {
        STRING_SIZE_MAX = 1 << 20
    };
    const char *text = lp_catalog_text(catalog, (uint32_t)index);
    lp_buffer_put_sized(out, text, strnlen(text, STRING_SIZE_MAX));
}

static void encode_module(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    const struct lp_module *module = &catalog->modules.items[index];
    PUT_NUMBERS(out, module->kind, module->path);
    lp_buffer_put_sized(out, module->build_id.bytes, module->build_id.size);
    PUT_NUMBERS(out, module->real_path);
}

static void encode_frame(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    PUT_NUMBERS(out, catalog->frames.items[index].module, catalog->frames.items[index].address);
}

static void encode_stack(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    PUT_NUMBERS(out, index - 1 - catalog->stacks.items[index].caller, catalog->stacks.items[index].frame);
}

static void encode_locations(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    uint32_t id = catalog->resolved_frames.items[index];
    const struct lp_frame *frame = &catalog->frames.items[id];
    PUT_NUMBERS(out, id, frame->extent.offset, frame->extent.size, frame->location_count);
    for (uint32_t i = 0; i < frame->location_count; i++) {
        const struct lp_location *location = &catalog->locations.items[frame->first_location + i];
        PUT_NUMBERS(out, location->function, location->file, location->line);
    }
    if (frame->extent.is_forwarder)
        PUT_NUMBERS(out, IS_FORWARDER);
}

static void encode_process(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    uint32_t id = catalog->changed_processes.items[index];
    const struct lp_process *process = &catalog->processes.items[id];
    uint64_t flags = (process->peak_rss_is_final ? RSS_IS_FINAL : 0) | (process->has_heap ? HAS_HEAP : 0) |
                     (process->has_gaps ? HAS_GAPS : 0) | (process->has_frames ? HAS_FRAMES : 0) |
                     (process->is_zone_socket ? IS_ZONE_SOCKET : 0);
    PUT_NUMBERS(out, id, process->parent, process->pid, process->start_time, process->end_time, process->ending,
                process->code, process->cpu_time, process->peak_rss, flags, process->scan, process->path,
                process->command.count);
    LP_VECTOR_EACH (argument, &process->command)
        lp_buffer_put_varint(out, *argument);
    PUT_NUMBERS(out, process->unseen.cause, process->unseen.bytes, process->unseen.anonymous_bytes,
                process->harness_name);
}

static void encode_thread(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    uint32_t id = catalog->changed_threads.items[index];
    const struct lp_thread *thread = &catalog->threads.items[id];
    PUT_NUMBERS(out, id, thread->process, thread->tid, thread->name);
}

static void put_warning(uint32_t process, const char *code, const char *message, struct lp_buffer *out) {
    lp_buffer_put_varint(out, process);
    put_text(out, code);
    put_text(out, message);
}

static void encode_warning(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    const struct lp_warning *warning = &catalog->warnings.items[index];
    put_warning(warning->process, warning->code, warning->message, out);
}

static void encode_crash(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    const struct lp_crash *crash = &catalog->crashes.items[index];
    PUT_NUMBERS(out, crash->thread, crash->signal, crash->stack, crash->has_address, crash->address);
}

static void encode_zone(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    const struct lp_zone *zone = &catalog->zones.items[index];
    PUT_NUMBERS(out, zone->name, zone->module, zone->refusal, zone->is_wait, zone->is_instrumented, zone->colour);
}

static void encode_zone_entry(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    uint32_t zone = catalog->called_zones.items[index];
    PUT_NUMBERS(out, zone, catalog->zones.items[zone].entry);
}

static void encode_lock(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    const struct lp_lock *lock = &catalog->locks.items[index];
    PUT_NUMBERS(out, lock->kind, lock->home, lock->stack, lock->address, lock->name);
}

static void encode_pool(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    PUT_NUMBERS(out, catalog->pools.items[index]);
}

static void encode_unrecorded(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    PUT_NUMBERS(out, catalog->unrecorded.items[index].parent, catalog->unrecorded.items[index].path);
}

static void encode_inlined(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    const struct lp_inlined_function *inlined = &catalog->inlined.items[index];
    PUT_NUMBERS(out, inlined->name, inlined->path, inlined->host, inlined->inlining);
    if (inlined->source_name)
        PUT_NUMBERS(out, inlined->source_name);
}

static void encode_deadlock_step(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    const struct lp_deadlock_step *step = &catalog->deadlocks.items[index];
    PUT_NUMBERS(out, step->cycle, step->thread, step->lock, step->stack, step->holder, step->holder_site);
}

static void encode_mark(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    const struct lp_mark *mark = &catalog->marks.items[index];
    PUT_NUMBERS(out, mark->time, mark->kind, mark->text);
}

static void encode_leak_fact(const struct lp_catalog *catalog, size_t index, struct lp_buffer *out) {
    const struct lp_leak_fact *fact = &catalog->leak_facts.items[index];
    PUT_NUMBERS(out, fact->kind, fact->subject, fact->text);
}

static void put_entry(struct lp_buffer *out, enum entry_kind kind, struct lp_buffer *fields) {
    lp_buffer_put_varint(out, kind);
    lp_buffer_put_sized(out, fields->bytes, fields->size);
    fields->size = 0;
}

bool lp_catalog_encode(const struct lp_catalog *catalog, struct lp_catalog_progress *progress, struct lp_buffer *out) {
    /* Each table refers only to those before it. */
    const struct table {
        enum entry_kind kind;
        size_t *done, count;
        void (*encode)(const struct lp_catalog *, size_t, struct lp_buffer *);
    } tables[] = {
        {STRING, &progress->strings, lp_strings_count(&catalog->strings), encode_string},
        {MODULE, &progress->modules, catalog->modules.count, encode_module},
        {FRAME, &progress->frames, catalog->frames.count, encode_frame},
        {STACK, &progress->stacks, catalog->stacks.count, encode_stack},
        {LOCATIONS, &progress->resolved_frames, catalog->resolved_frames.count, encode_locations},
        {PROCESS, &progress->changed_processes, catalog->changed_processes.count, encode_process},
        {THREAD, &progress->changed_threads, catalog->changed_threads.count, encode_thread},
        {WARNING, &progress->warnings, catalog->warnings.count, encode_warning},
        {CRASH, &progress->crashes, catalog->crashes.count, encode_crash},
        {ZONE, &progress->zones, catalog->zones.count, encode_zone},
        {ZONE_ENTRY, &progress->called_zones, catalog->called_zones.count, encode_zone_entry},
        {LOCK, &progress->locks, catalog->locks.count, encode_lock},
        {POOL, &progress->pools, catalog->pools.count, encode_pool},
        {UNRECORDED, &progress->unrecorded, catalog->unrecorded.count, encode_unrecorded},
        {INLINED, &progress->inlined, catalog->inlined.count, encode_inlined},
        {DEADLOCK_STEP, &progress->deadlocks, catalog->deadlocks.count, encode_deadlock_step},
        {MARK, &progress->marks, catalog->marks.count, encode_mark},
        {LEAK_FACT, &progress->leak_facts, catalog->leak_facts.count, encode_leak_fact},
    };
    size_t start = out->size;
    struct lp_buffer fields = {0};
    for (const struct table *table = tables; table < tables + LP_COUNT(tables); table++) {
        while (*table->done < table->count && out->size - start < ENOUGH_FOR_A_BLOCK) {
            table->encode(catalog, (*table->done)++, &fields);
            put_entry(out, table->kind, &fields);
        }
    }
    /* Last of all, since it may say that the capture is complete. */
    if (out->size - start < ENOUGH_FOR_A_BLOCK &&
        memcmp(&progress->recording, &catalog->recording, sizeof catalog->recording) != 0) {
        progress->recording = catalog->recording;
        encode_recording(&catalog->recording, &fields);
        put_entry(out, RECORDING, &fields);
    }
    lp_buffer_deinit(&fields);
    return out->size > start;
}

void lp_catalog_encode_last_word(const struct lp_recording *recording, const char *code, const char *message,
                                 struct lp_buffer *out) {
    struct lp_buffer fields = {0};
    put_warning(0, code, message, &fields);
    put_entry(out, WARNING, &fields);
    encode_recording(recording, &fields);
    put_entry(out, RECORDING, &fields);
    lp_buffer_deinit(&fields);
}

struct decoder {
    struct lp_catalog *catalog;
    struct lp_cursor in;
};

static uint32_t take_index(struct decoder *decoder, size_t count) {
    return (uint32_t)lp_take_below(&decoder->in, count);
}

static uint32_t take_number(struct decoder *decoder) {
    return take_index(decoder, (size_t)UINT32_MAX + 1);
}

static uint32_t take_string(struct decoder *decoder) {
    return take_index(decoder, lp_strings_count(&decoder->catalog->strings));
}

/* An entry that exists, or the next new one; never "none". */
static uint32_t take_id(struct decoder *decoder, size_t count) {
    uint32_t id = take_index(decoder, count + 1);
    if (id == 0)
        lp_cursor_fail(&decoder->in);
    return id;
}

static char *take_text(struct decoder *decoder) {
    struct lp_cursor text = lp_take_sized(&decoder->in);
    return lp_memdup(text.at, lp_cursor_left(&text));
}

static void decode_recording(struct decoder *decoder) {
    struct lp_recording recording;
    for (size_t i = 0; i < LP_COUNT(RECORDING_FIELDS); i++)
        *(uint64_t *)((char *)&recording + RECORDING_FIELDS[i]) = lp_take_varint(&decoder->in);
    if (!decoder->in.failed)
        decoder->catalog->recording = recording;
}

static void decode_string(struct decoder *decoder) {
    char *text = take_text(decoder);
    lp_strings_append(&decoder->catalog->strings, text);
    free(text);
}

static void decode_module(struct decoder *decoder) {
    struct lp_module module = {.kind = take_index(decoder, LP_MODULE_KIND_COUNT)};
    module.path = take_string(decoder);
    struct lp_cursor id = lp_take_sized(&decoder->in);
    module.build_id.size = (uint8_t)LP_MIN(lp_cursor_left(&id), sizeof module.build_id.bytes);
    memcpy(module.build_id.bytes, id.at, module.build_id.size);
    if (lp_cursor_left(&decoder->in) > 0)
        module.real_path = take_string(decoder);
    LP_VECTOR_PUSH(&decoder->catalog->modules, module);
}

static void decode_frame(struct decoder *decoder) {
    struct lp_frame frame = {.module = take_index(decoder, decoder->catalog->modules.count)};
    frame.address = lp_take_varint(&decoder->in);
    LP_VECTOR_PUSH(&decoder->catalog->frames, frame);
}

static void decode_stack(struct decoder *decoder) {
    struct lp_catalog *catalog = decoder->catalog;
    struct lp_stack stack = {.caller =
                                 (uint32_t)catalog->stacks.count - 1 - take_index(decoder, catalog->stacks.count)};
    stack.frame = take_index(decoder, catalog->frames.count);
    LP_VECTOR_PUSH(&catalog->stacks, stack);
}

static void decode_locations(struct decoder *decoder) {
    uint32_t frame = take_index(decoder, decoder->catalog->frames.count);
    if (decoder->catalog->frames.items[frame].location_count > 0)
        lp_cursor_fail(&decoder->in);
    struct lp_extent extent = {.offset = take_number(decoder)};
    extent.size = take_number(decoder);
    if (extent.offset < extent.size)
        decoder->catalog->frames.items[frame].extent = extent;
    for (uint32_t left = take_number(decoder); left > 0 && !decoder->in.failed; left--) {
        struct lp_location location = {.function = take_string(decoder)};
        location.file = take_string(decoder);
        location.line = take_number(decoder);
        lp_catalog_add_location(decoder->catalog, frame, location);
    }
    if (lp_cursor_left(&decoder->in) > 0)
        decoder->catalog->frames.items[frame].extent.is_forwarder = lp_take_varint(&decoder->in) & IS_FORWARDER;
}

static void decode_process(struct decoder *decoder) {
    uint32_t id = take_id(decoder, decoder->catalog->processes.count);
    if (decoder->in.failed)
        return;
    struct lp_process *process = lp_catalog_edit_process(decoder->catalog, id);
    process->parent = take_index(decoder, id);
    process->pid = take_number(decoder);
    process->start_time = lp_take_varint(&decoder->in);
    process->end_time = lp_take_varint(&decoder->in);
    process->ending = take_index(decoder, LP_ENDING_COUNT);
    process->code = take_number(decoder);
    process->cpu_time = lp_take_varint(&decoder->in);
    process->peak_rss = lp_take_varint(&decoder->in);
    uint64_t flags = lp_take_varint(&decoder->in);
    process->peak_rss_is_final = flags & RSS_IS_FINAL;
    process->has_heap = flags & HAS_HEAP;
    process->has_gaps = flags & HAS_GAPS;
    process->has_frames = flags & HAS_FRAMES;
    process->is_zone_socket = flags & IS_ZONE_SOCKET;
    process->scan = take_index(decoder, LP_SCAN_RESULT_COUNT);
    process->path = take_string(decoder);
    process->command.count = 0;
    for (uint32_t left = take_number(decoder); left > 0 && !decoder->in.failed; left--)
        LP_VECTOR_PUSH(&process->command, take_string(decoder));
    if (lp_cursor_left(&decoder->in) == 0) /* as in a capture of 1.0.0 */
        return;
    process->unseen.cause = take_string(decoder);
    process->unseen.bytes = lp_take_varint(&decoder->in);
    process->unseen.anonymous_bytes = lp_take_varint(&decoder->in);
    process->harness_name = lp_cursor_left(&decoder->in) > 0 ? take_string(decoder) : 0;
}

static void decode_thread(struct decoder *decoder) {
    uint32_t id = take_id(decoder, decoder->catalog->threads.count);
    struct lp_thread thread = {.process = take_index(decoder, decoder->catalog->processes.count)};
    thread.tid = take_number(decoder);
    thread.name = take_string(decoder);
    /* Sinks keep a thread's state with its process. */
    uint32_t earlier = id < decoder->catalog->threads.count ? decoder->catalog->threads.items[id].process : 0;
    if (earlier && earlier != thread.process)
        lp_cursor_fail(&decoder->in);
    if (!decoder->in.failed)
        *lp_catalog_edit_thread(decoder->catalog, id) = thread;
}

static void decode_warning(struct decoder *decoder) {
    uint32_t process = take_index(decoder, decoder->catalog->processes.count);
    char *code = take_text(decoder), *message = take_text(decoder);
    if (!decoder->in.failed)
        lp_catalog_warn(decoder->catalog, process, code, "%s", message);
    free(code);
    free(message);
}

static void decode_crash(struct decoder *decoder) {
    struct lp_crash crash = {.thread = take_index(decoder, decoder->catalog->threads.count)};
    crash.signal = take_number(decoder);
    crash.stack = take_index(decoder, decoder->catalog->stacks.count);
    crash.has_address = take_index(decoder, 2);
    crash.address = lp_take_varint(&decoder->in);
    if (!decoder->in.failed)
        LP_VECTOR_PUSH(&decoder->catalog->crashes, crash);
}

static void decode_zone(struct decoder *decoder) {
    struct lp_zone zone = {.name = take_string(decoder)};
    zone.module = take_index(decoder, decoder->catalog->modules.count);
    zone.refusal = take_string(decoder);
    zone.is_wait = take_index(decoder, 2);
    zone.is_instrumented = take_index(decoder, 2);
    zone.colour = take_index(decoder, LP_COLOUR_MAX + 1);
    LP_VECTOR_PUSH(&decoder->catalog->zones, zone);
}

static void decode_zone_entry(struct decoder *decoder) {
    uint32_t zone = take_index(decoder, decoder->catalog->zones.count);
    decoder->catalog->zones.items[zone].entry = take_index(decoder, decoder->catalog->frames.count);
}

static void decode_lock(struct decoder *decoder) {
    struct lp_lock lock = {.kind = take_index(decoder, LP_LOCK_KIND_COUNT)};
    lock.home = take_index(decoder, LP_LOCK_HOME_COUNT);
    lock.stack = take_index(decoder, decoder->catalog->stacks.count);
    lock.address = lp_take_varint(&decoder->in);
    lock.name = take_string(decoder);
    LP_VECTOR_PUSH(&decoder->catalog->locks, lock);
}

static void decode_pool(struct decoder *decoder) {
    if (decoder->catalog->pools.count < LP_POOLS_MAX)
        LP_VECTOR_PUSH(&decoder->catalog->pools, take_string(decoder));
    else
        lp_cursor_fail(&decoder->in);
}

static void decode_unrecorded(struct decoder *decoder) {
    struct lp_unrecorded_program program = {.parent = take_index(decoder, decoder->catalog->processes.count)};
    program.path = take_string(decoder);
    LP_VECTOR_PUSH(&decoder->catalog->unrecorded, program);
}

static void decode_inlined(struct decoder *decoder) {
    struct lp_inlined_function inlined = {.name = take_string(decoder)};
    inlined.path = take_string(decoder);
    inlined.host = take_string(decoder);
    inlined.inlining = take_index(decoder, LP_INLINING_COUNT);
    inlined.source_name = lp_cursor_left(&decoder->in) > 0 ? take_string(decoder) : 0;
    if (!decoder->in.failed)
        lp_catalog_add_inlined(decoder->catalog, inlined);
}

static void decode_deadlock_step(struct decoder *decoder) {
    struct lp_catalog *catalog = decoder->catalog;
    struct lp_deadlock_step step = {.cycle = take_number(decoder)};
    step.thread = take_index(decoder, catalog->threads.count);
    step.lock = take_index(decoder, catalog->locks.count);
    step.stack = take_index(decoder, catalog->stacks.count);
    step.holder = take_index(decoder, catalog->threads.count);
    step.holder_site = take_index(decoder, catalog->stacks.count);
    if (!decoder->in.failed)
        LP_VECTOR_PUSH(&catalog->deadlocks, step);
}

static void decode_mark(struct decoder *decoder) {
    struct lp_catalog *catalog = decoder->catalog;
    struct lp_mark mark = {.time = lp_take_varint(&decoder->in)};
    mark.kind = take_index(decoder, LP_MARK_KIND_COUNT);
    mark.text = take_string(decoder);
    if (catalog->marks.count > 0 && mark.time < catalog->marks.items[catalog->marks.count - 1].time)
        lp_cursor_fail(&decoder->in);
    if (!decoder->in.failed)
        LP_VECTOR_PUSH(&catalog->marks, mark);
}

static void decode_leak_fact(struct decoder *decoder) {
    struct lp_catalog *catalog = decoder->catalog;
    struct lp_leak_fact fact = {.kind = take_index(decoder, LP_FACT_KIND_COUNT)};
    fact.subject = take_index(decoder, fact.kind == LP_FACT_CALLEE ? catalog->frames.count : catalog->processes.count);
    fact.text = take_string(decoder);
    if (!decoder->in.failed)
        LP_VECTOR_PUSH(&catalog->leak_facts, fact);
}

bool lp_catalog_decode(struct lp_catalog *catalog, struct lp_cursor in) {
    static void (*const decoders[ENTRY_KIND_COUNT])(struct decoder *) = {
        [RECORDING] = decode_recording,
        [STRING] = decode_string,
        [MODULE] = decode_module,
        [FRAME] = decode_frame,
        [STACK] = decode_stack,
        [LOCATIONS] = decode_locations,
        [PROCESS] = decode_process,
        [THREAD] = decode_thread,
        [WARNING] = decode_warning,
        [CRASH] = decode_crash,
        [ZONE] = decode_zone,
        [LOCK] = decode_lock,
        [POOL] = decode_pool,
        [DEADLOCK_STEP] = decode_deadlock_step,
        [ZONE_ENTRY] = decode_zone_entry,
        [UNRECORDED] = decode_unrecorded,
        [MARK] = decode_mark,
        [LEAK_FACT] = decode_leak_fact,
        [INLINED] = decode_inlined,
    };
    while (lp_cursor_left(&in) > 0) {
        uint64_t kind = lp_take_varint(&in);
        struct decoder decoder = {catalog, lp_take_sized(&in)};
        if (!in.failed && kind < ENTRY_KIND_COUNT && decoders[kind])
            decoders[kind](&decoder);
        if (decoder.in.failed)
            return false;
    }
    lp_catalog_forget_changes(catalog);
    return !in.failed;
}
