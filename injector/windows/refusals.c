#include "injector/hooks/refusals.h"

#include <string.h>

#include "base/text.h"
#include "wire/windows/detours.h"

const char *const lp_blocking_functions[] = {
    // clang-format off
    "kernelbase:Sleep", "kernelbase:SleepEx", "kernelbase:WaitFor*Object", "kernelbase:WaitFor*ObjectEx",
    "kernelbase:WaitForMultipleObjects", "kernelbase:WaitForMultipleObjectsEx", "kernelbase:GetQueuedCompletionStatus*",
    "kernelbase:ReadFile", "kernelbase:WriteFile", "kernelbase:FlushFileBuffers",
    "ws2_32:recv", "ws2_32:recvfrom", "ws2_32:send", "ws2_32:sendto", "ws2_32:WSARecv", "ws2_32:WSASend",
    "ws2_32:select", "ws2_32:WSAPoll", "ws2_32:connect", "ws2_32:accept", NULL,
    // clang-format on
};

#define QUOTED(name) #name,
const char *const lp_detoured_functions[] = {LP_DETOURED_FUNCTIONS(QUOTED) NULL};

static bool is_among(const char *name, const char *const *globs) {
    return lp_glob_matches_any(globs, name + strspn(name, "_"));
}

bool lp_name_minds_its_caller(const char *name) {
    return is_among(name, (const char *const[]){"RtlCapture*", "RtlWalkFrameChain", "RtlGetCallersAddress", NULL});
}

bool lp_name_is_no_entry(const char *name) {
    return lp_glob_matches_any((const char *const[]){"*.cold", "*.cold.*", "*'::*$*", "?*$*@*", NULL}, name);
}

const char *lp_refusal_by_name(const char *name, const char *module) {
    static const char *const returns_twice[] = {"setjmp*", "intrinsic_setjmp*", "SwitchToFiber", NULL};
    static const char *const walks_stack[] = {
        "Unwind_*", "RtlUnwind*", "Rtl*Exception*",  "RaiseException",     "RtlRestoreContext",
        "longjmp",  "KiUser*",    "*_personality_*", "*_specific_handler", "CxxFrameHandler*",
        NULL};
    static const char *const own_rules[] = {"chkstk*", "alloca_probe", "security_check_cookie",
                                            "guard_*", "mcount",       NULL};
    if (lp_name_is_no_entry(name))
        return "is not entered by a call";
    if (lp_name_minds_its_caller(name))
        return "looks at its caller";
    if (is_among(name, returns_twice))
        return "can return twice";
    if (is_among(name, walks_stack))
        return "takes part in unwinding the stack";
    if (is_among(name, own_rules))
        return "has a calling convention of its own";
    if (lp_module_matches_any((const char *const[]){"ntdll.dll", NULL}, module) &&
        lp_glob_matches_any((const char *const[]){"Nt*", "Zw*", "Ldr*", NULL}, name))
        return "is a system call, or part of the loader";
    return lp_module_is_runtime(module) && lp_glob_matches_any(lp_detoured_functions, name)
               ? "has one of limpet's own hooks"
               : NULL;
}

bool lp_module_is_runtime(const char *module) {
    static const char *const names[] = {"ntdll.dll",  "kernel32.dll", "kernelbase.dll", "ucrtbase*.dll",   "msvc*.dll",
                                        "vcruntime*", "libgcc_s_*",   "libstdc++-*",    "libwinpthread-*", NULL};
    return lp_module_matches_any(names, module);
}
