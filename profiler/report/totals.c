/* The lines with which every view begins. */
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "profiler/event/unseen_memory.h"
#include "profiler/event/wording.h"
#include "profiler/report/parts.h"

LP_PRINTF(3, 4) static void print_line(const struct lp_report *report, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = lp_vformat(format, arguments);
    va_end(arguments);
    lp_page_print(&report->page, LP_STRONG, "%-8s", label);
    lp_page_print(&report->page, LP_PLAIN, "%s", text);
    fputc('\n', report->page.out);
    free(text);
}

/* The first and the last image of the first selected pid. */
static void find_root(const struct lp_report *report, uint32_t *first, uint32_t *last) {
    const struct lp_process *processes = report->catalog->processes.items;
    *first = *last = 0;
    for (uint32_t id = 1; id < report->profile->processes.count; id++) {
        if (!report->profile->processes.items[id].is_selected)
            continue;
        if (!*first || processes[*first].is_zone_socket)
            *first = *last = id;
        else if (processes[id].parent == *last && lp_process_came_by_exec(report->catalog, id))
            *last = id;
    }
}

/* How many different commands the captures have, each by its first selected program. */
static size_t count_commands(const struct lp_report *report) {
    struct lp_strings commands = {0};
    for (uint32_t id = 1, next_part = 0; id < report->profile->processes.count; id++) {
        const struct lp_process *process = &report->catalog->processes.items[id];
        if (!report->profile->processes.items[id].is_selected || process->is_zone_socket || process->part < next_part)
            continue;
        char *command = lp_command_text(report->catalog, id);
        lp_strings_intern(&commands, command);
        free(command);
        next_part = process->part + 1;
    }
    size_t count = commands.texts.count;
    lp_strings_deinit(&commands);
    return count;
}

static void print_command(const struct lp_report *report, uint32_t process) {
    enum {
        WIDTH_MIN = 12,
        WIDTH_IN_A_LOG = 112
    };
    size_t count = count_commands(report), width = report->page.width > 20 ? report->page.width - 8 : WIDTH_IN_A_LOG;
    char *others =
        count > 1 ? lp_format(" (and %s other command%s)", lp_show_count(count - 1).text, lp_plural(count - 1, "s"))
                  : lp_strdup("");
    char *command = lp_command_text(report->catalog, process), *printable = lp_text_printable(command);
    char *shortened = lp_text_shorten(printable, width - LP_MIN(width - WIDTH_MIN, strlen(others)), false);
    print_line(report, "Command", "%s%s", shortened, others);
    free(shortened);
    free(printable);
    free(command);
    free(others);
}

static bool peaks_after(const struct lp_profile *profile, uint64_t time) {
    return profile && profile->peak_process && lp_profile_peak_time(profile) > time;
}

/* Other times count from the start of the recording, so the run's place in that is given where it shows. */
static char *describe_duration(const struct lp_report *report, uint64_t start, uint64_t end) {
    uint64_t duration = end - LP_MIN(end, start);
    bool starts_late = start > duration / 20 || peaks_after(report->profile, duration) ||
                       peaks_after(report->profile->pools[LP_POOL_MMAP], duration);
    return starts_late && start < end ? lp_format("%s (from %s to %s)", lp_show_time(duration).text,
                                                  lp_show_time(start).text, lp_show_time(end).text)
                                      : lp_strdup(lp_show_time(duration).text);
}

static void print_run(const struct lp_report *report, uint32_t first, uint32_t last) {
    const struct lp_process *processes = report->catalog->processes.items;
    /* Children may have been waited for. */
    bool is_known = processes[last].end_time && !report->catalog->recording.waits_for_children;
    uint64_t end = is_known ? processes[last].end_time : report->catalog->recording.duration;
    struct lp_shown ending = lp_show_ending(&processes[last]);
    struct lp_population population = lp_profile_population(report->profile);
    char *duration = describe_duration(report, processes[first].start_time, end);
    char *run = report->catalog->parts.count > 1
                    ? lp_format("%s captures, of up to %s", lp_show_count(report->catalog->parts.count).text,
                                lp_show_time(report->catalog->recording.duration).text)
                    : lp_format("%s%s%s%s", report->catalog->recording.is_attached ? "attached for " : "", duration,
                                *ending.text ? ", " : "", ending.text);
    print_line(report, "Run", "%s; %s process%s, %s thread%s", run, lp_show_count(population.pids).text,
               lp_plural(population.pids, "es"), lp_show_count(population.threads).text,
               lp_plural(population.threads, "s"));
    free(run);
    free(duration);
}

