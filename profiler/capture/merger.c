#include "profiler/capture/merger.h"

#include <xxhash.h>

#include "base/memory.h"

#define HASH_OF(...) XXH3_64bits((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

/* The number that the key has already, or else `next`, which it is then given. */
static uint32_t number_of(struct lp_map *known, uint64_t key, size_t next) {
    uint64_t number = lp_map_get(known, key);
    if (!number)
        lp_map_put(known, key, number = next);
    return (uint32_t)number;
}

static void keep_numbers(lp_numbers *numbers, uint32_t count) {
    for (uint32_t id = 0; id < count; id++)
        LP_VECTOR_PUSH(numbers, id);
}

static uint32_t shift(uint32_t id, uint32_t before) {
    return id ? id + before : 0;
}

static void merge_modules(struct lp_merger *merger, const struct lp_catalog *part) {
    struct lp_catalog *catalog = merger->whole->catalog;
    keep_numbers(&merger->modules, 1);
    for (size_t id = 1; id < part->modules.count; id++) {
        struct lp_module module = part->modules.items[id];
        module.path = merger->strings.items[module.path];
        module.real_path = merger->strings.items[module.real_path];
        uint64_t key = HASH_OF(module.kind, module.path, XXH3_64bits(module.build_id.bytes, module.build_id.size));
        LP_VECTOR_PUSH(&merger->modules, number_of(&merger->whole->modules, key, catalog->modules.count));
        if (merger->modules.items[id] == catalog->modules.count)
            LP_VECTOR_PUSH(&catalog->modules, module);
    }
}

static struct lp_location translate_location(const struct lp_merger *merger, struct lp_location location) {
    return (struct lp_location){merger->strings.items[location.function], merger->strings.items[location.file],
                                location.line};
}

static uint32_t merge_frame(struct lp_merger *merger, const struct lp_catalog *part, const struct lp_frame *frame) {
    struct lp_catalog *catalog = merger->whole->catalog;
    const struct lp_location *locations = &part->locations.items[frame->first_location];
    uint64_t key = HASH_OF(merger->modules.items[frame->module], frame->address);
    for (uint32_t i = 0; i < frame->location_count; i++) {
        struct lp_location location = translate_location(merger, locations[i]);
        key = HASH_OF(key, location.function, location.file, location.line);
    }
    uint32_t id = number_of(&merger->whole->frames, key, catalog->frames.count);
    if (id < catalog->frames.count)
        return id;
    LP_VECTOR_PUSH(&catalog->frames, {frame->address, merger->modules.items[frame->module], .extent = frame->extent});
    for (uint32_t i = 0; i < frame->location_count; i++)
        lp_catalog_add_location(catalog, id, translate_location(merger, locations[i]));
    return id;
}

static void merge_code(struct lp_merger *merger, const struct lp_catalog *part) {
    struct lp_catalog *catalog = merger->whole->catalog;
    merge_modules(merger, part);
    keep_numbers(&merger->frames, LP_MARKER_COUNT);
    for (size_t id = LP_MARKER_COUNT; id < part->frames.count; id++)
        LP_VECTOR_PUSH(&merger->frames, merge_frame(merger, part, &part->frames.items[id]));
    keep_numbers(&merger->stacks, LP_MARKER_COUNT);
    for (size_t id = LP_MARKER_COUNT; id < part->stacks.count; id++) {
        struct lp_stack stack = {merger->stacks.items[part->stacks.items[id].caller],
                                 merger->frames.items[part->stacks.items[id].frame]};
        LP_VECTOR_PUSH(&merger->stacks,
                       number_of(&merger->whole->stacks, lp_pair(stack.caller, stack.frame), catalog->stacks.count));
        if (merger->stacks.items[id] == catalog->stacks.count)
            LP_VECTOR_PUSH(&catalog->stacks, stack);
    }
}

static void merge_zones(struct lp_merger *merger, const struct lp_catalog *part) {
    struct lp_catalog *catalog = merger->whole->catalog;
    keep_numbers(&merger->zones, 1);
    for (size_t old = 1; old < part->zones.count; old++) {
        struct lp_zone zone = part->zones.items[old];
        zone.name = merger->strings.items[zone.name];
        zone.module = merger->modules.items[zone.module];
        zone.refusal = merger->strings.items[zone.refusal];
        zone.entry = merger->frames.items[zone.entry];
        uint64_t key = HASH_OF(zone.name, zone.module, zone.refusal, zone.is_wait, zone.is_instrumented * zone.entry);
        uint32_t id = number_of(&merger->whole->zones, key, catalog->zones.count);
        LP_VECTOR_PUSH(&merger->zones, id);
        LP_VECTOR_EXTEND(&catalog->zones, (size_t)id + 1);
        if (!catalog->zones.items[id].entry)
            catalog->zones.items[id] = zone;
    }
    const uint32_t *strings = merger->strings.items;
    LP_VECTOR_EACH (each, &part->inlined)
        lp_catalog_add_inlined(catalog, (struct lp_inlined_function){strings[each->name], strings[each->path],
                                                                     strings[each->host], each->inlining,
                                                                     strings[each->source_name]});
}

