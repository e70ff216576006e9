#include "base/windows/processes.h"

#include <tlhelp32.h>

#include "base/memory.h"
#include "base/text.h"

/* 0 if unknown. */
static uint64_t start_of(uint32_t pid) {
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    FILETIME start = {0}, unused;
    if (process)
        GetProcessTimes(process, &start, &unused, &unused, &unused);
    lp_close_handle(process);
    return lp_duration_of(start);
}

lp_process_list lp_list_processes(void) {
    lp_process_list list = {0};
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32W entry = {sizeof entry};
    for (BOOL has_more = Process32FirstW(snapshot, &entry); has_more; has_more = Process32NextW(snapshot, &entry)) {
        uint64_t parent_start = start_of(entry.th32ParentProcessID);
        bool is_parent = parent_start && parent_start <= start_of(entry.th32ProcessID);
        LP_VECTOR_PUSH(&list, {entry.th32ProcessID, is_parent ? entry.th32ParentProcessID : 0});
    }
    lp_close_handle(snapshot);
    return list;
}

uint32_t lp_process_parent_of(uint32_t pid) {
    lp_process_list list = lp_list_processes();
    uint32_t parent = 0;
    LP_VECTOR_EACH (process, &list)
        parent = process->pid == pid ? process->parent : parent;
    LP_VECTOR_DEINIT(&list);
    return parent;
}

char *lp_process_path(HANDLE process) {
    DWORD room = 32768;
    wchar_t *wide = lp_allocate(room, sizeof *wide);
    char *path = QueryFullProcessImageNameW(process, 0, wide, &room) ? lp_tidy_path(lp_narrow(wide)) : NULL;
    free(wide);
    return path;
}

char *lp_process_file_name(uint32_t pid) {
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    char *path = process ? lp_process_path(process) : NULL, *name = lp_strdup(path ? lp_path_name(path) : "");
    lp_close_handle(process);
    free(path);
    return name;
}

bool lp_process_is_running(uint32_t pid) {
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, pid);
    bool is_running = process ? WaitForSingleObject(process, 0) == WAIT_TIMEOUT : GetLastError() == ERROR_ACCESS_DENIED;
    lp_close_handle(process);
    return is_running;
}

bool lp_process_has_module(uint32_t pid, const char *name) {
    HANDLE snapshot;
    do /* it fails while the list is changing */
        snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, pid);
    while (snapshot == INVALID_HANDLE_VALUE && GetLastError() == ERROR_BAD_LENGTH);
    MODULEENTRY32 entry = {sizeof entry};
    BOOL has_more = Module32First(snapshot, &entry);
    while (has_more && _stricmp(entry.szModule, name) != 0)
        has_more = Module32Next(snapshot, &entry);
    lp_close_handle(snapshot);
    return has_more;
}

bool lp_runs_under_wine(void) {
    return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version");
}
