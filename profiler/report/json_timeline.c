#include "profiler/event/wording.h"
#include "profiler/report/json_parts.h"
#include "profiler/report/order.h"

static void set_signed_if(struct json_object *object, const char *key, bool is_known, int64_t value) {
    json_object_object_add(object, key, is_known ? json_object_new_int64(value) : NULL);
}

static void set_times(const struct lp_catalog *catalog, struct json_object *object,
                      const struct lp_timed_calls *calls) {
    const struct lp_durations *durations = &calls->durations;
    bool any = durations->count > 0;
    lp_json_set_count_if(object, "min_ns", any, durations->least);
    lp_json_set_count_if(object, "mean_ns", any, lp_durations_mean(durations));
    lp_json_set_count_if(object, "p50_ns", any, lp_durations_percentile(durations, 50));
    lp_json_set_count_if(object, "p99_ns", any, lp_durations_percentile(durations, 99));
    lp_json_set_count_if(object, "max_ns", any, durations->most);
    struct json_object *slowest = lp_json_add_array(object, "slowest");
    for (const struct lp_call *call = calls->slowest; call < calls->slowest + LP_SLOWEST_KEPT && call->thread; call++) {
        struct json_object *entry = lp_json_append_object(slowest);
        lp_json_set_count(entry, "ns", call->duration);
        lp_json_set_count(entry, "start_ns", call->start);
        lp_json_set_thread(entry, catalog, call->thread);
        if (!call->zone)
            continue;
        lp_json_set_string(entry, "name", catalog, call->name);
        if (call->value_is_unsigned)
            lp_json_set_count(entry, "value", (uint64_t)call->value);
        else
            set_signed_if(entry, "value", call->has_value, call->value);
        lp_json_set_text(entry, "text", call->has_text ? lp_catalog_text(catalog, call->text) : NULL);
        set_signed_if(entry, "result", call->has_result, call->result);
    }
}

static void set_zone_name(const struct lp_catalog *catalog, struct json_object *object, uint32_t id) {
    const struct lp_zone *zone = &catalog->zones.items[id];
    lp_json_set_string(object, "name", catalog, zone->name);
    lp_json_set_string(object, "module", catalog, catalog->modules.items[zone->module].path);
}

static void set_zone_source(const struct lp_catalog *catalog, struct json_object *object, uint32_t id) {
    struct lp_location place = lp_zone_location(catalog, &catalog->zones.items[id]);
    lp_json_set_string(object, "file", catalog, place.file);
    lp_json_set_count_if(object, "line", place.line, place.line);
}

static void add_zone(const struct lp_report *report, struct json_object *entry, uint32_t id) {
    const struct lp_zone_figures *zone = report->profile->zones.zones.items[id];
    bool has_heap = lp_profile_has_heap(report->profile), has_cpu = lp_profile_has_cpu(report->profile);
    set_zone_name(report->catalog, entry, id);
    set_zone_source(report->catalog, entry, id);
    lp_json_set_flag(entry, "is_instrumented", report->catalog->zones.items[id].is_instrumented);
    lp_json_set_flag(entry, "is_wait", report->catalog->zones.items[id].is_wait);
    lp_json_set_flag(entry, "is_partial", lp_zone_is_partial(report->catalog, &report->catalog->zones.items[id]));
    lp_json_set_count(entry, "count", zone->calls.durations.count);
    lp_json_set_count(entry, "total_ns", zone->total);
    lp_json_set_count(entry, "self_ns", zone->self);
    lp_json_set_count(entry, "uncertain_count", zone->uncertain.count);
    lp_json_set_count(entry, "uncertain_total_ns", zone->uncertain.total);
    lp_json_set_count(entry, "uncertain_self_ns", zone->uncertain.self);
    lp_json_set_count_if(entry, "allocations", has_heap, zone->inside.allocations);
    lp_json_set_count_if(entry, "allocated_bytes", has_heap, zone->inside.allocated_bytes);
    lp_json_set_count_if(entry, "samples", has_cpu, zone->inside.samples);
    lp_json_set_count_if(entry, "cpu_ns", has_cpu, zone->inside.cpu);
    lp_json_set_count_if(entry, "lock_wait_ns", lp_recording_has_locks(&report->catalog->recording),
                         zone->inside.lock_wait);
    set_times(report->catalog, entry, &zone->calls);
}