static bool is_of_whole_run(const struct lp_report *report) {
    return lp_period_is_all(&report->profile->selection->period);
}

static void print_period(const struct lp_report *report) {
    char *period = lp_period_text(report->profile);
    if (*period)
        print_line(report, "Range", "%s", period);
    free(period);
    struct lp_pauses pauses = lp_profile_pauses(report->profile);
    if (pauses.count > 0)
        print_line(report, "Paused", "for %s, in %s pause%s", lp_show_time(pauses.time).text,
                   lp_show_count(pauses.count).text, lp_plural(pauses.count, "s"));
}

static void print_marks(const struct lp_report *report) {
    char *marks = lp_marks_text(report->catalog);
    if (*marks)
        print_line(report, "Marks", "%s", marks);
    free(marks);
}

static const char *pool_name(const struct lp_report *report, uint32_t pool) {
    return lp_catalog_text(report->catalog, report->catalog->pools.items[pool]);
}

static struct lp_shown show_total(const struct lp_report *report, enum lp_metric metric) {
    return lp_show_with_error(report->profile, &report->profile->total, metric);
}

static void print_heap(const struct lp_report *report) {
    const uint64_t *total = report->profile->total.of;
    uint32_t pool = report->profile->pool;
    char *temporary = lp_profile_heap_interval(report->profile)
                          ? lp_strdup("")
                          : lp_format(" (%s temporary)",
                                      lp_show_share(total[LP_METRIC_TEMPORARY], total[LP_METRIC_ALLOCATIONS]).text);
    print_line(report, pool ? "Pool" : "Heap", "%s%s%s allocation%s%s, %s; %s unfreed",
               pool ? pool_name(report, pool) : "", pool ? ": " : "", show_total(report, LP_METRIC_ALLOCATIONS).text,
               lp_plural(total[LP_METRIC_ALLOCATIONS], "s"), temporary,
               show_total(report, LP_METRIC_ALLOCATED_BYTES).text, show_total(report, LP_METRIC_UNFREED_BYTES).text);
    free(temporary);
}

static void print_leaks(const struct lp_report *report) {
    const uint64_t *total = report->profile->total.of;
    size_t unscanned = lp_profile_count_unscanned(report->profile);
    if (!report->catalog->recording.scans_leaks) {
        print_line(report, "Leaks", "not looked for; record it again with --leaks%s",
                   lp_profile_heap_interval(report->profile) ? " and --heap all" : "");
        return;
    }
    uint64_t blocks = total[LP_METRIC_LEAKED_ALLOCATIONS];
    char *found = blocks ? lp_format("%s in %s block%s, of which %s indirectly",
                                     lp_show_bytes(total[LP_METRIC_LEAKED_BYTES]).text, lp_show_count(blocks).text,
                                     lp_plural(blocks, "s"), lp_show_bytes(total[LP_METRIC_INDIRECT_BYTES]).text)
                         : lp_strdup(lp_profile_has_all_leaks(report->profile) ? "none" : "unknown");
    if (unscanned)
        print_line(report, "Leaks", "%s; %zu process%s not scanned", found, unscanned,
                   unscanned == 1 ? " was" : "es were");
    else if (lp_catalog_has_pause(report->catalog))
        print_line(report, "Leaks", "%s; blocks from a pause are not known", found);
    else if (lp_period_limit(&report->profile->selection->period) < report->catalog->recording.duration)
        print_line(report, "Leaks", "%s; they are found at exit, and the range ends sooner", found);
    else if (!lp_profile_has_all_leaks(report->profile))
        print_line(report, "Leaks", "%s; the capture is incomplete", found);
    else
        print_line(report, "Leaks", "%s", found);
    free(found);
}

/* Returns whether any selected process has some. */
static bool print_unseen_memory(struct lp_report *report) {
    enum {
        SHOWN = 3
    };
    lp_process_ids processes = {0};
    for (uint32_t id = 1; id < report->profile->processes.count; id++)
        if (report->profile->processes.items[id].is_selected)
            LP_VECTOR_PUSH(&processes, id);
    lp_keep_worst_unseen(report->catalog, &processes);
    size_t count = processes.count;
    for (size_t i = 0; i < LP_MIN(count, SHOWN); i++) {
        char *text = lp_unseen_memory_text(report->catalog, processes.items[i]);
        lp_report_warning(&report->page, &(struct lp_warning){.message = text});
        free(text);
    }
    if (count > SHOWN)
        fprintf(report->page.out, "and so for %zu more, which the processes view lists\n", count - SHOWN);
    if (count > 0)
        fputc('\n', report->page.out);
    report->has_told_of_unseen_memory = true;
    LP_VECTOR_DEINIT(&processes);
    return count > 0;
}