/* Locks that look alike within one capture stay apart, so the key counts them. An address says nothing elsewhere. */
static void merge_locks(struct lp_merger *merger, const struct lp_catalog *part) {
    struct lp_catalog *catalog = merger->whole->catalog;
    struct lp_map seen = {0};
    keep_numbers(&merger->locks, 1);
    for (size_t old = 1; old < part->locks.count; old++) {
        struct lp_lock lock = part->locks.items[old];
        lock.stack = merger->stacks.items[lock.stack];
        lock.name = merger->strings.items[lock.name];
        uint64_t look = HASH_OF(lock.kind, lock.home, lock.stack, lock.name), count = lp_map_get(&seen, look) + 1;
        lp_map_put(&seen, look, count);
        uint64_t key = HASH_OF(look, count, lock.home == LP_LOCK_ELSEWHERE ? catalog->parts.count : 0);
        LP_VECTOR_PUSH(&merger->locks, number_of(&merger->whole->locks, key, catalog->locks.count));
        if (merger->locks.items[old] == catalog->locks.count)
            LP_VECTOR_PUSH(&catalog->locks, lock);
    }
    lp_map_deinit(&seen);
}

static struct lp_error *merge_pools(struct lp_merger *merger, const struct lp_catalog *part, const char *name) {
    struct lp_catalog *catalog = merger->whole->catalog;
    for (uint32_t old = 0; old < part->pools.count; old++) {
        uint32_t text = merger->strings.items[part->pools.items[old]], id = LP_MIN(old, LP_POOL_MMAP + 1U);
        while (id > LP_POOL_MMAP && id < catalog->pools.count && catalog->pools.items[id] != text)
            id++;
        if (id == LP_POOLS_MAX)
            return lp_errorf("with %s, the captures have more than %d pools; read fewer at once", name, LP_POOLS_MAX);
        if (id == catalog->pools.count)
            LP_VECTOR_PUSH(&catalog->pools, text);
        LP_VECTOR_PUSH(&merger->pools, id);
    }
    return NULL;
}

static void merge_processes(struct lp_merger *merger, const struct lp_catalog *part) {
    struct lp_catalog *catalog = merger->whole->catalog;
    for (size_t id = 1; id < part->processes.count; id++) {
        struct lp_process process = part->processes.items[id];
        process.part = (uint32_t)catalog->parts.count - 1;
        process.parent = shift(process.parent, merger->processes_before);
        process.path = merger->strings.items[process.path];
        process.unseen.cause = merger->strings.items[process.unseen.cause];
        process.harness_name = merger->strings.items[process.harness_name];
        process.command = (__typeof__(process.command)){0};
        LP_VECTOR_EACH (word, &part->processes.items[id].command)
            LP_VECTOR_PUSH(&process.command, merger->strings.items[*word]);
        LP_VECTOR_PUSH(&catalog->processes, process);
    }
    for (size_t id = 1; id < part->threads.count; id++) {
        const struct lp_thread *thread = &part->threads.items[id];
        LP_VECTOR_PUSH(&catalog->threads, {shift(thread->process, merger->processes_before), thread->tid,
                                           merger->strings.items[thread->name]});
    }
    LP_VECTOR_EACH (program, &part->unrecorded)
        LP_VECTOR_PUSH(&catalog->unrecorded,
                       {shift(program->parent, merger->processes_before), merger->strings.items[program->path]});
}

static void merge_troubles(struct lp_merger *merger, const struct lp_catalog *part) {
    struct lp_catalog *catalog = merger->whole->catalog;
    const uint32_t *stacks = merger->stacks.items, before = merger->threads_before;
    uint32_t cycles = catalog->deadlocks.count ? catalog->deadlocks.items[catalog->deadlocks.count - 1].cycle : 0;
    LP_VECTOR_EACH (step, &part->deadlocks)
        LP_VECTOR_PUSH(&catalog->deadlocks,
                       {cycles + step->cycle, shift(step->thread, before), merger->locks.items[step->lock],
                        stacks[step->stack], shift(step->holder, before), stacks[step->holder_site]});
    LP_VECTOR_EACH (crash, &part->crashes)
        LP_VECTOR_PUSH(&catalog->crashes, {shift(crash->thread, before), crash->signal, stacks[crash->stack],
                                           crash->has_address, crash->address});
}

static void merge_leak_facts(struct lp_merger *merger, const struct lp_catalog *part) {
    LP_VECTOR_EACH (fact, &part->leak_facts) {
        uint32_t subject = fact->kind == LP_FACT_CALLEE ? merger->frames.items[fact->subject]
                                                        : shift(fact->subject, merger->processes_before);
        LP_VECTOR_PUSH(&merger->whole->catalog->leak_facts, {fact->kind, subject, merger->strings.items[fact->text]});
    }
}

