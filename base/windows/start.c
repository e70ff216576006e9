/* The command line and the console. */
#include "base/windows/start.h"

#include <io.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/vector.h"
#include "base/windows/system.h"
#include "platform/windows/command_line.h"

static LP_VECTOR(char *) words;
static LP_VECTOR(const wchar_t *) starts;

/* The program shares the console, so that is changed only to print a page, and then put back. */
static struct {
    HANDLE screen;
    DWORD mode;
    UINT code_page;
} console;

static void restore_console(void) {
    fflush(NULL);
    SetConsoleMode(console.screen, console.mode);
    SetConsoleOutputCP(console.code_page);
}

unsigned lp_os_terminal_width(FILE *stream) {
    HANDLE screen = lp_handle_of(fileno(stream));
    CONSOLE_SCREEN_BUFFER_INFO facts;
    if (!GetConsoleScreenBufferInfo(screen, &facts))
        return 0;
    if (!console.screen && GetConsoleMode(screen, &console.mode)) {
        console.screen = screen;
        console.code_page = GetConsoleOutputCP();
        SetConsoleMode(screen, console.mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        SetConsoleOutputCP(CP_UTF8);
        atexit(restore_console);
    }
    return (unsigned)(facts.srWindow.Right - facts.srWindow.Left + 1);
}

char **lp_os_start(char **argv) {
    (void)argv;
    _fmode = O_BINARY;
    for (int fd = 0; fd < 3; fd++)
        _setmode(fd, O_BINARY);
    const wchar_t *line = GetCommandLineW();
    wchar_t *word = lp_allocate(wcslen(line) + 1, sizeof *word);
    for (const wchar_t *at = line; *at;) {
        LP_VECTOR_PUSH(&starts, at);
        at = lp_take_word(at, at == line, word);
        LP_VECTOR_PUSH(&words, lp_narrow(word));
    }
    free(word);
    LP_VECTOR_PUSH(&words, NULL);
    return words.items;
}

bool lp_os_reader_has_left(FILE *stream) {
    return GetFileType(lp_handle_of(fileno(stream))) == FILE_TYPE_PIPE;
}

const wchar_t *lp_command_line_from(const char *word) {
    for (size_t i = 0; i < starts.count; i++)
        if (words.items[i] == word)
            return starts.items[i];
    return L"";
}
