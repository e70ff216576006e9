#include "profiler/analysis/journal.h"

#include "base/memory.h"

static struct lp_plot *plot_of(struct lp_journal *journal, uint32_t name) {
    uint64_t place = lp_map_get(&journal->place_of_plot, name);
    if (!place) {
        LP_VECTOR_PUSH(&journal->plots, {name});
        lp_map_put(&journal->place_of_plot, name, place = journal->plots.count);
    }
    return &journal->plots.items[place - 1];
}

/* A sum could overflow. */
static void add_point(struct lp_plot *plot, uint64_t time, double value) {
    plot->least = plot->count ? LP_MIN(plot->least, value) : value;
    plot->most = plot->count ? LP_MAX(plot->most, value) : value;
    plot->count++;
    plot->mean += value / (double)plot->count - plot->mean / (double)plot->count;
    if (time >= plot->last_time) {
        plot->last_time = time;
        plot->last = value;
    }
}

static int compare_messages(const void *a, const void *b) {
    const struct lp_message *first = a, *second = b;
    return first->time != second->time ? LP_COMPARE(first->time, second->time)
                                       : LP_COMPARE(first->serial, second->serial);
}

void lp_journal_settle(struct lp_journal *journal) {
    size_t count = journal->messages.count, dropped = count - LP_MIN(count, journal->messages_kept);
    LP_VECTOR_SORT(&journal->messages, compare_messages);
    for (size_t i = 0; i < count; i++) {
        if (i < dropped)
            free(journal->messages.items[i].text);
        else
            journal->messages.items[i - dropped] = journal->messages.items[i];
    }
    journal->messages.count -= dropped;
}

static void add_message(struct lp_journal *journal, const struct lp_event *event) {
    uint8_t severity = (uint8_t)(event->subject >> LP_COLOUR_BITS);
    journal->message_count++;
    journal->count_of_severity[severity]++;
    if (journal->messages_kept == 0)
        return;
    LP_VECTOR_PUSH(&journal->messages,
                   {event->time, journal->message_count, lp_memdup(lp_event_bytes(event).at, event->amount),
                    event->thread, event->stack, event->subject & LP_COLOUR_MAX, severity});
    if (journal->messages.count / 2 > journal->messages_kept)
        lp_journal_settle(journal);
}

void lp_journal_take(struct lp_journal *journal, const struct lp_event *event) {
    if (event->kind == LP_EVENT_PLOT) {
        add_point(plot_of(journal, event->subject), event->time, lp_plotted_value(event));
    } else if (event->kind == LP_EVENT_PLOT_STYLE) {
        plot_of(journal, event->subject)->unit = event->amount % LP_PLOT_UNIT_COUNT;
    } else if (event->kind == LP_EVENT_MESSAGE) {
        add_message(journal, event);
    } else if (event->kind == LP_EVENT_APP_INFO && !lp_map_get(&journal->known_app_info, event->subject)) {
        lp_map_put(&journal->known_app_info, event->subject, true);
        LP_VECTOR_PUSH(&journal->app_info, event->subject);
    }
}

void lp_journal_deinit(struct lp_journal *journal) {
    LP_VECTOR_EACH (message, &journal->messages)
        free(message->text);
    LP_VECTOR_DEINIT(&journal->messages);
    LP_VECTOR_DEINIT(&journal->plots);
    LP_VECTOR_DEINIT(&journal->app_info);
    lp_map_deinit(&journal->place_of_plot);
    lp_map_deinit(&journal->known_app_info);
}