static void add_zones(struct lp_report *report, struct json_object *list) {
    lp_order order = lp_order_zones(report->profile);
    LP_VECTOR_EACH (zone, &order)
        add_zone(report, lp_json_append_object(list), zone->index);
    LP_VECTOR_DEINIT(&order);
}

static void add_gpu_zones(struct lp_report *report, struct json_object *list) {
    const struct lp_catalog *catalog = report->catalog;
    lp_order order = lp_order_gpu_zones(report->profile);
    LP_VECTOR_EACH (ranked, &order) {
        const struct lp_gpu_zone_figures *zone = report->profile->gpu.zones.items[ranked->index];
        struct json_object *entry = lp_json_append_object(list);
        lp_json_set_string(entry, "name", catalog, catalog->zones.items[zone->zone].name);
        set_zone_source(catalog, entry, zone->zone);
        lp_json_set_count(entry, "context", zone->context);
        lp_json_set_string(entry, "context_name", catalog, report->profile->gpu.name_of_context[zone->context]);
        lp_json_set_count(entry, "count", zone->calls.durations.count);
        lp_json_set_count(entry, "total_ns", zone->total);
        lp_json_set_count(entry, "self_ns", zone->self);
        set_times(catalog, entry, &zone->calls);
    }
    LP_VECTOR_DEINIT(&order);
}

static void add_hooks(struct lp_report *report, struct json_object *hooks) {
    const struct lp_catalog *catalog = report->catalog;
    lp_json_set_count(hooks, "hooked", lp_count_hooks(catalog).hooked);
    struct json_object *refused = lp_json_add_array(hooks, "refused");
    for (uint32_t id = 1; id < catalog->zones.count; id++) {
        if (!catalog->zones.items[id].refusal)
            continue;
        struct json_object *entry = lp_json_append_object(refused);
        set_zone_name(catalog, entry, id);
        lp_json_set_string(entry, "reason", catalog, catalog->zones.items[id].refusal);
    }
}

static void add_waits(struct lp_report *report, struct json_object *list) {
    lp_order order = lp_order_waits(report->profile);
    for (size_t i = 0; i < LP_MIN(order.count, report->top); i++) {
        const struct lp_wait_place *wait = &report->profile->zones.waits.items[order.items[i].index];
        struct json_object *entry = lp_json_append_object(list);
        lp_json_set_string(entry, "name", report->catalog, report->catalog->zones.items[wait->zone].name);
        lp_json_set_count(entry, "count", wait->count);
        lp_json_set_count(entry, "total_ns", wait->time);
        lp_json_set_place(report, entry, wait->stack);
    }
    LP_VECTOR_DEINIT(&order);
}

static void add_parties(struct lp_report *report, struct json_object *list, const struct lp_lock_parties *parties) {
    lp_order order = lp_order_parties(parties);
    for (size_t i = 0; i < LP_MIN(order.count, report->top); i++) {
        const struct lp_lock_party *party = &parties->list.items[order.items[i].index];
        struct json_object *entry = lp_json_append_object(list);
        lp_json_set_thread(entry, report->catalog, party->thread);
        lp_json_set_count(entry, "waits", party->waits);
        lp_json_set_count(entry, "wait_ns", party->time);
        lp_json_set_place(report, entry, party->stack);
    }
    LP_VECTOR_DEINIT(&order);
}

static void set_lock_name(struct lp_report *report, struct json_object *object, uint32_t id) {
    char *name = lp_lock_name(&report->ranker.sites, id);
    lp_json_set_text(object, "name", name);
    lp_json_set_text(object, "kind", lp_lock_kind_name(report->catalog->locks.items[id].kind));
    free(name);
}

