/* Ctrl-C reaches the program by itself, since that shares the console. limpet only takes note. */
#include <stdatomic.h>

#include "cli/windows/interrupts.h"

static HANDLE ending;
static _Atomic(struct lp_station *) dismissed;
static _Atomic bool is_closing;

static BOOL WINAPI note(DWORD kind) {
    struct lp_station *station = atomic_exchange(&dismissed, NULL);
    if (station)
        lp_station_dismiss(station);
    SetEvent(ending);
    if (kind == CTRL_C_EVENT || kind == CTRL_BREAK_EVENT)
        return TRUE;
    is_closing = true;
    Sleep(INFINITE); /* the process is ended when this returns, or in a few seconds; the capture needs those */
    return TRUE;
}

void lp_recorder_harden(void) {
    ending = CreateEventW(NULL, TRUE, FALSE, NULL);
    SetConsoleCtrlHandler(note, TRUE);
}

void lp_interrupts_dismiss(struct lp_station *station) {
    dismissed = station;
}

void lp_interrupts_stand_down(void) {
    SetConsoleCtrlHandler(note, FALSE);
}

bool lp_recorder_is_told_to_end(void) {
    return is_closing;
}

void lp_recorder_await_end(uint64_t duration) {
    WaitForSingleObject(ending, duration ? (DWORD)LP_MIN(duration / LP_MILLISECOND, INFINITE - 1) : INFINITE);
}

void lp_recorder_cut_short(pthread_t thread) {
    (void)thread;
    SetEvent(ending);
}
