/* The agent is looked for by name, so that one which limpet has brought from another folder is found. */
#include <windows.h>

#include "agent/tracy/client.h"
#include "platform/windows/own_folder.h"
#include "wire/windows/handshake.h"

static HMODULE load_from_own_folder(void) {
    wchar_t path[LP_AGENT_PATH_MAX];
    return lp_path_in_own_folder(L"" LP_AGENT_NAME, path, LP_COUNT(path)) ? LoadLibraryW(path) : NULL;
}

const struct lp_instrumentation *lp_tracy_find_agent(void) {
    static _Atomic bool is_missing;
    if (is_missing)
        return NULL;
    DWORD error = GetLastError();
    HMODULE agent = GetModuleHandleA(LP_AGENT_NAME);
    if (!agent && !(agent = load_from_own_folder()))
        agent = LoadLibraryA(LP_AGENT_NAME);
    __typeof__(limpet_instrumentation_1) *find =
        agent ? (void *)GetProcAddress(agent, "limpet_instrumentation_1") : NULL;
    if (!find && !atomic_exchange(&is_missing, true))
        fputs("limpet: TracyClient.dll needs " LP_AGENT_NAME " and limpet.exe, beside it or on the PATH\n", stderr);
    const struct lp_instrumentation *instrumentation = find ? find() : NULL;
    SetLastError(error);
    return instrumentation;
}

void lp_tracy_name_thread(const char *name) {
    HRESULT(*describe)
    (HANDLE, const wchar_t *) = (void *)GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription");
    wchar_t wide[256];
    if (describe && MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, LP_COUNT(wide)))
        describe(GetCurrentThread(), wide);
}