static void insert_mark(struct lp_catalog *catalog, struct lp_mark mark) {
    size_t at = catalog->marks.count;
    LP_VECTOR_PUSH(&catalog->marks, mark);
    for (; at > 0 && catalog->marks.items[at - 1].time > mark.time; at--)
        catalog->marks.items[at] = catalog->marks.items[at - 1];
    catalog->marks.items[at] = mark;
}

static void translate(const struct lp_merger *merger, struct lp_event *event) {
    const lp_numbers *tables[] = {[LP_SUBJECT_POOL] = &merger->pools,
                                  [LP_SUBJECT_ZONE] = &merger->zones,
                                  [LP_SUBJECT_STRING] = &merger->strings,
                                  [LP_SUBJECT_LOCK] = &merger->locks};
    enum lp_subject_kind subject = lp_subject_kind_of(event->kind);
    event->thread += merger->threads_before;
    if (!lp_event_is_tally(event->kind))
        event->stack = merger->stacks.items[event->stack];
    if (event->kind == LP_EVENT_LEAK && event->subject)
        event->subject = merger->stacks.items[event->subject - 1] + 1;
    else if (subject != LP_SUBJECT_OTHER && event->subject)
        event->subject = tables[subject]->items[event->subject];
}

static void take(struct lp_sink *sink, uint32_t process, const struct lp_event *events, size_t count) {
    struct lp_merger *merger = (struct lp_merger *)sink;
    lp_outlet_switch(merger->outlet, process + merger->processes_before);
    for (size_t i = 0; i < count; i++) {
        *lp_outlet_draft(merger->outlet) = events[i];
        translate(merger, lp_outlet_draft(merger->outlet));
        lp_outlet_commit(merger->outlet, 1);
    }
    lp_outlet_flush(merger->outlet);
}

static void end_process(struct lp_sink *sink, uint32_t process) {
    struct lp_merger *merger = (struct lp_merger *)sink;
    lp_outlet_end_process(merger->outlet, process + merger->processes_before);
}

struct lp_error *lp_merger_init(struct lp_merger *merger, struct lp_union *whole, const struct lp_catalog *part,
                                const char *name, struct lp_outlet *outlet) {
    struct lp_catalog *catalog = whole->catalog;
    *merger = (struct lp_merger){{take, end_process},
                                 whole,
                                 outlet,
                                 (uint32_t)catalog->processes.count - 1,
                                 (uint32_t)catalog->threads.count - 1};
    LP_VECTOR_PUSH(&catalog->parts, {lp_strings_intern(&catalog->strings, name), (uint32_t)part->recording.root_pid,
                                     part->recording.duration});
    for (uint32_t id = 0; id < lp_strings_count(&part->strings); id++)
        LP_VECTOR_PUSH(&merger->strings, lp_strings_intern(&catalog->strings, lp_catalog_text(part, id)));
    merge_code(merger, part);
    merge_zones(merger, part);
    merge_locks(merger, part);
    merge_processes(merger, part);
    merge_troubles(merger, part);
    merge_leak_facts(merger, part);
    LP_VECTOR_EACH (mark, &part->marks)
        insert_mark(catalog, (struct lp_mark){mark->time, mark->kind, merger->strings.items[mark->text],
                                              (uint32_t)catalog->parts.count - 1});
    return merge_pools(merger, part, name);
}

static struct lp_map set_of(const lp_numbers *numbers) {
    struct lp_map set = {0};
    for (size_t i = 1; i < numbers->count; i++)
        lp_map_put(&set, numbers->items[i], true);
    return set;
}

/* A capture lists no choices. But one that has a function's module and not its zone did not choose it. */
uint32_t lp_merger_find_missed_zones(const struct lp_merger *merger, const struct lp_catalog *part, uint32_t name) {
    struct lp_catalog *catalog = merger->whole->catalog;
    struct lp_map modules = set_of(&merger->modules), zones = set_of(&merger->zones);
    bool chose_nothing = !part->recording.records_zones && !part->recording.records_frames;
    uint32_t first = 0;
    for (uint32_t id = 1; id < catalog->zones.count; id++) {
        struct lp_zone *zone = &catalog->zones.items[id];
        if (zone->is_instrumented || zone->is_wait || zone->refusal || lp_map_get(&zones, id) ||
            !(chose_nothing || lp_map_get(&modules, zone->module)))
            continue;
        zone->missed_in = zone->missed_in ? zone->missed_in : name;
        first = first ? first : id;
    }
    lp_map_deinit(&modules);
    lp_map_deinit(&zones);
    return first;
}

void lp_merger_deinit(struct lp_merger *merger) {
    lp_numbers *tables[] = {&merger->strings, &merger->modules, &merger->frames, &merger->stacks,
                            &merger->zones,   &merger->locks,   &merger->pools};
    for (size_t i = 0; i < LP_COUNT(tables); i++)
        LP_VECTOR_DEINIT(tables[i]);
}

void lp_union_deinit(struct lp_union *whole) {
    struct lp_map *maps[] = {&whole->modules, &whole->frames, &whole->stacks, &whole->zones, &whole->locks};
    for (size_t i = 0; i < LP_COUNT(maps); i++)
        lp_map_deinit(maps[i]);
}
