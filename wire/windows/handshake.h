/* How an agent finds its collector. The injector hands it a ticket; it calls at the pipe, and gets a welcome with
 * handles of its own. Context: any thread. */
#pragma once

#include <stdint.h>
#include <windows.h>

#include "wire/settings.h"

/* Changes with anything in wire/. */
enum {
    LP_WIRE_VERSION = 2
};

#define LP_AGENT_NAME "limpet.dll"
#define LP_PIPE_PREFIX "\\\\.\\pipe\\limpet-"

/* Only the collector's user can open the pipe. Anyone can take its name once the collector has gone, but cannot know
 * `answer`. Both are random text, and the first has a NUL. */
struct lp_address {
    char pipe[48];
    char answer[32];
};

enum lp_errand {
    LP_ERRAND_START, /* on the first thread, before the program's entry point */
    LP_ERRAND_ATTACH,
    LP_ERRAND_DETACH,
    LP_ERRAND_ALONE /* on a thread of the program's, which has called Tracy's drop-in */
};

/* The agent's entry point returns one of these. A greater result is that of GetLastError(), plus LP_OUTCOME_COUNT. */
enum lp_outcome {
    LP_OUTCOME_KILLED, /* the thread was ended from outside */
    LP_OUTCOME_DONE,
    LP_OUTCOME_NO_COLLECTOR,
    LP_OUTCOME_TAKEN, /* by another collector */
    LP_OUTCOME_BUSY,  /* some thread would not leave the agent */
    LP_OUTCOME_NO_MEMORY,
    LP_OUTCOME_COUNT
};

enum {
    LP_AGENT_PATH_MAX = 1024
};

/* The loader's code knows the places of the first four fields. */
struct lp_ticket {
    HMODULE(WINAPI *load_library)(const wchar_t *);
    FARPROC(WINAPI *find_export)(HMODULE, const char *);
    DWORD(WINAPI *last_error)(void);
    wchar_t agent_path[LP_AGENT_PATH_MAX];
    struct lp_address address;
    uint32_t errand;
    uint32_t parent_pid; /* or 0 */
};

struct lp_hello {
    uint32_t version;
};

/* The agent closes the handles. */
struct lp_welcome {
    char answer[32];
    struct lp_settings settings;
    HANDLE arena;
    HANDLE doorbell;  /* an event that wakes the collector */
    HANDLE progress;  /* a semaphore by which that wakes agents */
    HANDLE collector; /* its process */
};
