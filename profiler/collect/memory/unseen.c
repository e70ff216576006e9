#include "profiler/collect/memory/unseen.h"

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "base/units.h"
#include "profiler/collect/image.h"
#include "profiler/event/unseen_memory.h"

enum {
    /* Both must be passed. Allocators keep a few percent for their own tables, away from any block. */
    UNSEEN_BYTES_MIN = 16 << 20,
    UNSEEN_SHARE_MIN = 5, /* a fifth */

    READ_AT_GROWTH = 32, /* by that part */
    READ_INTERVAL = 2 * LP_SECOND,
    REST_PER_READING = 30, /* times its length */
    JUDGE_INTERVAL = LP_SECOND / 4
};

struct lp_page_reading {
    struct lp_task task;
    uint32_t pid;
    uint64_t anonymous, duration;
    lp_range_set addresses; /* those to skip; or the result, for the memory from before the recording */
    lp_resident_ranges pages;
};

static bool records_heap(const struct lp_collection *collection, const struct lp_image_memory *memory) {
    return collection->catalog->processes.items[memory->process].has_heap;
}

void lp_unseen_note_module(struct lp_image *image, const struct lp_mapping *module, uint64_t tls_size) {
    struct lp_collection *collection = image->collection;
    if (!records_heap(collection, image->memory))
        return;
    lp_footprint_add(&image->memory->footprint, LP_OWNER_MODULES,
                     (struct lp_address_range){module->start, module->end});
    image->memory->tls_size += tls_size;
    /* Before an attach, it may have taken any mapping. */
    lp_recogniser_note(&collection->unseen.recogniser, &collection->code, &image->memory->modules, module,
                       image->identity.is_attached ? LP_RUNTIME_MAPPING_MIN : 0);
}

void lp_unseen_note_mapping(struct lp_image *image, uint64_t caller, uint64_t size) {
    struct lp_collection *collection = image->collection;
    const struct lp_mapping *module =
        size >= LP_RUNTIME_MAPPING_MIN ? lp_address_space_mapping(&image->space, caller) : NULL;
    if (module)
        lp_recogniser_note(&collection->unseen.recogniser, &collection->code, &image->memory->modules, module, size);
}

static struct lp_recognition recognise(const struct lp_collection *collection, const struct lp_image_memory *memory) {
    return lp_recognise(&collection->unseen.recogniser, &memory->modules);
}

/* What is resident in any program with no address to its name. */
static uint64_t allowance_of(struct lp_collection *collection, const struct lp_image_memory *memory) {
    enum {
        TABLES_PER_THREAD = 128 << 10, /* an allocator's */
        HUGE_PAGE_SIZE = 2 << 20,
        UNSAMPLED_PER_INTERVAL = 128 /* a whole arena of tiny blocks may have no sample */
    };
    struct lp_unseen_check *check = &collection->unseen;
    if (!check->allowance_per_thread)
        check->allowance_per_thread = lp_huge_pages_are_default() ? HUGE_PAGE_SIZE : TABLES_PER_THREAD;
    uint64_t allowance = (memory->thread_count + memory->parent_thread_count) * check->allowance_per_thread;
    allowance += collection->catalog->recording.heap_interval * UNSAMPLED_PER_INTERVAL;
    /* mlockall makes all that an allocator has mapped resident, whether it has been handed out or not. */
    allowance += memory->footprint.most.locked;
    return allowance + memory->tls_size;
}

/* Only the Linux agent tells where its own memory is, and not under an emulator, whose memory is in the totals too. */
static bool can_measure(const struct lp_collection *collection, const struct lp_image_memory *memory) {
    return memory->footprint.of[LP_OWNER_AGENT].count > 0 && !memory->lacks_records &&
           !collection->catalog->processes.items[memory->process].has_gaps &&
           !collection->catalog->recording.lost_events;
}

static bool is_much(struct lp_unexplained amount) {
    return amount.bytes >= UNSEEN_BYTES_MIN && amount.bytes >= amount.anonymous / UNSEEN_SHARE_MIN;
}

