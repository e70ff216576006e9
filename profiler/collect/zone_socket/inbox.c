#include "profiler/collect/zone_socket/inbox.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/units.h"
#include "profiler/collect/image.h"

enum {
    POSTED_SIZE_MAX = 16 << 20,
    DEPTH_MAX = 200000,
    COMPLAINTS_MAX = 100,
    FIRST_TID = 900000000 /* a client's own ids could be those of the program's threads */
};

struct thread {
    uint32_t id;
    LP_VECTOR(bool) is_recorded; /* for each open zone */
};

void lp_zone_inbox_post(struct lp_zone_inbox *inbox, struct lp_packet packet) {
    pthread_mutex_lock(&inbox->lock);
    packet.time = lp_os_now();
    LP_VECTOR_PUSH(&inbox->posted, packet);
    bool is_full = (inbox->posted_size += sizeof packet + (packet.name ? strlen(packet.name) : 0)) > POSTED_SIZE_MAX;
    pthread_mutex_unlock(&inbox->lock);
    if (is_full && !inbox->is_closing)
        lp_os_sleep(10 * LP_MILLISECOND);
}

static uint32_t add_thread(const struct lp_zone_inbox *inbox, struct lp_catalog *catalog, const char *name) {
    uint32_t id = (uint32_t)catalog->threads.count, text = lp_strings_intern(&catalog->strings, name);
    *lp_catalog_edit_thread(catalog, id) = (struct lp_thread){inbox->process, *name ? FIRST_TID + id : 0, text};
    return id;
}

void lp_zone_inbox_open(struct lp_zone_inbox *inbox, struct lp_collection *collection) {
    struct lp_catalog *catalog = collection->catalog;
    if (inbox->process)
        return;
    struct lp_process *process = lp_catalog_edit_process(catalog, inbox->process = (uint32_t)catalog->processes.count);
    process->is_zone_socket = true;
    process->start_time = inbox->time;
    LP_VECTOR_PUSH(&process->command, process->path = lp_strings_intern(&catalog->strings, "zone-socket"));
    inbox->first_thread = add_thread(inbox, catalog, "");
    catalog->recording.records_zones = true;
}

static void emit(const struct lp_zone_inbox *inbox, struct lp_collection *collection, uint32_t thread,
                 struct lp_event event) {
    event.time = inbox->time;
    event.thread = thread;
    lp_outlet_put(&collection->outlet, event);
}

static struct thread *thread_of(struct lp_zone_inbox *inbox, struct lp_catalog *catalog,
                                const struct lp_packet *packet) {
    struct lp_map *threads = lp_map_get_pointer(&inbox->threads_of_client, packet->client);
    if (!threads)
        lp_map_put_pointer(&inbox->threads_of_client, packet->client, threads = LP_NEW(struct lp_map));
    struct thread *thread = lp_map_get_pointer(threads, (uint64_t)packet->thread);
    if (!thread) {
        char *name = lp_format("client %u, thread %" PRId64, packet->client, packet->thread);
        lp_map_put_pointer(threads, (uint64_t)packet->thread, thread = LP_NEW(struct thread));
        thread->id = add_thread(inbox, catalog, name);
        free(name);
    }
    return thread;
}

static void begin_zone(struct lp_zone_inbox *inbox, struct lp_collection *collection, const struct lp_packet *packet) {
    struct thread *thread = thread_of(inbox, collection->catalog, packet);
    bool is_too_deep = thread->is_recorded.count >= DEPTH_MAX;
    inbox->repairs.of[LP_REPAIR_TOO_DEEP] += is_too_deep;
    LP_VECTOR_PUSH(&thread->is_recorded, !inbox->is_paused && !is_too_deep);
    if (inbox->is_paused || is_too_deep)
        return;
    uint32_t zone = lp_source_zone(&collection->sources, collection->catalog, (struct lp_source){packet->name, "", ""});
    emit(inbox, collection, thread->id, (struct lp_event){.kind = LP_EVENT_ZONE_BEGIN, zone});
}