/* When the profile's peak was, on the clock of --from, and in which process. pre: it has one. */
static char *describe_peak(const struct lp_report *report, const struct lp_profile *profile) {
    const struct lp_process *process = &report->catalog->processes.items[profile->peak_process];
    struct lp_shown rss = is_of_whole_run(report) ? lp_show_peak_rss(process) : (struct lp_shown){""};
    char *whose =
        lp_profile_population(profile).processes > 1
            ? lp_format(", in %s (pid %u)", lp_process_name(report->catalog, profile->peak_process), process->pid)
            : lp_strdup("");
    char *text = lp_format("at %s%s%s%s%s", lp_show_time(lp_profile_peak_time(profile)).text, *rss.text ? ", " : "",
                           rss.text, *rss.text ? " resident" : "", whose);
    free(whose);
    return text;
}

/* Whether the heap's peak alone would mislead: a program such as CPython keeps most of its objects in mappings. */
static bool is_mostly_mapped(const struct lp_report *report, const struct lp_profile *mappings) {
    enum {
        BYTES_MIN = 16 << 20
    };
    uint64_t heap = report->profile->total.of[LP_METRIC_PEAK_BYTES], mapped = mappings->total.of[LP_METRIC_PEAK_BYTES];
    uint64_t rss = report->catalog->processes.items[mappings->peak_process].peak_rss;
    return LP_MIN(mapped, rss - LP_MIN(rss, heap)) >= LP_MAX(heap / 2, BYTES_MIN);
}

static void print_peak(const struct lp_report *report, bool has_unseen_memory) {
    const struct lp_profile *profile = report->profile, *mappings = profile->pools[LP_POOL_MMAP];
    if (profile->peak_process) {
        char *moment = describe_peak(report, profile);
        print_line(report, "Peak", "%s of %s %s", show_total(report, LP_METRIC_PEAK_BYTES).text,
                   profile->pool       ? pool_name(report, profile->pool)
                   : has_unseen_memory ? "recorded heap"
                                       : "heap",
                   moment);
        free(moment);
    }
    if (mappings && is_mostly_mapped(report, mappings)) {
        char *moment = describe_peak(report, mappings);
        print_line(report, profile->peak_process ? "" : "Peak", "%s of mappings %s; --pool mmap shows their sites",
                   lp_show_bytes(mappings->total.of[LP_METRIC_PEAK_BYTES]).text, moment);
        free(moment);
    }
}

static void print_sizes(const struct lp_report *report) {
    static const struct {
        const char *label;
        size_t last_bucket;
    } ranges[] = {{"≤16 B", 4},   {"≤64 B", 6},    {"≤256 B", 8},
                  {"≤4 KiB", 12}, {"≤64 KiB", 16}, {"more", LP_SIZE_BUCKETS - 1}};
    uint64_t total = report->profile->total.of[LP_METRIC_ALLOCATIONS];
    struct lp_buffer text = {0};
    for (size_t i = 0, bucket = 0; i < LP_COUNT(ranges); i++) {
        uint64_t count = 0;
        while (bucket <= ranges[i].last_bucket)
            count += report->profile->sizes[bucket++];
        if (count == 0)
            continue;
        double share = 100.0 * (double)count / (double)total;
        char *part = share < 1 ? lp_format("%s%s <1%%", text.size ? ", " : "", ranges[i].label)
                               : lp_format("%s%s %.0f%%", text.size ? ", " : "", ranges[i].label, share);
        lp_buffer_put_text(&text, part);
        free(part);
    }
    if (text.size)
        print_line(report, "Sizes", "%s%s", lp_profile_heap_interval(report->profile) ? "roughly " : "",
                   (const char *)text.bytes);
    lp_buffer_deinit(&text);
}