/* The mappings of a runtime are its heap, so they explain nothing. */
static unsigned owners_left_out(bool has_runtime) {
    return has_runtime ? 1U << LP_OWNER_MAPPINGS : 0;
}

/* A reading has only anonymous mappings, which may well lie where a file was mapped before. */
static lp_range_set known_for_pages(const struct lp_image_memory *memory, bool has_runtime) {
    return lp_footprint_addresses(&memory->footprint, owners_left_out(has_runtime) | 1U << LP_OWNER_FILES);
}

static struct lp_unexplained unexplained_in(const struct lp_page_reading *reading, const lp_range_set *known) {
    return reading ? lp_unexplained_by_pages(&reading->pages, reading->anonymous, known) : (struct lp_unexplained){0};
}

/* With a runtime, any amount counts. */
static struct lp_unexplained measure(struct lp_collection *collection, const struct lp_image_memory *memory,
                                     bool has_runtime) {
    const struct lp_footprint *footprint = &memory->footprint;
    struct lp_unexplained worst = {0, footprint->most.anonymous};
    if (!can_measure(collection, memory) || memory->lacks_earlier || footprint->peak_rss < UNSEEN_BYTES_MIN)
        return worst;
    lp_range_set known = lp_footprint_addresses(footprint, owners_left_out(has_runtime));
    lp_range_set for_pages = known_for_pages(memory, has_runtime);
    struct lp_unexplained amounts[] = {
        lp_unexplained_by_total(footprint, &known),
        lp_unexplained_by_peak(footprint, &known),
        unexplained_in(memory->worst, &for_pages),
    };
    LP_VECTOR_DEINIT(&known);
    LP_VECTOR_DEINIT(&for_pages);
    uint64_t allowance = allowance_of(collection, memory);
    for (struct lp_unexplained *amount = amounts; amount < amounts + LP_COUNT(amounts); amount++) {
        amount->bytes -= LP_MIN(amount->bytes, allowance);
        if (amount->bytes > worst.bytes && (has_runtime || is_much(*amount)))
            worst = (struct lp_unexplained){amount->bytes, LP_MAX(amount->anonymous, footprint->most.anonymous)};
    }
    return worst;
}

static char *describe_cause(const struct lp_image_memory *memory, struct lp_recognition found) {
    if (found.runtime && found.runtime->is_allocator)
        return lp_format("%s has a copy of %s that could not be hooked, as when it is stripped",
                         lp_path_name(found.path), found.runtime->name);
    if (found.runtime)
        return lp_format("it runs %s, which has a heap of its own", found.runtime->name);
    if (memory->has_moved_break)
        return lp_strdup("the likely cause is an allocator of its own that calls sbrk; --allocator can describe that");
    LP_VECTOR_EACH (use, &memory->modules)
        if (use->plan && use->plan->allocator_count > 0)
            return lp_strdup("the likely cause is calls to its allocator that were inlined or have no symbol");
    return lp_strdup("the likely cause is an allocator or a runtime that makes raw system calls");
}

static void publish(struct lp_catalog *catalog, const struct lp_image_memory *memory, struct lp_recognition found,
                    struct lp_unexplained amount) {
    struct lp_unseen_memory unseen = {0};
    if (found.runtime || amount.bytes) {
        char *cause = describe_cause(memory, found);
        unseen = (struct lp_unseen_memory){lp_strings_intern(&catalog->strings, cause), amount.bytes, amount.anonymous};
        free(cause);
    }
    const struct lp_unseen_memory *old = &catalog->processes.items[memory->process].unseen;
    if (old->cause != unseen.cause || old->bytes != unseen.bytes || old->anonymous_bytes != unseen.anonymous_bytes)
        lp_catalog_edit_process(catalog, memory->process)->unseen = unseen;
}

/* For a capture that is read before the process ends. A call such as mmap with MAP_POPULATE makes memory resident
 * before it is recorded, so only what was there the last time too counts. */
