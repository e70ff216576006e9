/* Finds what is missing from the capture, or from the baseline, for the gates to be judged. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "profiler/check/inlined.h"
#include "profiler/event/unseen_memory.h"
#include "profiler/event/wording.h"

static bool needs_heap(const struct lp_verdict *verdict) {
    const struct lp_gates *gates = verdict->gates;
    return verdict->saves_baseline || gates->forbids_leaks || gates->heap_limits.count > 0 ||
           lp_gates_have_role(gates, LP_ZONE_MUST_NOT_ALLOCATE);
}

static void doubt_recording(struct lp_verdict *verdict) {
    static const char *const gaps[] = {"cut-short", "damaged",  "still-recording", "overwritten",  "on-demand",
                                       "no-room",   "max-size", "disk-space",      "write-failed", "paused",
                                       NULL};
    const struct lp_catalog *catalog = verdict->suite->catalog;
    const struct lp_recording *recording = &catalog->recording;
    LP_VECTOR_EACH (warning, &catalog->warnings)
        if (!warning->process && lp_glob_matches_any(gaps, warning->code))
            lp_texts_add(&verdict->doubts, "%s", warning->message);
    if (recording->state != LP_RECORDING_COMPLETE && verdict->doubts.count == 0)
        lp_texts_add(&verdict->doubts, "the capture is incomplete");
    if (recording->is_attached)
        lp_texts_add(&verdict->doubts, "the capture is of an attach, and lacks what the program did before");
    if (recording->lost_events)
        lp_texts_add(&verdict->doubts, "%s events were lost", lp_show_count(recording->lost_events).text);
    if (needs_heap(verdict) && !recording->records_heap)
        lp_texts_add(&verdict->doubts, "the heap was not recorded; record it with --heap all");
    else if (needs_heap(verdict) && recording->heap_interval)
        lp_texts_add(&verdict->doubts,
                     "the heap was sampled, and estimates cannot be held to a limit; record it with --heap all");
    else if (verdict->gates->forbids_leaks && !recording->scans_leaks)
        lp_texts_add(&verdict->doubts, "the capture has no scan for leaks; record it with --leaks");
    bool has_ended = verdict->program.ending == LP_ENDING_EXIT || verdict->program.ending == LP_ENDING_SIGNAL;
    if (!has_ended && recording->state == LP_RECORDING_COMPLETE)
        lp_texts_add(&verdict->doubts, "the capture does not say how the program ended");
}

/* The warning that begins with the subject, or NULL. `codes` ends with NULL. */
static const char *warning_about(const struct lp_catalog *catalog, const char *subject, const char *const *codes) {
    size_t length = strlen(subject);
    LP_VECTOR_EACH (warning, &catalog->warnings) {
        const char *text = warning->message + warning->heading;
        if (strncmp(text, subject, length) == 0 && text[length] == ' ' && lp_glob_matches_any(codes, warning->code))
            return warning->message;
    }
    return NULL;
}

static void doubt_unseen_memory(const struct lp_catalog *catalog, uint32_t process, lp_texts *doubts) {
    char *text = lp_unseen_memory_text(catalog, process);
    lp_texts_add(doubts, "%s", text);
    free(text);
}

static void doubt_process(struct lp_verdict *verdict, uint32_t id, lp_texts *doubts) {
    static const char *const gaps[] = {
        "own-allocator", "sanitizer",          "sandbox", "deep-binding", "dlmopen", "shared-tls",
        "overwritten",   "unrecorded-program", NULL};
    const struct lp_catalog *catalog = verdict->suite->catalog;
    const struct lp_process *process = &catalog->processes.items[id];
    const char *name = lp_process_name(catalog, id), *gap = warning_about(catalog, name, gaps);
    bool lacks_heap = needs_heap(verdict) && catalog->recording.records_heap && !process->has_heap;
    bool lacks_scan = verdict->gates->forbids_leaks && catalog->recording.scans_leaks && lp_process_lacks_scan(process);
    lp_texts *of_unscanned = verdict->gates->allows_unscanned ? &verdict->notes : doubts;
    if ((lacks_heap || process->has_gaps) && gap)
        lp_texts_add(doubts, "%s", gap);
    else if (lacks_heap || process->has_gaps)
        lp_texts_add(doubts, "%s was not recorded in full", name);
    else if (needs_heap(verdict) && process->unseen.cause)
        doubt_unseen_memory(catalog, id, doubts);
    else if (process->ending == LP_ENDING_STILL_RUNNING)
        lp_texts_add(of_unscanned, "%s was still running at the end; --wait-children waits for it", name);
    else if (lacks_scan)
        lp_texts_add(of_unscanned, "%s was not scanned for leaks: %s", name, lp_why_not_scanned(process));
}

static void doubt_unrecorded(struct lp_verdict *verdict, const struct lp_unrecorded_program *program) {
    const struct lp_catalog *catalog = verdict->suite->catalog;
    uint32_t test = lp_suite_member(verdict->suite, program->parent).test;
    lp_texts *doubts = test ? &lp_result_of(verdict, test)->doubts : &verdict->doubts;
    const char *path = program->path ? lp_catalog_text(catalog, program->path) : "a program of unknown name";
    const char *warning = warning_about(catalog, path, (const char *const[]){"*", NULL});
    lp_texts_add(doubts, "%s%s", warning ? warning : path, warning ? "" : " was not recorded");
}

