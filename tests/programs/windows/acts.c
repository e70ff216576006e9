// Does what its first argument names.
#include "testing.h"

#include <shellapi.h>

static int *volatile nowhere = (int *)16;
static void (*volatile no_function)(void);

FRAME static void allocate(int count) {
    for (int i = 0; i < count; i++)
        keep(malloc(8));
}

static long long in_hot, in_warm;

FRAME static void hot(void) {
    in_hot += burn(900000000);
}

FRAME static void warm(void) {
    in_warm += burn(300000000);
}

static DWORD WINAPI doze(void *unused) {
    Sleep(INFINITE);
    return unused != NULL;
}

FRAME static void split(void) {
    start_thread(doze, NULL);
    while (in_hot < 1500) {
        hot();
        warm();
        Sleep(50);
    }
    say_number(in_hot);
    say_number(in_warm);
}

INLINED void store(int *place) {
    *place = 1;
}

FRAME static void faults(void) {
    store(nowhere);
}

static DWORD WINAPI fault_in_thread(void *unused) {
    name_thread(L"doomed");
    faults();
    return unused != NULL;
}

static LONG CALLBACK leave_quietly(EXCEPTION_POINTERS *unused) {
    ExitProcess(unused ? 0 : 1);
}

static DWORD WINAPI outlive(void *thread) {
    join(thread);
    return 7;
}

FRAME static int descend(volatile char *above) {
    volatile char frame[256];
    frame[0] = 1;
    return *above ? descend(frame) + frame[0] : 0;
}

static void *from_ntdll(const char *name) {
    return (void *)GetProcAddress(GetModuleHandleA("ntdll"), name);
}

// Each goes past kernel32, as runtimes and crash handlers do. The sampler has had time to find the thread busy.
static void end_by_system_call(const char *way) {
    LONG(NTAPI * terminate)(HANDLE, LONG) = from_ntdll("NtTerminateProcess");
    LONG(NTAPI * raise_exception)(EXCEPTION_RECORD *, CONTEXT *, BOOL) = from_ntdll("NtRaiseException");
    CONTEXT context;
    RtlCaptureContext(&context);
    for (int i = 0; i < 100000000; i++)
        keep(NULL);
    if (strcmp(way, "nt-raise") == 0)
        raise_exception(&(EXCEPTION_RECORD){9}, &context, FALSE);
    if (strcmp(way, "nt-others-first") == 0)
        terminate(NULL, 9);
    terminate(GetCurrentProcess(), 9);
}

FRAME static void die(const char *way) {
    allocate(100000);
    if (strcmp(way, "handled") == 0)
        AddVectoredExceptionHandler(FALSE, leave_quietly);
    if (strcmp(way, "fault") == 0 || strcmp(way, "handled") == 0)
        faults();
    if (strcmp(way, "thread") == 0)
        join(start_thread(fault_in_thread, NULL));
    if (strcmp(way, "null-call") == 0)
        no_function();
    if (strcmp(way, "abort") == 0)
        abort();
    if (strcmp(way, "raise") == 0)
        RaiseException(0xe0001234, EXCEPTION_NONCONTINUABLE, 0, NULL);
    if (strcmp(way, "overflow") == 0)
        descend(&(char){1});
    if (strncmp(way, "nt-", 3) == 0)
        end_by_system_call(way);
    if (strcmp(way, "last-thread") == 0) {
        start_thread(outlive, OpenThread(SYNCHRONIZE, FALSE, GetCurrentThreadId()));
        ExitThread(1);
    }
    TerminateProcess(GetCurrentProcess(), 9);
}

FRAME static void spawn(char *line, DWORD flags) {
    PROCESS_INFORMATION child;
    DWORD status;
    CHECK(
        CreateProcessA(NULL, line, NULL, NULL, TRUE, flags, NULL, NULL, &(STARTUPINFOA){sizeof(STARTUPINFOA)}, &child));
    CHECK(!flags || ResumeThread(child.hThread) == 1);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    say_number(status);
}

static DWORD WINAPI spin(void *unused) {
    for (;;)
        keep(unused);
    return 0;
}

FRAME static void count_suspensions(void) {
    HANDLE thread = start_thread(spin, NULL);
    for (int i = 0; i < 300; i++) {
        CHECK(SuspendThread(thread) == 0 && ResumeThread(thread) == 1);
        Sleep(1);
    }
}

FRAME static void echo(void) {
    int count;
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
    for (int i = 2; i < count; i++) {
        char text[256];
        WideCharToMultiByte(CP_UTF8, 0, words[i], -1, text, sizeof text - 1, NULL, NULL);
        say(strcat(text, "\n"));
    }
}

FRAME static void use_plugin(const char *name) {
    HMODULE plugin = LoadLibraryA(name);
    ((void (*)(void))(void *)GetProcAddress(plugin, "plugin_work"))();
    CHECK(FreeLibrary(plugin));
}

FRAME int main(int argc, char **argv) {
    const char *act = argv[1];
    if (strcmp(act, "allocate") == 0)
        allocate(atoi(argv[2]));
    if (strcmp(act, "split") == 0)
        split();
    if (strcmp(act, "die") == 0)
        die(argv[2]);
    if (strncmp(act, "spawn", 5) == 0)
        spawn(argv[2], act[5] ? CREATE_SUSPENDED : 0);
    if (strcmp(act, "suspend") == 0)
        count_suspensions();
    if (strcmp(act, "echo") == 0)
        echo();
    for (int i = 2; strcmp(act, "plugins") == 0 && i < argc; i++)
        use_plugin(argv[i]);
    return strcmp(act, "exit") == 0 ? atoi(argv[2]) : 0;
}