static void judge_so_far(struct lp_collection *collection, struct lp_image_memory *memory) {
    struct lp_recognition found = recognise(collection, memory);
    struct lp_unexplained amount = measure(collection, memory, found.runtime);
    uint64_t before = memory->judged_bytes;
    memory->judged_bytes = amount.bytes;
    amount.bytes = LP_MIN(amount.bytes, before);
    publish(collection->catalog, memory, found, amount);
}

static void read_pages(struct lp_task *task) {
    struct lp_page_reading *reading = (struct lp_page_reading *)task;
    uint64_t start = lp_os_now();
    reading->pages = lp_find_anonymous_pages(reading->pid, &reading->addresses);
    LP_VECTOR_DEINIT(&reading->addresses);
    reading->duration = lp_os_now() - start;
}

static void read_earlier_memory(struct lp_task *task) {
    struct lp_page_reading *reading = (struct lp_page_reading *)task;
    reading->addresses = lp_find_accessible_memory(reading->pid);
}

static void destroy_reading(struct lp_page_reading *reading) {
    if (!reading)
        return;
    LP_VECTOR_DEINIT(&reading->addresses);
    LP_VECTOR_DEINIT(&reading->pages);
    free(reading);
}

static void begin_reading(struct lp_collection *collection, struct lp_image_memory *memory) {
    struct lp_page_reading *reading = memory->pending = LP_NEW(struct lp_page_reading);
    reading->task.run = memory->lacks_earlier ? read_earlier_memory : read_pages;
    reading->pid = memory->pid;
    reading->anonymous = memory->read_anonymous = memory->anonymous;
    memory->has_run = false;
    if (!memory->lacks_earlier)
        reading->addresses = known_for_pages(memory, recognise(collection, memory).runtime);
    lp_worker_add(&collection->unseen.page_reader, &reading->task);
}

static bool is_worse(const struct lp_page_reading *reading, const struct lp_page_reading *other,
                     const lp_range_set *known) {
    struct lp_unexplained amount = unexplained_in(reading, known), of_other = unexplained_in(other, known);
    return is_much(amount) != is_much(of_other) ? is_much(amount) : amount.bytes > of_other.bytes;
}

static void take_reading(struct lp_collection *collection, struct lp_image_memory *memory, uint64_t now) {
    struct lp_page_reading *reading = memory->pending;
    memory->pending = NULL;
    memory->read_at = now;
    memory->next_reading_at = now + reading->duration * REST_PER_READING;
    if (memory->lacks_earlier) {
        lp_range_set_add_all(&memory->footprint.of[LP_OWNER_EARLIER], &reading->addresses);
        memory->lacks_records |= reading->addresses.count == 0;
        memory->lacks_earlier = false;
        destroy_reading(reading);
        return;
    }
    lp_range_set known = known_for_pages(memory, recognise(collection, memory).runtime);
    if (!memory->worst || is_worse(reading, memory->worst, &known)) {
        destroy_reading(memory->worst);
        memory->worst = reading;
    } else {
        destroy_reading(reading);
    }
    LP_VECTOR_DEINIT(&known);
}

static bool needs_reading(const struct lp_image_memory *memory, uint64_t now) {
    if (memory->pending || memory->lacks_earlier)
        return !memory->pending;
    bool has_grown = memory->anonymous > memory->read_anonymous + memory->read_anonymous / READ_AT_GROWTH;
    return memory->has_run && memory->anonymous >= UNSEEN_BYTES_MIN && now >= memory->next_reading_at &&
           (has_grown || now - memory->read_at >= READ_INTERVAL);
}

bool lp_unseen_has_reading(const struct lp_image *image) {
    return image->memory->pending && image->memory->pending->task.is_done;
}

void lp_unseen_follow(struct lp_image *image, uint64_t anonymous, bool has_reading) {
    struct lp_collection *collection = image->collection;
    struct lp_image_memory *memory = image->memory;
    if (!records_heap(collection, memory))
        return;
    uint64_t now = lp_os_now();
    memory->thread_count = image->lanes.count;
    if (anonymous) {
        memory->anonymous = anonymous;
        memory->has_run = true;
    }
    if (has_reading && !collection->has_paused) /* what was allocated in a pause has no known address */
        take_reading(collection, memory, now);
    if (can_measure(collection, memory) && !collection->has_paused && needs_reading(memory, now))
        begin_reading(collection, memory);
    if (now - memory->judged_at >= JUDGE_INTERVAL && lp_image_has_command(image)) {
        memory->judged_at = now;
        judge_so_far(collection, memory);
    }
}

