#include "profiler/event/unseen_memory.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

char *lp_unseen_memory_text(const struct lp_catalog *catalog, uint32_t process) {
    const struct lp_unseen_memory *unseen = &catalog->processes.items[process].unseen;
    char *amount = unseen->bytes ? lp_format("at least %s", lp_show_bytes(unseen->bytes).text) : lp_strdup("some");
    char *whole = unseen->anonymous_bytes
                      ? lp_format("%s of anonymous resident memory", lp_show_bytes(unseen->anonymous_bytes).text)
                      : lp_strdup("allocations");
    char *text = lp_format("%s has unseen memory: the heap figures leave out %s of its %s; %s",
                           lp_process_name(catalog, process), amount, whole, lp_catalog_text(catalog, unseen->cause));
    free(whole);
    free(amount);
    return text;
}

struct candidate {
    uint32_t process;
    struct lp_unseen_memory unseen;
};

static int compare_candidates(const void *a, const void *b) {
    const struct candidate *first = a, *second = b;
    int order = LP_COMPARE(second->unseen.bytes, first->unseen.bytes);
    order = order ? order : LP_COMPARE(second->unseen.anonymous_bytes, first->unseen.anonymous_bytes);
    return order ? order : LP_COMPARE(first->process, second->process);
}

void lp_keep_worst_unseen(const struct lp_catalog *catalog, lp_process_ids *processes) {
    LP_VECTOR(struct candidate) candidates = {0};
    LP_VECTOR_EACH (id, processes)
        if (catalog->processes.items[*id].unseen.cause)
            LP_VECTOR_PUSH(&candidates, {*id, catalog->processes.items[*id].unseen});
    LP_VECTOR_SORT(&candidates, compare_candidates);
    struct lp_map kept = {0};
    processes->count = 0;
    LP_VECTOR_EACH (candidate, &candidates) {
        uint64_t key = lp_text_hash(lp_process_name(catalog, candidate->process)) + candidate->unseen.cause;
        if (!lp_map_get(&kept, key))
            LP_VECTOR_PUSH(processes, candidate->process);
        lp_map_put(&kept, key, true);
    }
    lp_map_deinit(&kept);
    LP_VECTOR_DEINIT(&candidates);
}

void lp_warn_of_unseen_memory(struct lp_catalog *catalog) {
    lp_process_ids processes = {0};
    for (uint32_t id = 1; id < catalog->processes.count; id++)
        LP_VECTOR_PUSH(&processes, id);
    lp_keep_worst_unseen(catalog, &processes);
    LP_VECTOR_EACH (id, &processes) {
        char *text = lp_unseen_memory_text(catalog, *id);
        lp_catalog_warn(catalog, *id, LP_UNSEEN_MEMORY, "%s", text);
        free(text);
    }
    LP_VECTOR_DEINIT(&processes);
}
