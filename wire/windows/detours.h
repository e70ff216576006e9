/* The functions for LP_PLAN_DETOURS_MALLOC, which on Windows are all that the agent has hooks of its own for. */
#pragma once

// clang-format off
#define LP_C_HEAP_FUNCTIONS(X) \
    X(malloc) X(calloc) X(realloc) X(free) X(_recalloc) X(_expand) X(_aligned_malloc) X(_aligned_realloc) \
    X(_aligned_offset_malloc) X(_aligned_offset_realloc) X(_aligned_recalloc) X(_aligned_offset_recalloc) \
    X(_aligned_free)

#define LP_SYSTEM_HEAP_FUNCTIONS(X) X(RtlAllocateHeap) X(RtlReAllocateHeap) X(RtlFreeHeap) X(RtlDestroyHeap)

#define LP_LOCK_FUNCTIONS(X) \
    X(RtlEnterCriticalSection) X(RtlTryEnterCriticalSection) X(RtlLeaveCriticalSection) \
    X(RtlAcquireSRWLockExclusive) X(RtlTryAcquireSRWLockExclusive) X(RtlReleaseSRWLockExclusive) \
    X(RtlAcquireSRWLockShared) X(RtlTryAcquireSRWLockShared) X(RtlReleaseSRWLockShared) \
    X(RtlSleepConditionVariableCS) X(RtlSleepConditionVariableSRW)

#define LP_LIFE_FUNCTIONS(X) \
    X(BaseThreadInitThunk) X(RtlExitUserThread) X(RtlExitUserProcess) X(CreateProcessInternalW) \
    X(SuspendThread) X(ResumeThread) X(SetThreadDescription) X(NtTerminateProcess) X(NtRaiseException) \
    X(LdrInitializeThunk)
// clang-format on

#define LP_DETOURED_FUNCTIONS(X)                                                                                       \
    LP_C_HEAP_FUNCTIONS(X) LP_SYSTEM_HEAP_FUNCTIONS(X) LP_LOCK_FUNCTIONS(X) LP_LIFE_FUNCTIONS(X) X(abort)