static void end_zone(struct lp_zone_inbox *inbox, struct lp_collection *collection, struct thread *thread) {
    if (thread->is_recorded.count == 0)
        inbox->repairs.of[LP_REPAIR_STRAY_END]++;
    else if (thread->is_recorded.items[--thread->is_recorded.count])
        emit(inbox, collection, thread->id, (struct lp_event){.kind = LP_EVENT_ZONE_END});
}

static void mark_frame(struct lp_zone_inbox *inbox, struct lp_collection *collection, const char *name) {
    struct lp_catalog *catalog = collection->catalog;
    uint32_t series;
    if (!lp_sources_keep_text(&collection->sources, catalog, name, &series)) {
        inbox->repairs.of[LP_REPAIR_NO_TEXT]++;
        return;
    }
    catalog->recording.records_frames = true;
    if (!series && !catalog->processes.items[inbox->process].has_frames)
        lp_catalog_edit_process(catalog, inbox->process)->has_frames = true;
    emit(inbox, collection, inbox->first_thread, (struct lp_event){.kind = LP_EVENT_FRAME, series});
}

static void see_off(struct lp_zone_inbox *inbox, struct lp_collection *collection, const struct lp_packet *packet) {
    struct lp_map *threads = (struct lp_map *)(uintptr_t)lp_map_remove(&inbox->threads_of_client, packet->client);
    if (packet->name && collection->catalog->warnings.count < COMPLAINTS_MAX)
        lp_catalog_warn(collection->catalog, inbox->process, "bad-packet", "%s", packet->name);
    if (!threads)
        return;
    LP_MAP_EACH (entry, threads) {
        struct thread *thread = (struct thread *)(uintptr_t)entry->value;
        inbox->repairs.of[LP_REPAIR_LEFT_OPEN] += packet->is_cut_off ? 0 : thread->is_recorded.count;
        while (thread->is_recorded.count > 0)
            end_zone(inbox, collection, thread);
        LP_VECTOR_DEINIT(&thread->is_recorded);
        free(thread);
    }
    lp_map_deinit(threads);
    free(threads);
}

static void take(struct lp_zone_inbox *inbox, struct lp_collection *collection, const struct lp_packet *packet) {
    inbox->time = LP_MAX(inbox->time, packet->time - LP_MIN(packet->time, collection->clock.first_time));
    lp_zone_inbox_open(inbox, collection);
    lp_outlet_switch(&collection->outlet, inbox->process);
    if (inbox->is_paused != collection->is_paused && (inbox->is_paused = collection->is_paused))
        emit(inbox, collection, inbox->first_thread, (struct lp_event){.kind = LP_EVENT_PAUSE});
    if (packet->kind == LP_PACKET_BEGIN)
        begin_zone(inbox, collection, packet);
    else if (packet->kind == LP_PACKET_END)
        end_zone(inbox, collection, thread_of(inbox, collection->catalog, packet));
    else if (packet->kind == LP_PACKET_FAREWELL)
        see_off(inbox, collection, packet);
    else if (!inbox->is_paused)
        mark_frame(inbox, collection, packet->name);
}

uint64_t lp_zone_inbox_drain(struct lp_zone_inbox *inbox, struct lp_collection *collection) {
    pthread_mutex_lock(&inbox->lock);
    lp_packets packets = inbox->posted;
    inbox->posted = (lp_packets){0};
    inbox->posted_size = 0;
    pthread_mutex_unlock(&inbox->lock);
    uint64_t count = packets.count;
    LP_VECTOR_EACH (packet, &packets) {
        take(inbox, collection, packet);
        free(packet->name);
    }
    LP_VECTOR_DEINIT(&packets);
    lp_outlet_flush(&collection->outlet);
    return count;
}

void lp_zone_inbox_finish(struct lp_zone_inbox *inbox, struct lp_collection *collection) {
    struct lp_catalog *catalog = collection->catalog;
    lp_zone_inbox_drain(inbox, collection);
    lp_map_deinit(&inbox->threads_of_client);
    if (!inbox->process)
        return;
    catalog->recording.duration = LP_MAX(catalog->recording.duration, inbox->time);
    lp_catalog_edit_process(catalog, inbox->process)->end_time = catalog->recording.duration;
    lp_repairs_report(&inbox->repairs, catalog, inbox->process);
    lp_outlet_end_process(&collection->outlet, inbox->process);
}
