#include "injector/hooks/refusals.h"

#include <stddef.h>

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

const char *const lp_functions_returning_twice[] = {"setjmp*", "intrinsic_setjmp*", "SwitchToFiber", NULL};
const char *const lp_unwinding_functions[] = {
    "Unwind_*", "RtlUnwind*", "Rtl*Exception*",  "RaiseException",     "RtlRestoreContext",
    "longjmp",  "KiUser*",    "*_personality_*", "*_specific_handler", "CxxFrameHandler*",
    NULL};

bool lp_name_minds_its_caller(const char *name) {
    return lp_name_is_among(name,
                            (const char *const[]){"RtlCapture*", "RtlWalkFrameChain", "RtlGetCallersAddress", NULL});
}

bool lp_name_is_no_entry(const char *name) {
    return lp_glob_matches_any((const char *const[]){"*.cold", "*.cold.*", "*'::*$*", "?*$*@*", NULL}, name);
}

const char *lp_refusal_by_system(const char *name, const char *module) {
    static const char *const own_rules[] = {"chkstk*", "alloca_probe", "security_check_cookie",
                                            "guard_*", "mcount",       NULL};
    if (lp_name_is_among(name, own_rules))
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
