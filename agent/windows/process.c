#include "agent/windows/process.h"

#include "agent/windows/sampler.h"
#include "platform/windows/command_line.h"

enum {
    LINE_LENGTH_MAX = 32768
};

typedef size_t narrower(char *to, size_t room, const wchar_t *text, size_t length);

static void append_word(struct lp_record *record, narrower *narrow, const wchar_t *word) {
    char *end = (char *)record + record->size;
    record->size += (uint32_t)narrow(end, LP_RECORD_SIZE_MAX - record->size, word, wcslen(word) + 1);
}

void lp_record_command(struct lp_ring *ring) {
    static wchar_t word[LINE_LENGTH_MAX];
    struct lp_record *record = lp_ring_begin(ring, LP_RECORD_COMMAND, LP_RECORD_SIZE_MAX, 0);
    if (!record)
        return;
    record->size = sizeof *record;
    GetModuleFileNameW(NULL, word, LP_COUNT(word));
    append_word(record, lp_narrow_path_into, word);
    const wchar_t *line = GetCommandLineW();
    for (const wchar_t *at = wcslen(line) < LP_COUNT(word) ? line : L""; *at;) {
        at = lp_take_word(at, at == line, word);
        append_word(record, lp_narrow_into, word);
    }
    lp_ring_end(ring, record);
}

void lp_record_usage(struct lp_ring *ring, enum lp_usage_kind kind) {
    VM_COUNTERS memory = {0};
    NtQueryInformationProcess(LP_OWN_PROCESS, ProcessVmCounters, &memory, sizeof memory, NULL);
    struct lp_cpu_time time = lp_cpu_time_of(LP_OWN_PROCESS);
    uint64_t booked = lp_least(lp_sampler_kernel_time(), time.kernel);
    struct lp_usage_record *record = lp_ring_begin(ring, LP_RECORD_USAGE, sizeof *record, kind);
    if (!record)
        return;
    *record = (struct lp_usage_record){record->record, time.user + booked, time.kernel - booked,
                                       memory.PeakWorkingSetSize, memory.WorkingSetSize};
    lp_ring_end(ring, &record->record);
}
