/* The agent in a process that limpet did not start, where Tracy's drop-in has loaded it. */
#include "agent/instrumentation/instrumentation.h"
#include "agent/windows/errand.h"
#include "agent/windows/native.h"
#include "platform/windows/own_folder.h"

/* Static, since the caller's stack may be small. */
static struct lp_ticket ticket = {.errand = LP_ERRAND_ALONE};
static wchar_t program[LP_AGENT_PATH_MAX];

/* The collector inherits nothing, and writes its address straight into the ticket. */
static bool start_collector(PROCESS_INFORMATION *ret) {
    wchar_t line[96] = L"limpet collect " LP_FOR_DROP_IN " ";
    _ui64tow(lp_own_teb()->pid, line + wcslen(line), 10);
    _ui64tow((uintptr_t)&ticket.address, line + wcslen(wcscat(line, L" ")), 10);
    return lp_path_in_own_folder(L"limpet.exe", program, LP_COUNT(program)) &&
           CreateProcessW(program, line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL,
                          &(STARTUPINFOW){sizeof(STARTUPINFOW)}, ret);
}

/* The address's first character is written last. */
static void start(void) {
    PROCESS_INFORMATION collector;
    const volatile char *first = ticket.address.pipe;
    if (!start_collector(&collector))
        return;
    while (!*first && !lp_is_signalled(collector.hProcess, 1))
        continue;
    NtClose(collector.hThread);
    NtClose(collector.hProcess);
    if (*first)
        lp_errand(&ticket);
}

const struct lp_instrumentation *limpet_instrumentation_1(void) {
    static struct lp_turn turn;
    static bool has_tried;
    lp_turn_take(&turn);
    if (!lp_agent.arena && !has_tried)
        start();
    has_tried = true;
    lp_turn_end(&turn);
    return &lp_instrumentation;
}
