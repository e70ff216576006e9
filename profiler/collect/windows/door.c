/* The pipe at which agents and `limpet ctl` call. Each call is one message and its answer. */
#include "profiler/collect/windows/station_parts.h"

#include <ntsecapi.h>
#include <string.h>

enum {
    CALLER_PATIENCE_MS = 5000
};

static void fill_randomly(char *text, size_t size) {
    RtlGenRandom(text, (ULONG)size);
    for (size_t i = 0; i < size; i++)
        text[i] = "0123456789abcdef"[text[i] & 15];
}

static HANDLE add_instance(const struct lp_station *station, DWORD flags) {
    return CreateNamedPipeA(station->address.pipe, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                            PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS,
                            PIPE_UNLIMITED_INSTANCES, 4096, 4096, 0, lp_private_access());
}

struct lp_error *lp_door_init(struct lp_station *station) {
    struct lp_address *address = &station->address;
    *address = (struct lp_address){LP_PIPE_PREFIX};
    fill_randomly(address->pipe + strlen(LP_PIPE_PREFIX), 16);
    fill_randomly(address->answer, sizeof address->answer);
    station->pipe = add_instance(station, FILE_FLAG_FIRST_PIPE_INSTANCE);
    return station->pipe == INVALID_HANDLE_VALUE ? lp_errorf("cannot make a pipe: %s", lp_last_reason().text) : NULL;
}

/* Sees an operation through that has just been started. Returns how many bytes it moved, or -1. */
static long finish(const struct lp_station *station, HANDLE pipe, BOOL is_done, OVERLAPPED *operation, DWORD patience) {
    DWORD size;
    if (!is_done && GetLastError() != ERROR_IO_PENDING)
        return GetLastError() == ERROR_PIPE_CONNECTED ? 0 : -1;
    if (WaitForMultipleObjects(2, (HANDLE[]){operation->hEvent, station->stop}, FALSE, patience) != WAIT_OBJECT_0)
        CancelIo(pipe);
    return GetOverlappedResult(pipe, operation, &size, TRUE) ? (long)size : -1;
}

/* The pipe's buffer has room, so this does not wait. What is written can be read after the pipe is closed. */
static void answer_and_close(HANDLE pipe, const void *bytes, DWORD size) {
    OVERLAPPED operation = {0};
    if (WriteFile(pipe, bytes, size, NULL, &operation) || GetLastError() == ERROR_IO_PENDING)
        GetOverlappedResult(pipe, &operation, &size, TRUE);
    CloseHandle(pipe);
}

static bool hand_over(HANDLE process, HANDLE handle, DWORD access, HANDLE *ret) {
    return DuplicateHandle(GetCurrentProcess(), handle, process, ret, access, FALSE, 0);
}

static void welcome(struct lp_station *station, HANDLE pipe) {
    struct lp_welcome welcome = {.settings = station->settings};
    memcpy(welcome.answer, station->address.answer, sizeof welcome.answer);
    ULONG pid;
    HANDLE process = GetNamedPipeClientProcessId(pipe, &pid) ? OpenProcess(PROCESS_DUP_HANDLE, FALSE, pid) : NULL;
    bool is_welcome = process && !station->arena->closed &&
                      hand_over(process, station->section, FILE_MAP_READ | FILE_MAP_WRITE, &welcome.arena) &&
                      hand_over(process, station->doorbell, EVENT_MODIFY_STATE, &welcome.doorbell) &&
                      hand_over(process, station->progress, SYNCHRONIZE, &welcome.progress) &&
                      hand_over(process, GetCurrentProcess(), SYNCHRONIZE, &welcome.collector);
    if (is_welcome)
        lp_station_watch(station, pid); /* before it can end */
    lp_close_handle(process);
    answer_and_close(pipe, &welcome, is_welcome ? sizeof welcome : 1);
}

static void take_order(struct lp_station *station, HANDLE pipe, const struct lp_control_message *message) {
    struct lp_control_order order = {message->kind, message->pid, .caller = HandleToLong(pipe)};
    memcpy(order.text, message->text, LP_MARK_SIZE_MAX);
    pthread_mutex_lock(&station->lock);
    bool is_closed = station->arena->closed;
    if (!is_closed)
        LP_VECTOR_PUSH(&station->orders, order);
    pthread_mutex_unlock(&station->lock);
    if (is_closed)
        lp_station_answer(station, &order, LP_UNRELATED, 0);
    lp_station_ring_doorbell(station);
}

/* Takes `pipe`. */
static void serve(struct lp_station *station, HANDLE pipe, OVERLAPPED *operation) {
    struct lp_control_message message = {0};
    BOOL is_done = ReadFile(pipe, &message, sizeof message, NULL, operation);
    long size = finish(station, pipe, is_done, operation, CALLER_PATIENCE_MS);
    bool is_known = message.hello.version == LP_WIRE_VERSION;
    if (is_known && size == sizeof message.hello)
        welcome(station, pipe);
    else if (is_known && size == sizeof message && message.kind < LP_ORDER_KIND_COUNT)
        take_order(station, pipe, &message);
    else
        CloseHandle(pipe);
}

void *lp_door_attend(void *argument) {
    struct lp_station *station = argument;
    HANDLE event = CreateEventW(NULL, TRUE, FALSE, NULL);
    while (station->pipe != INVALID_HANDLE_VALUE && WaitForSingleObject(station->stop, 0) == WAIT_TIMEOUT) {
        HANDLE pipe = station->pipe;
        OVERLAPPED connection = {.hEvent = event};
        bool has_caller = finish(station, pipe, ConnectNamedPipe(pipe, &connection), &connection, INFINITE) >= 0;
        station->pipe = add_instance(station, 0); /* before this one goes, or the name would be free */
        if (has_caller)
            serve(station, pipe, &(OVERLAPPED){.hEvent = event});
        else
            CloseHandle(pipe);
    }
    lp_close_handle(event);
    return NULL;
}

bool lp_station_next_order(struct lp_station *station, struct lp_control_order *ret) {
    pthread_mutex_lock(&station->lock);
    bool any = station->orders.count > 0;
    if (any) {
        *ret = station->orders.items[0];
        memmove(station->orders.items, station->orders.items + 1, --station->orders.count * sizeof *ret);
    }
    pthread_mutex_unlock(&station->lock);
    return any;
}

void lp_station_answer(const struct lp_station *station, const struct lp_control_order *order,
                       enum lp_relation relation, uint32_t pause_reasons) {
    (void)station;
    struct lp_standing standing = {0};
    if (relation != LP_UNRELATED)
        standing = (struct lp_standing){relation, GetCurrentProcessId(), GetCurrentProcessId(), pause_reasons};
    answer_and_close(LongToHandle(order->caller), &standing, sizeof standing);
}
