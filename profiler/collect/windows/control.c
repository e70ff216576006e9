#include <string.h>

#include "profiler/collect/windows/station_parts.h"
#include "wire/windows/call.h"

struct signpost_name {
    char text[32];
};

static struct signpost_name name_for(uint32_t pid) {
    struct signpost_name name;
    snprintf(name.text, sizeof name.text, LP_SIGNPOST_FORMAT, pid);
    return name;
}

HANDLE lp_signpost_create(const struct lp_station *station, uint32_t pid) {
    HANDLE section = CreateFileMappingA(INVALID_HANDLE_VALUE, lp_private_access(), PAGE_READWRITE, 0,
                                        sizeof station->address.pipe, name_for(pid).text);
    char *view =
        section && GetLastError() != ERROR_ALREADY_EXISTS ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (!view) {
        lp_close_handle(section);
        return NULL;
    }
    memcpy(view, station->address.pipe, sizeof station->address.pipe);
    UnmapViewOfFile(view);
    return section;
}

/* Leaves `ret` alone if there is none, and returns the error. */
static DWORD read_signpost(uint32_t pid, struct lp_address *ret) {
    HANDLE section = OpenFileMappingA(FILE_MAP_READ, FALSE, name_for(pid).text);
    const char *view = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, sizeof ret->pipe) : NULL;
    DWORD error = view ? 0 : GetLastError();
    if (view) {
        memcpy(ret->pipe, view, sizeof ret->pipe - 1);
        UnmapViewOfFile(view);
    }
    lp_close_handle(section);
    return error;
}

struct lp_error *lp_control(uint32_t pid, enum lp_order_kind kind, const char *text, struct lp_standing *ret) {
    struct lp_address address = {0};
    *ret = (struct lp_standing){0};
    if (!lp_process_is_running(pid))
        return lp_errorf("there is no process %u", pid);
    if (read_signpost(pid, &address) == ERROR_ACCESS_DENIED)
        return lp_errorf("another user's limpet records process %u; run this as that user", pid);
    if (strncmp(address.pipe, LP_PIPE_PREFIX, strlen(LP_PIPE_PREFIX)) != 0)
        return NULL;
    struct lp_control_message message = {{LP_WIRE_VERSION}, kind, pid};
    snprintf(message.text, sizeof message.text, "%s", text ? text : "");
    return lp_call_collector(address.pipe, &message, sizeof message, ret, sizeof *ret)
               ? NULL
               : lp_errorf("the limpet that records process %u does not answer", pid);
}