static void doubt_processes(struct lp_verdict *verdict) {
    struct lp_suite *suite = verdict->suite;
    const struct lp_catalog *catalog = suite->catalog;
    for (uint32_t id = 1; id < catalog->processes.count; id++) {
        struct lp_member member = lp_suite_member(suite, id);
        if (member.is_judged && catalog->recording.state == LP_RECORDING_COMPLETE)
            doubt_process(verdict, id, &lp_result_of(verdict, member.test)->doubts);
        else if (!member.is_judged && catalog->processes.items[id].ending == LP_ENDING_STILL_RUNNING)
            lp_texts_add(
                &verdict->notes,
                "%s was still running at the end, so a test may have been missed; --wait-children waits for it",
                lp_process_name(catalog, id));
    }
    LP_VECTOR_EACH (program, &catalog->unrecorded)
        if (catalog->processes.count == 1 || lp_suite_wants(suite, program))
            doubt_unrecorded(verdict, program);
    LP_VECTOR_EACH (warning, &catalog->warnings)
        if (strcmp(warning->code, "unwatched-children") == 0)
            lp_texts_add(verdict->gates->allows_unscanned ? &verdict->notes : &verdict->doubts, "%s", warning->message);
    /* A wrapper leaves out a test that a check of the whole suite would leave out. */
    if (verdict->judged_programs.count == 0 && verdict->doubts.count == 0)
        lp_texts_add(verdict->is_partial && catalog->processes.count > 1 ? &verdict->notes : &verdict->doubts, "%s",
                     catalog->processes.count == 1 ? "nothing was recorded"
                     : lp_selection_is_all(suite->selection)
                         ? "only a harness, shells and the system's programs ran; choose what to judge with --process"
                         : "no process was chosen; check --process and --exclude-process");
}

static void share_doubts_with_zones(struct lp_verdict *verdict) {
    LP_VECTOR_EACH (result, &verdict->results) {
        const lp_texts *of_process = &lp_result_of(verdict, result->test->whole)->doubts;
        result->has_inherited_doubt = result->test->zone && of_process->count > 0;
        if (result->has_inherited_doubt)
            lp_texts_add(&result->doubts, "%s", of_process->items[0]);
    }
}

static void doubt_zone_gate(struct lp_verdict *verdict, const struct lp_zone_gate *gate) {
    const struct lp_suite *suite = verdict->suite;
    const struct lp_catalog *catalog = suite->catalog;
    bool is_known = false, has_run = false;
    for (uint32_t id = 1; id < catalog->zones.count; id++) {
        const struct lp_zone *zone = &catalog->zones.items[id];
        if (!lp_gate_has_zone(verdict->gates, gate, catalog, id))
            continue;
        is_known = true;
        has_run |= zone->refusal || (id < suite->zone_has_run.count && suite->zone_has_run.items[id]);
        if (zone->refusal)
            lp_texts_add(&verdict->doubts, "%s: %s cannot be hooked: it %s", gate->label,
                         lp_catalog_text(catalog, zone->name), lp_catalog_text(catalog, zone->refusal));
        if (zone->missed_in)
            lp_texts_add(&verdict->doubts, "%s: %s was not hooked in %s; record that with the same --zone", gate->label,
                         lp_catalog_text(catalog, zone->name), lp_catalog_text(catalog, zone->missed_in));
    }
    /* Without the zone, the process is the test. */
    if (has_run || (verdict->is_partial && gate->role == LP_ZONE_IS_TEST))
        return;
    if (gate->role == LP_ZONE_MUST_NOT_ALLOCATE && lp_gate_is_inlined(verdict, gate)) {
        lp_texts_add(&verdict->notes, "%s: only inlined calls can have run, and those are judged by their stacks",
                     gate->label);
        return;
    }
    const char *advice = warning_about(catalog, gate->label, (const char *const[]){"no-match", NULL});
    if (advice)
        lp_texts_add(&verdict->doubts, "%s", advice);
    else
        lp_texts_add(&verdict->doubts, "%s: %s", gate->label,
                     is_known ? "the zone never ran in a process that was judged"
                              : "the capture has no such zone; record it with --zone");
}

static void doubt_zones(struct lp_verdict *verdict) {
    const struct lp_catalog *catalog = verdict->suite->catalog;
    LP_VECTOR_EACH (gate, &verdict->gates->zones)
        doubt_zone_gate(verdict, gate);
    /* The zone may well have run in another process. */
    static const char *const gaps[] = {"untimed", "not-hooked", NULL};
    for (uint32_t id = 1; id < catalog->processes.count && verdict->gates->zones.count > 0; id++) {
        struct lp_member member = lp_suite_member(verdict->suite, id);
        const char *gap = member.is_judged ? warning_about(catalog, lp_process_name(catalog, id), gaps) : NULL;
        if (gap)
            lp_texts_add(&lp_result_of(verdict, member.test)->doubts, "%s", gap);
    }
}

void lp_find_doubts(struct lp_verdict *verdict) {
    doubt_recording(verdict);
    doubt_processes(verdict);
    if (verdict->judged_programs.count > 0)
        doubt_zones(verdict);
    share_doubts_with_zones(verdict);
}