static void print_cpu(const struct lp_report *report) {
    const struct lp_profile *profile = report->profile;
    const struct lp_recording *recording = &report->catalog->recording;
    uint64_t time = profile->total.of[LP_METRIC_CPU], samples = profile->total.of[LP_METRIC_SAMPLES];
    const char *timer = lp_timer_name(recording);
    char *rate = samples && timer
                     ? lp_format(" at %s Hz (%s timer)", lp_show_count(lp_achieved_rate(profile)).text, timer)
                     : lp_strdup("");
    print_line(report, "CPU", "%s (%s in the kernel); %s sample%s%s", lp_show_time(time).text,
               lp_show_share(profile->kernel_time, time).text, lp_show_count(samples).text, lp_plural(samples, "s"),
               rate);
    free(rate);
    if (recording->collector_cpu_time && is_of_whole_run(report))
        print_line(report, "limpet", "a further %s of CPU inside the program, and %s in the collector",
                   lp_show_time(profile->limpet_time).text, lp_show_time(recording->collector_cpu_time).text);
    else
        print_line(report, "limpet", "a further %s of CPU inside the program", lp_show_time(profile->limpet_time).text);
}

static void print_pools(const struct lp_report *report) {
    for (uint32_t pool = LP_POOL_MMAP; pool < LP_POOLS_MAX && report->profile->pools[pool]; pool++) {
        const uint64_t *total = report->profile->pools[pool]->total.of;
        if (total[LP_METRIC_ALLOCATIONS] > 0 || pool != LP_POOL_MMAP)
            print_line(report, "Pool", "%s: %s allocation%s, %s; peak %s; %s unfreed", pool_name(report, pool),
                       lp_show_count(total[LP_METRIC_ALLOCATIONS]).text, lp_plural(total[LP_METRIC_ALLOCATIONS], "s"),
                       lp_show_bytes(total[LP_METRIC_ALLOCATED_BYTES]).text,
                       lp_show_bytes(total[LP_METRIC_PEAK_BYTES]).text,
                       lp_show_bytes(total[LP_METRIC_UNFREED_BYTES]).text);
    }
}

static void print_zones(const struct lp_report *report) {
    const struct lp_zone_profile *zones = &report->profile->zones;
    struct lp_hook_count hooks = lp_count_hooks(report->catalog);
    uint64_t calls = 0, entered = 0;
    bool has_instrumented = report->catalog->recording.has_zone_socket;
    for (size_t id = 1; id < zones->zones.count; id++) {
        calls += zones->zones.items[id] ? zones->zones.items[id]->calls.durations.count : 0;
        entered += zones->zones.items[id] != NULL;
        has_instrumented |= zones->zones.items[id] && report->catalog->zones.items[id].is_instrumented;
    }
    char *of_hooks =
        hooks.hooked + hooks.refused == 0 && has_instrumented
            ? lp_strdup("")
            : lp_format("; %s hooked, %s refused", lp_show_count(hooks.hooked).text, lp_show_count(hooks.refused).text);
    if (!report->catalog->recording.records_zones)
        print_line(report, "Zones", "not recorded; choose functions with --zone");
    else
        print_line(report, "Zones", "%s%s call%s of %s %s%s%s", lp_zone_profile_uncertainty(zones).count ? "≥ " : "",
                   lp_show_count(calls).text, lp_plural(calls, "s"), lp_show_count(entered).text,
                   has_instrumented ? "zone" : "function", lp_plural(entered, "s"), of_hooks);
    free(of_hooks);
}

static void print_gpu(const struct lp_report *report) {
    uint64_t calls = 0, time = 0;
    LP_VECTOR_EACH (zone, &report->profile->gpu.zones) {
        calls += (*zone)->calls.durations.count;
        time += (*zone)->self;
    }
    if (calls > 0)
        print_line(report, "GPU", "%s in %s zone%s", lp_show_time(time).text, lp_show_count(calls).text,
                   lp_plural(calls, "s"));
}

static void print_journal(const struct lp_report *report) {
    uint64_t plots = 0, points = 0;
    LP_VECTOR_EACH (plot, &report->profile->journal.plots) {
        plots += plot->count > 0;
        points += plot->count;
    }
    if (plots > 0)
        print_line(report, "Plots", "%s point%s in %s plot%s", lp_show_count(points).text, lp_plural(points, "s"),
                   lp_show_count(plots).text, lp_plural(plots, "s"));
    char *messages = lp_messages_text(&report->profile->journal);
    if (*messages)
        print_line(report, "Log", "%s", messages);
    free(messages);
}