static void add_lock(struct lp_report *report, struct json_object *entry, uint32_t id) {
    const struct lp_lock_figures *lock = &report->profile->locks.locks.items[id];
    enum lp_lock_kind kind = report->catalog->locks.items[id].kind;
    bool is_contended = lp_lock_is_contended(kind);
    bool has_all = lp_lock_is_exact(&report->catalog->recording, &report->catalog->locks.items[id]);
    set_lock_name(report, entry, id);
    lp_json_set_count(entry, "contentions", is_contended ? lock->waits : 0);
    lp_json_set_count(entry, "wait_ns", is_contended ? lock->wait_time : 0);
    lp_json_set_count(entry, "idle_waits", is_contended ? 0 : lock->waits);
    lp_json_set_count(entry, "idle_ns", is_contended ? 0 : lock->wait_time);
    lp_json_set_count(entry, "max_ns", lock->longest_wait);
    lp_json_set_count_if(entry, "acquisitions", has_all, lock->acquisitions);
    lp_json_set_count_if(entry, "hold_ns", has_all, lock->hold_time);
    add_parties(report, lp_json_add_array(entry, "waiters"), &lock->waiters);
    add_parties(report, lp_json_add_array(entry, "holders"), &lock->holders);
}

static void add_locks(struct lp_report *report, struct json_object *list) {
    lp_order order = lp_order_locks(report->profile);
    LP_VECTOR_EACH (lock, &order)
        add_lock(report, lp_json_append_object(list), lock->index);
    LP_VECTOR_DEINIT(&order);
}

static void add_deadlocks(struct lp_report *report, struct json_object *list) {
    struct json_object *steps = NULL;
    LP_VECTOR_EACH (step, &report->catalog->deadlocks) {
        if (!lp_profile_has_thread(report->profile, step->thread))
            continue;
        if (!steps || step->cycle != step[-1].cycle)
            steps = lp_json_add_array(lp_json_append_object(list), "cycle");
        struct json_object *entry = lp_json_append_object(steps);
        lp_json_set_thread(entry, report->catalog, step->thread);
        lp_json_set_place(report, entry, step->stack);
        set_lock_name(report, lp_json_add_object(entry, "lock"), step->lock);
        struct json_object *holder = lp_json_add_object(entry, "holder");
        lp_json_set_thread(holder, report->catalog, step->holder);
        lp_json_set_place(report, holder, step->holder_site);
    }
}

static void set_series(const struct lp_catalog *catalog, struct json_object *object,
                       const struct lp_frame_series *series) {
    lp_json_set_count(object, "count", series->count);
    set_times(catalog, object, &series->times);
}

static void add_frames(struct lp_report *report, struct json_object *frames) {
    const struct lp_frame_profile *profile = &report->profile->frames;
    set_series(report->catalog, frames, &profile->main);
    lp_json_set_count(frames, "images", profile->image_count);
    struct json_object *named = lp_json_add_array(frames, "named");
    LP_VECTOR_EACH (series, &profile->named) {
        struct json_object *entry = lp_json_append_object(named);
        lp_json_set_string(entry, "name", report->catalog, (*series)->name);
        lp_json_set_flag(entry, "has_gaps", (*series)->has_gaps);
        set_series(report->catalog, entry, *series);
    }
}

void lp_json_add_timeline(struct lp_report *report, struct json_object *document) {
    const struct lp_recording *recording = &report->catalog->recording;
    const struct {
        const char *key;
        bool is_recorded;
        struct json_object *(*make)(struct json_object *, const char *);
        void (*fill)(struct lp_report *, struct json_object *);
    } sections[] = {
        {"zones", recording->records_zones, lp_json_add_array, add_zones},
        {"gpu_zones", true, lp_json_add_array, add_gpu_zones},
        {"hooks", recording->records_zones || report->catalog->zones.count > 1, lp_json_add_object, add_hooks},
        {"waits", recording->records_waits, lp_json_add_array, add_waits},
        {"locks", lp_recording_has_locks(recording), lp_json_add_array, add_locks},
        {"deadlocks", recording->locks, lp_json_add_array, add_deadlocks},
        {"frames", recording->records_frames, lp_json_add_object, add_frames},
    };
    for (size_t i = 0; i < LP_COUNT(sections); i++) {
        if (sections[i].is_recorded)
            sections[i].fill(report, sections[i].make(document, sections[i].key));
        else
            lp_json_set_null(document, sections[i].key);
    }
}
