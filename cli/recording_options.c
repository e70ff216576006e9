#include "cli/recording_options.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/symbol_options.h"
#include "profiler/capture/writer.h"
#include "wire/heap_sampling.h"

/* Beyond this, delivering the signals would take most of the time. */
enum {
    RATE_DEFAULT = 1000,
    RATE_MAX = 20000
};

static struct lp_error *take_output(void *settings, const char *value) {
    struct lp_recording_options *options = settings;
    options->has_own_output = true;
    return lp_take_file(&options->output, value);
}

static struct lp_error *take_heap(void *settings, const char *value) {
    struct lp_settings *chosen = &((struct lp_recording_options *)settings)->settings;
    chosen->records_heap = strcmp(value, "off") != 0;
    chosen->heap_interval = 0;
    if (!chosen->records_heap || strcmp(value, "all") == 0)
        return NULL;
    if (!lp_parse_size(value, &chosen->heap_interval) || chosen->heap_interval < LP_HEAP_INTERVAL_MIN ||
        chosen->heap_interval > LP_HEAP_INTERVAL_MAX)
        return lp_errorf("expected all, off, or a size from %d to %dM, such as 512k", LP_HEAP_INTERVAL_MIN,
                         LP_HEAP_INTERVAL_MAX >> 20);
    return NULL;
}

static struct lp_error *take_heap_seed(void *settings, const char *value) {
    struct lp_recording_options *options = settings;
    options->has_heap_seed = true;
    return lp_parse_count(value, &options->settings.heap_seed) ? NULL : lp_errorf("expected a whole number");
}

static struct lp_error *take_cpu(void *settings, const char *value) {
    uint64_t rate = 0;
    if (strcmp(value, "off") != 0 && (!lp_parse_count(value, &rate) || rate == 0 || rate > RATE_MAX))
        return lp_errorf("expected off, or from 1 to %d samples a second", RATE_MAX);
    ((struct lp_recording_options *)settings)->settings.sample_period = rate ? LP_SECOND / rate : 0;
    return NULL;
}

static struct lp_error *take_timer(void *settings, const char *value) {
    static const char *const choices[] = {
        [LP_TIMER_AUTO] = "auto", [LP_TIMER_PERF] = "perf", [LP_TIMER_POSIX] = "posix"};
    size_t choice;
    struct lp_error *error = lp_choose(value, choices, LP_COUNT(choices), &choice);
    ((struct lp_recording_options *)settings)->settings.timer = (uint8_t)choice;
    return error;
}

static struct lp_error *take_max_size(void *settings, const char *value) {
    uint64_t *size = &((struct lp_recording_options *)settings)->max_size;
    if (!lp_parse_size(value, size) || *size < LP_CAPTURE_SIZE_LIMIT_MIN)
        return lp_errorf("expected a size of at least %dk, such as 512k or 1.5GB", LP_CAPTURE_SIZE_LIMIT_MIN / 1024);
    return NULL;
}

static struct lp_error *take_no_children(void *settings, const char *value) {
    (void)value;
    ((struct lp_recording_options *)settings)->settings.follows_children = false;
    return NULL;
}

static struct lp_error *take_locks(void *settings, const char *value) {
    static const char *const choices[] = {
        [LP_LOCKS_OFF] = "off", [LP_LOCKS_CONTENDED] = "contended", [LP_LOCKS_ALL] = "all"};
    size_t choice;
    struct lp_error *error = lp_choose(value, choices, LP_COUNT(choices), &choice);
    ((struct lp_recording_options *)settings)->settings.locks = (uint8_t)choice;
    return error;
}

static struct lp_error *take_zone(void *settings, const char *value) {
    return lp_choose_zone(&((struct lp_recording_options *)settings)->hooks, value);
}

static struct lp_error *take_frame(void *settings, const char *value) {
    return lp_choose_frame(&((struct lp_recording_options *)settings)->hooks, value);
}

static struct lp_error *take_allocator(void *settings, const char *value) {
    return lp_choose_allocator(&((struct lp_recording_options *)settings)->hooks, value);
}

