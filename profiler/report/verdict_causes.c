#include "profiler/report/verdict_causes.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "profiler/report/verdict_parts.h"
#include "symbolizer/short_names.h"

/* Each is the most that is shown. */
struct detail {
    size_t tests, frames, callers, frames_of_caller;
};

static const struct detail IN_FULL = {3, 7, 3, 4}, BRIEFLY = {1, 1}, FOR_ONE_TEST = {0, 32, 10, 32};

struct writer {
    struct lp_verdict *verdict;
    struct detail detail;
    const char *indent;
    struct lp_buffer lines;
};

/* Takes `line`. */
static void put_line(struct writer *writer, char *line) {
    enum {
        LENGTH_MAX = 400
    };
    char *printable = lp_text_printable(line), *shown = lp_text_shorten(printable, LENGTH_MAX, true);
    lp_buffer_put_text(&writer->lines, writer->indent);
    lp_buffer_put_text(&writer->lines, shown);
    lp_buffer_put_text(&writer->lines, "\n");
    free(shown);
    free(printable);
    free(line);
}

char *lp_source_text(struct lp_verdict *verdict, struct lp_site site) {
    const struct lp_catalog *catalog = verdict->sites.catalog;
    if (!site.location || lp_name_is_address(lp_site_function(verdict, site)))
        return lp_strdup("");
    if (site.location->file && site.location->line)
        return lp_format("%s:%u", lp_site_path(verdict, site).text, site.location->line);
    return lp_strdup(lp_path_name(lp_catalog_text(catalog, catalog->modules.items[site.callers.module].path)));
}

/* `figure` is right-aligned in `width`. */
static void put_frame(struct writer *writer, int width, const char *figure, const char *word, struct lp_site site) {
    char *source = lp_source_text(writer->verdict, site);
    put_line(writer, lp_format("  %*s%s%s %s%s%s", width, figure, width ? " " : "", word,
                               lp_site_function(writer->verdict, site), *source ? "  " : "", source));
    free(source);
}

/* Returns how many more may be shown. */
static size_t put_common_callers(struct writer *writer, lp_call_paths *paths, size_t frames, int width) {
    for (; frames > 0 && lp_follow_common_caller(&writer->verdict->sites, paths); frames--)
        put_frame(writer, width, "", "by", paths->items->site);
    return frames;
}

static void put_split(struct writer *writer, enum lp_quantity quantity, lp_callers *callers) {
    size_t shown = 0, others = 0, width = 0;
    uint64_t rest = 0;
    LP_VECTOR_EACH (caller, callers) {
        bool is_shown = caller->site.location && shown < writer->detail.callers;
        shown += is_shown;
        others += !is_shown;
        rest += is_shown ? 0 : caller->amount;
        width = LP_MAX(width, strlen(lp_show_quantity(quantity, is_shown ? caller->amount : rest, false).text));
    }
    LP_VECTOR_EACH (caller, callers) {
        if (!caller->site.location || shown == 0)
            continue;
        shown--;
        put_frame(writer, (int)width, lp_show_quantity(quantity, caller->amount, false).text, "by", caller->site);
        put_common_callers(writer, &caller->paths, writer->detail.frames_of_caller, (int)width + 2);
    }
    if (others > 0)
        put_line(writer,
                 lp_format("  %*s by %s other caller%s", (int)width, lp_show_quantity(quantity, rest, false).text,
                           lp_show_count(others).text, lp_plural(others, "s")));
}

/* Those that all the stacks share, and then the split. Times do not add up, so only the longest call's are shown. */
static void put_callers(struct writer *writer, enum lp_gate_kind gate, const lp_call_paths *all) {
    enum lp_quantity quantity = lp_gate_infos[gate].quantity;
    lp_call_paths paths = {0};
    LP_VECTOR_EACH (path, all) {
        if (quantity != LP_QUANTITY_TIME || paths.count == 0)
            LP_VECTOR_PUSH(&paths, *path);
        else if (path->amount > paths.items->amount)
            *paths.items = *path;
    }
    size_t room = put_common_callers(writer, &paths, writer->detail.frames, 0);
    lp_callers callers = lp_split_by_caller(&writer->verdict->sites, &paths);
    if (callers.count > 1 && room > 0 && writer->detail.callers > 0)
        put_split(writer, quantity, &callers);
    else if (callers.count > 1 || (callers.count == 1 && callers.items->site.location))
        put_line(writer, lp_strdup("  …"));
    lp_callers_deinit(&callers);
    LP_VECTOR_DEINIT(&paths);
}

char *lp_test_label(const struct lp_test *test) {
    const char *other = test->harness_name;
    bool says_more = other && !strstr(other, test->name) && !strstr(test->name, other);
    return says_more ? lp_format("%s (%s)", test->name, other) : lp_strdup(test->name);
}

