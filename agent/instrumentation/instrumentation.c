/* The two tables, and all in them but the zones. */
#include "agent/instrumentation/instrumentation.h"

#include "agent/mailbox.h"

_Static_assert(sizeof(struct limpet_total) == sizeof(struct lp_frame_total), "the mailbox is copied as it is");

_Atomic uint32_t lp_token_generation;
static _Atomic bool is_connected, is_disabled;

struct lp_ring *lp_instrumentation_visit(uint8_t *ret) {
    if (lp_self.activity == LP_ACTIVITY_AGENT && lp_agent.phase == LP_PHASE_RECORDING && lp_self.thread &&
        lp_self.thread->events.state)
        lp_ring_count_loss(&lp_self.thread->events);
    return lp_visit_begin_anywhere(ret);
}

static void put_note(struct lp_ring *ring, const struct lp_note *note) {
    struct lp_thread *thread = lp_self.thread;
    bool is_muted = is_disabled || lp_agent_is_paused();
    bool is_of_zone = note->kind >= LP_NOTE_ZONE_VALUE && note->kind <= LP_NOTE_ZONE_TEXT;
    if ((is_muted && note->kind < LP_NOTE_FIRST_ALWAYS_SENT) ||
        (is_of_zone && !lp_token_is_current((uint32_t)note->values[0])))
        return;
    uint16_t source = note->source ? lp_source_id(&thread->sources, ring, note->source) : 0;
    uint16_t stack = note->frame ? lp_stack_of_hook(&thread->hook_stacks, ring, note->frame) : 0;
    size_t size = note->size == LP_UP_TO_NUL || !note->text ? lp_length_up_to(note->text, LP_NOTE_TEXT_SIZE_MAX)
                                                            : lp_least(note->size, LP_NOTE_TEXT_SIZE_MAX);
    struct lp_note_record *record = lp_ring_begin(ring, LP_RECORD_NOTE, sizeof *record + size, note->kind);
    if (!record)
        return;
    *record = (struct lp_note_record){record->record,
                                      {note->values[0], note->values[1], note->values[2]},
                                      source,
                                      stack,
                                      note->source != NULL,
                                      note->frame != 0,
                                      is_muted};
    if (note->text)
        memcpy(record->text, note->text, size);
    lp_ring_end(ring, &record->record);
}

static void send_note(const struct lp_note *note) {
    uint8_t activity;
    struct lp_ring *ring = is_connected ? lp_instrumentation_visit(&activity) : NULL;
    if (!ring)
        return;
    put_note(ring, note);
    lp_set_activity(activity);
}

static void send_text(enum lp_note_kind kind, const char *text, uint64_t value) {
    send_note(&(struct lp_note){kind, {value}, text, LP_UP_TO_NUL});
}

static void give_value(uint32_t token, int64_t value) {
    send_note(&(struct lp_note){LP_NOTE_ZONE_VALUE, {token, (uint64_t)value}});
}

static void give_text(uint32_t token, const char *text) {
    send_text(LP_NOTE_ZONE_TEXT, text, token);
}

static void mark_frame(const char *name) {
    send_text(LP_NOTE_FRAME, name, 0);
}

static void begin_frame(const char *name) {
    send_text(LP_NOTE_FRAME_BEGIN, name, 0);
}

static void end_frame(const char *name) {
    send_text(LP_NOTE_FRAME_END, name, 0);
}

static size_t fetch_frame_totals(struct limpet_total *totals, size_t room) {
    uint8_t activity;
    if (room == 0 || !lp_visit_begin_anywhere(&activity))
        return 0;
    const struct lp_record *request =
        lp_agent_is_paused() ? NULL : lp_request_begin(LP_RECORD_TOTALS_REQUEST, sizeof *request);
    const struct lp_mailbox *mailbox = request ? lp_request_send(request) : NULL;
    size_t count = mailbox ? lp_least(lp_least(mailbox->size, room), LP_FRAME_TOTALS_MAX) : 0;
    if (count > 0)
        memcpy(totals, mailbox->part, count * sizeof *totals);
    lp_set_activity(activity);
    return count;
}

static void plot(const char *name, const double *value) {
    send_text(LP_NOTE_PLOT, name, lp_word_at((uintptr_t)value));
}

static void send_message(int severity, const char *text) {
    send_text(LP_NOTE_MESSAGE, text, (uint64_t)severity);
}

static void send_app_info(const char *text) {
    send_text(LP_NOTE_APP_INFO, text, 0);
}

static void allocate(const char *pool, uintptr_t block, size_t size) {
    send_note(&(struct lp_note){LP_NOTE_ALLOCATE, {block, size}, pool, LP_UP_TO_NUL, .frame = LP_OWN_FRAME()});
}

static void release(const char *pool, uintptr_t block) {
    send_text(LP_NOTE_FREE, pool, block);
}

static void discard(const char *pool) {
    send_text(LP_NOTE_DISCARD, pool, 0);
}

/* Whoever writes last has seen the last change. */
static void update_switch(void) {
    for (bool is_on; lp_limpet_agent.is_on != (is_on = is_connected && !is_disabled);) {
        lp_limpet_agent.is_on = is_on;
        atomic_thread_fence(memory_order_seq_cst);
    }
}

static void enable(int is_enabled) {
    if (atomic_exchange(&is_disabled, !is_enabled) == !is_enabled)
        return;
    update_switch();
    send_note(&(struct lp_note){LP_NOTE_SWITCH, {is_enabled != 0}});
}

static bool is_watched(void) {
    return lp_limpet_agent.is_on && lp_agent_is_recording() && !lp_agent_is_paused() && !lp_agent.arena->lacks_viewer;
}

static bool is_sampled(void) {
    return is_connected && lp_agent.settings.sample_period;
}

struct limpet_agent lp_limpet_agent = {
    .size = sizeof lp_limpet_agent,
    .begin = lp_scope_begin_on_stack,
    .end = lp_scope_end_on_stack,
    .value = give_value,
    .text = give_text,
    .frame = mark_frame,
    .frame_begin = begin_frame,
    .frame_end = end_frame,
    .frame_totals = fetch_frame_totals,
    .plot = plot,
    .message = send_message,
    .app_info = send_app_info,
    .allocate = allocate,
    .release = release,
    .discard = discard,
    .enable = enable,
};

const struct lp_instrumentation lp_instrumentation = {&lp_limpet_agent, lp_scope_begin, lp_scope_end, send_note,
                                                      is_watched,       is_sampled,     lp_os_now,    lp_os_map};

void lp_instrumentation_begin(struct lp_ring *ring) {
    lp_token_generation = lp_token_generation % (UINT32_MAX >> LP_TOKEN_SERIAL_BITS) + 1;
    is_connected = true;
    update_switch();
    if (is_disabled)
        put_note(ring, &(struct lp_note){LP_NOTE_SWITCH});
}

void lp_instrumentation_end(void) {
    is_connected = false;
    update_switch();
}

void lp_instrumentation_connect(struct limpet_link *link, struct lp_ring *ring) {
    if (!link || link->agent == &lp_limpet_agent)
        return;
    if (link->is_disabled && !atomic_exchange(&is_disabled, true)) {
        update_switch();
        put_note(ring, &(struct lp_note){LP_NOTE_SWITCH});
    }
    link->agent = &lp_limpet_agent;
}