static struct lp_error *take_viewed(void *settings, const char *value) {
    LP_VECTOR_PUSH(&((struct lp_recording_options *)settings)->viewers.feed.selection.included, value);
    return NULL;
}

static struct lp_error *take_zone_socket(void *settings, const char *value) {
    return lp_viewer_options_serve(&((struct lp_recording_options *)settings)->viewers, LP_SERVICE_ZONE_SOCKET, value);
}

static struct lp_error *take_clock(void *settings, const char *value) {
    static const char *const choices[] = {
        [LP_CLOCK_AUTO] = "auto", [LP_CLOCK_BY_CYCLES] = "cycles", [LP_CLOCK_BY_SYSTEM] = "system"};
    size_t choice;
    struct lp_error *error = lp_choose(value, choices, LP_COUNT(choices), &choice);
    ((struct lp_recording_options *)settings)->settings.clock = (uint8_t)choice;
    return error;
}

const struct lp_option lp_recording_option_table[] = {
    {"output", 'o', "FILE", "The capture (%n.%p.limpet: name and pid)", take_output},
    {"quiet", 'q', NULL, "Print no summary", LP_FLAG(struct lp_recording_options, is_quiet)},
    {"max-size", 0, "SIZE", "End the capture there (half the free space)", take_max_size},
    {"paused", 0, NULL, "Record nothing until 'limpet ctl PID resume'",
     LP_FLAG(struct lp_recording_options, is_paused)},
    {"no-children", 0, NULL, "Record no child process", take_no_children},
    {"wait-children", 0, NULL, "Wait for children that outlive the program",
     LP_FLAG(struct lp_recording_options, waits_for_children)},
    {LP_HEADING("What to record")},
    {"heap", 0, "all|off|SIZE", "Each allocation, none, or one per SIZE (all)", take_heap},
    {"heap-seed", 0, "N", "Take the same sample as another run", take_heap_seed},
    {"leaks", 0, NULL, "At exit, tell lost blocks from reachable ones",
     LP_FLAG(struct lp_recording_options, settings.scans_leaks)},
    {"cpu", 0, "HZ|off", "Samples per second of CPU time (1000)", take_cpu},
    {"timer", 0, "auto|perf|posix", "The sampler's timer (auto)", take_timer},
    {"clock", 0, "auto|cycles|system", "What events are timed by (auto)", take_clock},
    {"locks", 0, "contended|all|off", "Which locks to record (contended)", take_locks},
    {"switches", 0, NULL, "Show Tracy when each thread ran; not with attach",
     LP_FLAG(struct lp_recording_options, records_switches)},
    {LP_HEADING("Zones")},
    {"zone", 0, "[MODULE:]GLOB", "Time these functions, or @FILE's; may be repeated", take_zone},
    {"zone-stacks", 0, NULL, "Record where each of those calls came from",
     LP_FLAG(struct lp_recording_options, records_zone_stacks)},
    {"min-zone", 0, "TIME", "Keep only slower calls; all are still counted",
     LP_TIME(struct lp_recording_options, min_zone)},
    {"frame", 0, "[MODULE:]GLOB", "Each call ends a frame", take_frame},
    {"waits", 0, NULL, "Time blocking calls, with their stacks",
     LP_FLAG(struct lp_recording_options, settings.records_waits)},
    {"allocator", 0, "SPEC", "A pool, as 'NAME: get(_, size), put(_, ptr)'", take_allocator},
    {"keep-tracy-client", 0, NULL, "Leave a program its own Tracy client",
     LP_FLAG(struct lp_recording_options, settings.keeps_tracy_client)},
    {0},
};

static const struct lp_option LIVE_OPTIONS[] = {
    {"zone-socket", 0, "[=PORT]", "Take zones from clients on loopback (9001)", take_zone_socket},
    {"process", 0, "GLOB", "The program that viewers see (the busiest)", take_viewed},
    {"wait-viewer", 0, NULL, "Stay until a viewer has everything",
     LP_FLAG(struct lp_recording_options, waits_for_viewer)},
    {"on-demand", 0, NULL, "Record only while a viewer is connected",
     LP_FLAG(struct lp_recording_options, is_on_demand)},
    {0},
};