char *lp_cause_subject(const struct lp_cause *cause) {
    return cause->tests.count == 1 ? lp_test_label(cause->tests.items[0])
                                   : lp_format("%s tests", lp_show_count(cause->tests.count).text);
}

/* One line of a template is in several functions. */
char *lp_cause_function(const struct lp_verdict *verdict, const struct lp_cause *cause) {
    return lp_without_template_arguments(lp_site_function(verdict, cause->site));
}

static bool is_limit(enum lp_gate_kind gate) {
    return !lp_is_leak_gate(gate) && gate != LP_GATE_NO_ALLOCATIONS_IN;
}

char *lp_finding_text(const struct lp_finding *finding) {
    const struct lp_offence *offence = finding->offence;
    return is_limit(offence->gate) ? lp_strdup(offence->message) : lp_offence_text(offence, &finding->blame);
}

static void put_findings(struct writer *writer, const struct lp_cause *cause, const struct lp_effect *effect) {
    size_t count = effect->findings.count, shown = count <= writer->detail.tests + 1 ? count : writer->detail.tests;
    lp_texts others = {0};
    LP_VECTOR_EACH (finding, &effect->findings) {
        char *name = lp_test_label(finding->result->test);
        if ((size_t)(finding - effect->findings.items) >= shown) {
            LP_VECTOR_PUSH(&others, name);
            continue;
        }
        char *text = lp_finding_text(finding);
        put_line(writer, cause->tests.count > 1 ? lp_format("%s: %s", name, text) : lp_strdup(text));
        free(text);
        free(name);
    }
    char *names = lp_list_text(&others);
    if (others.count > 0)
        put_line(writer, lp_format("also %s", names));
    free(names);
    LP_VECTOR_EACH (name, &others)
        free(*name);
    LP_VECTOR_DEINIT(&others);
}

char *lp_cause_lines(struct lp_verdict *verdict, const struct lp_cause *cause, bool is_brief, const char *indent) {
    struct writer writer = {verdict, is_brief ? BRIEFLY : IN_FULL, indent};
    LP_VECTOR_EACH (effect, &cause->effects) {
        put_findings(&writer, cause, effect);
        bool is_sum = effect->findings.count > 1;
        if (effect->gate != LP_GATE_MAX_ZONE_TIME && (is_sum || is_limit(effect->gate)))
            put_line(&writer, lp_blame_text(effect->gate, &effect->blame, is_sum ? " here in all" : " here"));
        /* A line that leaks also raises the peak, by way of the same callers. */
        if (effect == cause->effects.items)
            put_callers(&writer, effect->gate, &effect->paths);
    }
    return lp_buffer_take_text(&writer.lines);
}

size_t lp_show_causes(struct lp_verdict *verdict, size_t most,
                      void (*show)(void *context, const struct lp_cause *cause, bool is_brief), void *context) {
    struct lp_map shown_tests = {0};
    size_t shown = 0;
    LP_VECTOR_EACH (cause, &verdict->causes) {
        size_t known = shown_tests.count;
        LP_VECTOR_EACH (test, &cause->tests)
            lp_map_put(&shown_tests, (uintptr_t)*test, true);
        if (shown < most && (shown < LP_DETAILED_CAUSES || shown_tests.count > known))
            show(context, cause, shown++ >= LP_DETAILED_CAUSES);
    }
    lp_map_deinit(&shown_tests);
    return verdict->causes.count - shown;
}

char *lp_culprit_lines(struct lp_verdict *verdict, const struct lp_offence *offence, const char *indent) {
    enum {
        CULPRITS_SHOWN = 10
    };
    struct writer writer = {verdict, FOR_ONE_TEST, indent};
    size_t count = offence->culprits.count;
    for (size_t i = 0; i < LP_MIN(count, CULPRITS_SHOWN); i++) {
        const struct lp_culprit *culprit = &offence->culprits.items[i];
        lp_call_paths paths = {0};
        lp_add_culprit_paths(&verdict->sites, culprit, &paths);
        put_line(&writer, lp_blame_text(offence->gate, &culprit->blame, ""));
        put_frame(&writer, 0, "", "at", lp_culprit_site(&verdict->sites, culprit));
        put_callers(&writer, offence->gate, &paths);
        LP_VECTOR_DEINIT(&paths);
    }
    if (count > CULPRITS_SHOWN)
        put_line(&writer, lp_format("and %s more place%s", lp_show_count(count - CULPRITS_SHOWN).text,
                                    lp_plural(count - CULPRITS_SHOWN, "s")));
    return lp_buffer_take_text(&writer.lines);
}