static void print_locks(const struct lp_report *report) {
    uint64_t waits = 0, locks = 0;
    for (size_t id = 1; id < report->profile->locks.locks.count; id++) {
        uint64_t count = lp_lock_is_contended(report->catalog->locks.items[id].kind)
                             ? report->profile->locks.locks.items[id].waits
                             : 0;
        waits += count;
        locks += count > 0;
    }
    if (waits == 0)
        print_line(report, "Locks", "%s",
                   lp_recording_has_locks(&report->catalog->recording) ? "no contention" : "not recorded");
    else
        print_line(report, "Locks", "%s in %s wait%s for %s lock%s",
                   lp_show_time(report->profile->total.of[LP_METRIC_LOCK_WAIT]).text, lp_show_count(waits).text,
                   lp_plural(waits, "s"), lp_show_count(locks).text, lp_plural(locks, "s"));
}

static void print_frames(const struct lp_report *report) {
    const struct lp_frame_profile *frames = &report->profile->frames;
    const struct lp_durations *times = &frames->main.times.durations;
    char *named =
        frames->named.count ? lp_format("; %s named series", lp_show_count(frames->named.count).text) : lp_strdup("");
    if (!report->catalog->recording.records_frames)
        print_line(report, "Frames", "not recorded; choose a function with --frame");
    else if (times->sum == 0)
        print_line(report, "Frames", "%s%s", lp_show_count(frames->main.count).text, named);
    else
        print_line(report, "Frames", "%s at %.1f a second; p99 %s, slowest %s%s",
                   lp_show_count(frames->main.count).text, (double)times->count * LP_SECOND / (double)times->sum,
                   lp_show_time(lp_durations_percentile(times, 99)).text, lp_show_time(times->most).text, named);
    free(named);
}

static void print_timeline(const struct lp_report *report, unsigned which) {
    const struct lp_recording *recording = &report->catalog->recording;
    bool has_extras = which & LP_TOTALS_EXTRAS;
    if (which & LP_TOTALS_ZONES || (has_extras && recording->records_zones))
        print_zones(report);
    if (which & (LP_TOTALS_ZONES | LP_TOTALS_EXTRAS))
        print_gpu(report);
    if (which & LP_TOTALS_LOCKS || (has_extras && report->profile->total.of[LP_METRIC_LOCK_WAIT]))
        print_locks(report);
    if (which & LP_TOTALS_FRAMES || (has_extras && recording->records_frames))
        print_frames(report);
    if (which & (LP_TOTALS_JOURNAL | LP_TOTALS_EXTRAS))
        print_journal(report);
}

void lp_print_totals(struct lp_report *report, unsigned which) {
    uint32_t first, last;
    find_root(report, &first, &last);
    if (!first) {
        print_line(report, "Run", "nothing was recorded");
        return;
    }
    bool has_unseen_memory = which & (LP_TOTALS_HEAP | LP_TOTALS_PEAK) && print_unseen_memory(report);
    print_command(report, first);
    print_run(report, first, last);
    print_period(report);
    if (which & LP_TOTALS_EXTRAS)
        print_marks(report);

    bool has_heap = lp_profile_has_heap(report->profile), has_cpu = lp_profile_has_cpu(report->profile);
    if (!has_heap && which & (LP_TOTALS_HEAP | LP_TOTALS_PEAK))
        print_line(report, "Heap", "not recorded");
    if (has_heap && which & LP_TOTALS_HEAP)
        print_heap(report);
    if (has_heap && which & LP_TOTALS_PEAK)
        print_peak(report, has_unseen_memory);
    if (has_heap && which & (LP_TOTALS_LEAKS | (report->catalog->recording.scans_leaks ? LP_TOTALS_EXTRAS : 0)))
        print_leaks(report);
    if (has_heap && which & LP_TOTALS_SIZES)
        print_sizes(report);
    if (which & LP_TOTALS_HEAP)
        print_pools(report);
    print_timeline(report, which);
    if (!has_cpu && which & LP_TOTALS_CPU)
        print_line(report, "CPU", "not sampled");
    if (has_cpu && which & LP_TOTALS_CPU)
        print_cpu(report);

    const struct lp_recording *recording = &report->catalog->recording;
    if (recording->lost_events || recording->lost_samples)
        print_line(report, "Lost", "%s event%s and %s sample%s", lp_show_count(recording->lost_events).text,
                   lp_plural(recording->lost_events, "s"), lp_show_count(recording->lost_samples).text,
                   lp_plural(recording->lost_samples, "s"));
}
