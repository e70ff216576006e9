#include "agent/windows/link.h"

#include "wire/windows/call.h"

static struct lp_ticket own_ticket;
static struct lp_welcome welcome;
static struct lp_arena *view;
static _Atomic bool collector_died;

static struct lp_arena closed_arena;

static void close_handles(void) {
    const HANDLE handles[] = {welcome.doorbell, welcome.progress, welcome.collector};
    for (size_t i = 0; i < LP_COUNT(handles); i++)
        NtClose(handles[i]);
    welcome = (struct lp_welcome){0};
}

enum lp_outcome lp_link_open(const struct lp_ticket *ticket) {
    if (!lp_call_collector(ticket->address.pipe, &(struct lp_hello){LP_WIRE_VERSION}, sizeof(struct lp_hello), &welcome,
                           sizeof welcome) ||
        memcmp(welcome.answer, ticket->address.answer, sizeof welcome.answer) != 0)
        return LP_OUTCOME_NO_COLLECTOR;
    view = MapViewOfFile(welcome.arena, FILE_MAP_WRITE, 0, 0, 0);
    NtClose(welcome.arena);
    if (!view || !lp_allocate_pages(view, LP_ARENA_HEADER_SIZE, MEM_COMMIT)) {
        close_handles();
        return LP_OUTCOME_NO_MEMORY;
    }
    own_ticket = *ticket;
    collector_died = false;
    lp_agent.settings = welcome.settings;
    lp_agent.arena = view;
    return LP_OUTCOME_DONE;
}

void lp_link_close(void) {
    if (!view)
        return;
    closed_arena.closed = true;
    lp_agent.arena = &closed_arena;
    UnmapViewOfFile(view);
    view = NULL;
    close_handles();
}

bool lp_link_is_in_use(void) {
    return view && !view->closed && !lp_is_signalled(welcome.collector, 0);
}

const struct lp_ticket *lp_link_ticket(void) {
    return &own_ticket;
}

static struct lp_slot *commit_slot(uint32_t index) {
    return lp_allocate_pages((uint8_t *)view + lp_slot_offset(index), LP_SLOT_SIZE, MEM_COMMIT);
}

struct lp_slot *lp_link_claim_slot(void) {
    return lp_agent_claim_slot(commit_slot);
}

static NTSTATUS await(HANDLE first, HANDLE second, const LARGE_INTEGER *time) {
    NTSTATUS index =
        NtWaitForMultipleObjects(second ? 3 : 2, (HANDLE[]){welcome.collector, first, second}, TRUE, FALSE, time);
    if (index == 0 || !NT_SUCCESS(index)) /* the program may have closed a handle that is not its own */
        collector_died = true;
    return index;
}

bool lp_link_await(HANDLE wanted, HANDLE other) {
    return await(other, wanted, NULL) == 2;
}

void lp_os_wait(_Atomic uint32_t *word, uint32_t seen) {
    LARGE_INTEGER time = lp_time_from_now(1000000);
    if (*word == seen)
        await(welcome.progress, NULL, &time);
}

void lp_os_wake(_Atomic uint32_t *word) {
    (void)word;
    NtSetEvent(welcome.doorbell, NULL);
}

/* To ask would cost a system call, so this is only what the last wait has shown. */
bool lp_os_collector_died(const struct lp_arena *arena) {
    (void)arena;
    return collector_died;
}

/* The agent starts before its hooks are in place, and nothing forks. */
void lp_agent_catch_up(void) {
}