static struct lp_error *check_together(const struct lp_recording_options *options) {
    const struct lp_feed_options *feed = &options->viewers.feed;
    const char *for_viewers = options->waits_for_viewer        ? "wait-viewer"
                              : options->is_on_demand          ? "on-demand"
                              : feed->announced_protocol       ? "discovery"
                              : feed->selection.included.count ? "process"
                                                               : NULL;
    if (for_viewers && !lp_has_viewers(&options->viewers))
        return lp_errorf("--%s is about viewers, and none is served; add --tracy", for_viewers);
    if (options->waits_for_children && !options->settings.follows_children)
        return lp_errorf("--wait-children has nothing to wait for with --no-children; drop one of them");
    if (options->settings.scans_leaks && !options->settings.records_heap)
        return lp_errorf("leaks cannot be found with --heap off; drop that");
    if (options->settings.scans_leaks && options->settings.heap_interval)
        return lp_errorf(
            "leaks cannot be found in a sampled heap, since the scan must know every block; use --heap all");
    if (options->has_heap_seed && !options->settings.heap_interval)
        return lp_errorf("--heap-seed has no sample to choose; add --heap SIZE");
    return options->records_zone_stacks && !options->hooks.has_zones
               ? lp_errorf("--zone-stacks has no zones; add --zone")
               : NULL;
}

void lp_recording_options_init(struct lp_recording_options *options) {
    *options = (struct lp_recording_options){
        .output = "%n.%p.limpet",
        .settings = {.sample_period = LP_SECOND / RATE_DEFAULT,
                     .heap_seed = lp_os_calendar_time(),
                     .records_heap = true,
                     .locks = LP_LOCKS_CONTENDED,
                     .follows_children = true},
    };
    lp_viewer_options_init(&options->viewers, &options->symbols);
}

struct lp_error *lp_recording_options_finish(struct lp_recording_options *options) {
    if (options->settings.records_waits)
        lp_choose_waits(&options->hooks);
    LP_VECTOR_EACH (choice, &options->hooks.list)
        choice->purpose.has_stack |= choice->purpose.is_zone && options->records_zone_stacks;
    options->settings.hooks_functions = options->hooks.list.count > 0;
    return check_together(options);
}

struct lp_error *lp_recording_options_parse(struct lp_recording_options *options, struct lp_arguments *arguments,
                                            const struct lp_syntax *syntax, struct lp_option_group own, char **argv) {
    lp_recording_options_init(options);
    const struct lp_option_group groups[] = {own,
                                             {lp_recording_option_table, options},
                                             {lp_viewer_option_table, &options->viewers},
                                             {LIVE_OPTIONS, options},
                                             {lp_symbol_option_table, &options->symbols},
                                             {0}};
    struct lp_error *error = lp_arguments_init(arguments, syntax, groups + !own.options, argv);
    return error || arguments->helped ? error : lp_recording_options_finish(options);
}

void lp_recording_options_keep_to_instrumentation(struct lp_recording_options *options) {
    options->settings = (struct lp_settings){.clock = options->settings.clock, .keeps_tracy_client = true};
    options->records_switches = options->waits_for_children = false;
}

void lp_recording_options_deinit(struct lp_recording_options *options) {
    LP_VECTOR_DEINIT(&options->symbols.debug_dirs);
    lp_hook_choices_deinit(&options->hooks);
    lp_viewer_options_deinit(&options->viewers);
}

char *lp_output_path(const char *pattern, const char *program, uint32_t pid) {
    /* Leaves room for the rest within the limit on a file's name. */
    enum {
        NAME_SIZE_MAX = 200
    };
    struct lp_buffer path = {0};
    for (const char *at = pattern; *at; at++) {
        bool is_field = at[0] == '%' && at[1] && strchr("np%", at[1]);
        at += is_field;
        char *part = is_field && *at == 'n'   ? lp_format("%.*s", NAME_SIZE_MAX, lp_path_name(program))
                     : is_field && *at == 'p' ? lp_format("%u", pid)
                                              : lp_memdup(at, 1);
        lp_buffer_put_text(&path, part);
        free(part);
    }
    return lp_buffer_take_text(&path);
}
