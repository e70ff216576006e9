/* The agent (agent/windows/alone.c) passes the place in its own memory where it awaits the answer. */
#include "cli/collect.h"

#include "base/memory.h"
#include "base/windows/system.h"
#include "injector/attach.h"
#include "platform/windows/command_line.h"
#include "wire/windows/handshake.h"

static HANDLE program;
static uint64_t place;

char *lp_collect_set_out(uint32_t pid, const char *word) {
    if (!word || !lp_parse_count(word, &place) ||
        !(program = OpenProcess(PROCESS_VM_WRITE | PROCESS_VM_OPERATION, FALSE, pid)))
        return NULL;
    return lp_running_program(pid);
}

bool lp_collect_split(const char *text, lp_words *words) {
    wchar_t *line = lp_widen(text), *word = lp_allocate(wcslen(line) + 1, sizeof *word);
    for (const wchar_t *at = lp_skip_blanks(line); *at;) {
        at = lp_take_word(at, false, word);
        LP_VECTOR_PUSH(words, lp_narrow(word));
    }
    free(word);
    free(line);
    return true;
}

void lp_collect_answer(const struct lp_station *station) {
    const char *address = lp_station_address(station);
    if (WriteProcessMemory(program, (char *)place + 1, address + 1, sizeof(struct lp_address) - 1, NULL))
        WriteProcessMemory(program, (char *)place, address, 1, NULL);
    CloseHandle(program);
}