void lp_unseen_begin_image(struct lp_image *image) {
    struct lp_image_memory *memory = image->memory = LP_NEW(struct lp_image_memory);
    memory->process = image->process;
    memory->pid = image->identity.pid;
    memory->is_forked = image->identity.forked_from;
    memory->lacks_earlier = memory->is_forked || image->identity.is_attached;
    memory->judged_at = lp_os_now();
}

void lp_unseen_inherit(struct lp_image *child, const struct lp_image *parent) {
    struct lp_image_memory *memory = child->memory;
    lp_footprint_inherit(&memory->footprint, &parent->memory->footprint);
    LP_VECTOR_EACH (use, &parent->memory->modules)
        LP_VECTOR_PUSH(&memory->modules, *use);
    memory->has_moved_break = parent->memory->has_moved_break;
    memory->lacks_earlier = parent->memory->lacks_earlier;
    memory->lacks_records =
        parent->memory->lacks_records || child->collection->catalog->processes.items[parent->process].has_gaps;
    /* What the parent's threads and locks have left resident stays so. */
    memory->footprint.most.locked = parent->memory->footprint.most.locked;
    memory->parent_thread_count = parent->memory->parent_thread_count + parent->lanes.count;
}

void lp_unseen_end_image(struct lp_image *image) {
    image->memory->thread_count = image->lanes.count;
    LP_VECTOR_PUSH(&image->collection->unseen.ended, image->memory);
    image->memory = NULL;
}

/* False if a worker has yet to finish something for it. */
static bool judge_finally(struct lp_collection *collection, struct lp_image_memory *memory) {
    struct lp_catalog *catalog = collection->catalog;
    struct lp_recognition found = recognise(collection, memory);
    if (!found.is_final || (memory->pending && !memory->pending->task.is_done))
        return false;
    bool ends_by_exec = catalog->processes.items[memory->process].ending == LP_ENDING_EXEC;
    /* Otherwise the last reading may be of the next program, of a scan for leaks, or of blocks from a pause. */
    if (memory->pending && !memory->lacks_earlier && !ends_by_exec && !catalog->recording.scans_leaks &&
        !collection->has_paused)
        take_reading(collection, memory, 0);
    /* A child that is forked to start another program only has a copy of its parent's memory. */
    if ((memory->is_forked && ends_by_exec) || !records_heap(collection, memory))
        publish(catalog, memory, (struct lp_recognition){0}, (struct lp_unexplained){0});
    else
        publish(catalog, memory, found, measure(collection, memory, found.runtime));
    return true;
}

static void destroy_memory(struct lp_image_memory *memory) {
    lp_footprint_deinit(&memory->footprint);
    LP_VECTOR_DEINIT(&memory->modules);
    destroy_reading(memory->pending);
    destroy_reading(memory->worst);
    free(memory);
}

void lp_unseen_catch_up(struct lp_collection *collection) {
    struct lp_unseen_check *check = &collection->unseen;
    size_t kept = 0;
    LP_VECTOR_EACH (memory, &check->ended) {
        if (judge_finally(collection, *memory))
            destroy_memory(*memory);
        else
            check->ended.items[kept++] = *memory;
    }
    check->ended.count = kept;
}

void lp_unseen_finish(struct lp_collection *collection) {
    struct lp_unseen_check *check = &collection->unseen;
    lp_worker_finish(&check->page_reader);
    lp_worker_finish(&check->recogniser.worker);
    lp_unseen_catch_up(collection);
    lp_recogniser_deinit(&check->recogniser);
    lp_warn_of_unseen_memory(collection->catalog);
    LP_VECTOR_DEINIT(&check->ended);
}
