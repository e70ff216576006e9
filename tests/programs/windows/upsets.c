// Upsets a recording, in the way that its first argument names.
#include "testing.h"

#include <tlhelp32.h>

FRAME static void churn(int count) {
    static void *blocks[20000];
    unsigned long long random = 1;
    for (int i = 0; i < count; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        void **block = &blocks[(random >> 40) % 20000];
        free(*block);
        *block = keep(malloc(16 + (random >> 20) % 500));
    }
}

static void overwrite(const char *path) {
    HANDLE file = CreateFileA(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, CREATE_ALWAYS, 0, NULL);
    CHECK(WriteFile(file, "mine", 4, &(DWORD){0}, NULL) && CloseHandle(file));
}

// Has a new thread in limpet fault.
static void crash_parent(void) {
    HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32 entry = {sizeof entry};
    for (CHECK(Process32First(list, &entry)); entry.th32ProcessID != GetCurrentProcessId();)
        CHECK(Process32Next(list, &entry));
    HANDLE parent = OpenProcess(PROCESS_ALL_ACCESS, FALSE, entry.th32ParentProcessID);
    CHECK(CreateRemoteThread(parent, NULL, 0, (LPTHREAD_START_ROUTINE)16, NULL, 0, NULL));
}

static void read_to_end(HANDLE pipe) {
    for (DWORD size; ReadFile(pipe, &(char){0}, 1, &size, NULL) && size;)
        continue;
}

// Runs the command between two pipes. Its input ends only after its output has.
static void converse(char *line) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    STARTUPINFOA start = {sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    HANDLE from = NULL, to = NULL;
    CHECK(CreatePipe(&from, &start.hStdOutput, &inherited, 0) && CreatePipe(&start.hStdInput, &to, &inherited, 0));
    CHECK(SetHandleInformation(from, HANDLE_FLAG_INHERIT, 0) && SetHandleInformation(to, HANDLE_FLAG_INHERIT, 0));
    PROCESS_INFORMATION child;
    CHECK(CreateProcessA(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child));
    CloseHandle(start.hStdOutput);
    read_to_end(from);
    CloseHandle(to);
    WaitForSingleObject(child.hProcess, INFINITE);
}

int main(int argc, char **argv) {
    const char *act = argv[1], *operand = argv[argc - 1];
    if (strcmp(act, "churn") == 0)
        churn(atoi(operand));
    if (strcmp(act, "overwrite") == 0)
        overwrite(operand);
    if (strcmp(act, "converse") == 0)
        converse(argv[2]);
    if (strcmp(act, "close") == 0)
        CloseHandle(GetStdHandle(STD_OUTPUT_HANDLE));
    if (strcmp(act, "crash") == 0)
        crash_parent();
    read_to_end(GetStdHandle(STD_INPUT_HANDLE));
    return 7;
}
