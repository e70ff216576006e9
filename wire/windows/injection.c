#include "wire/windows/injection.h"

#include <stddef.h>

extern const char lp_loader_code[], lp_loader_code_end[];

_Static_assert(offsetof(struct lp_ticket, agent_path) == 24 && LP_OUTCOME_COUNT == 6, "loader.S has these numbers");

enum {
    CODE_ROOM = 4096
};

bool lp_plant_loader(HANDLE process, struct lp_ticket *ticket, struct lp_planted_loader *ret) {
    ticket->load_library = LoadLibraryW;
    ticket->find_export = GetProcAddress;
    ticket->last_error = GetLastError;
    char *code = VirtualAllocEx(process, NULL, CODE_ROOM + sizeof *ticket, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (!code)
        return false;
    *ret = (struct lp_planted_loader){code, code + CODE_ROOM};
    if (WriteProcessMemory(process, code, lp_loader_code, (size_t)(lp_loader_code_end - lp_loader_code), NULL) &&
        WriteProcessMemory(process, ret->ticket, ticket, sizeof *ticket, NULL) &&
        VirtualProtectEx(process, code, CODE_ROOM, PAGE_EXECUTE_READ, &(DWORD){0}))
        return FlushInstructionCache(process, code, CODE_ROOM);
    DWORD error = GetLastError();
    VirtualFreeEx(process, code, 0, MEM_RELEASE);
    SetLastError(error);
    return false;
}

/* A remote thread would be the one to initialise the program's DLLs, which take it for the main thread. */
bool lp_inject_at_start(const PROCESS_INFORMATION *child, struct lp_ticket *ticket) {
    struct lp_planted_loader loader;
    ticket->errand = LP_ERRAND_START;
    return lp_plant_loader(child->hProcess, ticket, &loader) &&
           QueueUserAPC((PAPCFUNC)loader.code, child->hThread, (ULONG_PTR)loader.ticket);
}

bool lp_process_is_32_bit(HANDLE process) {
    BOOL is_emulated;
    return IsWow64Process(process, &is_emulated) && is_emulated;
}
