#include "profiler/event/wording.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/signals.h"
#include "base/text.h"

char *lp_command_text(const struct lp_catalog *catalog, uint32_t process) {
    struct lp_buffer text = {0};
    LP_VECTOR_EACH (argument, &catalog->processes.items[process].command) {
        const char *raw = lp_catalog_text(catalog, *argument);
        char *word = lp_text_shell_word(text.size ? raw : lp_path_name(raw));
        lp_buffer_put_text(&text, text.size ? " " : "");
        lp_buffer_put_text(&text, word);
        free(word);
    }
    return lp_buffer_take_text(&text);
}

struct lp_shown lp_show_ending(const struct lp_process *process) {
    struct lp_shown shown = {""};
    const char *signal = process->ending == LP_ENDING_SIGNAL ? lp_signal_name(process->code) : NULL;
    if (signal)
        snprintf(shown.text, sizeof shown.text, "SIG%s", signal);
    else if (process->ending == LP_ENDING_EXIT && lp_exception_name(process->code))
        snprintf(shown.text, sizeof shown.text, "%s", lp_exception_name(process->code));
    else if (process->ending == LP_ENDING_EXIT && process->code > INT32_MAX)
        snprintf(shown.text, sizeof shown.text, "exit 0x%x", process->code);
    else if (process->ending == LP_ENDING_SIGNAL || process->ending == LP_ENDING_EXIT)
        snprintf(shown.text, sizeof shown.text, "%s %u", process->ending == LP_ENDING_EXIT ? "exit" : "signal",
                 process->code);
    else if (process->ending != LP_ENDING_UNKNOWN)
        snprintf(shown.text, sizeof shown.text, "%s", process->ending == LP_ENDING_EXEC ? "exec" : "still running");
    return shown;
}

const char *lp_why_not_scanned(const struct lp_process *process) {
    static const char *const reasons[LP_SCAN_RESULT_COUNT] = {
        [LP_SCAN_NO_PROC] = "it could not read /proc",
        [LP_SCAN_NO_MEMORY] = "it had no memory to spare",
        [LP_SCAN_RESTLESS_THREAD] = "one of its threads would not stop",
        [LP_SCAN_OWN_ALLOCATOR] = "it has an allocator of its own",
        [LP_SCAN_MISSED_FREES] = "some of its frees may not have been recorded",
    };
    if (!process->has_heap)
        return "its heap was not recorded";
    if (reasons[process->scan])
        return reasons[process->scan];
    return process->ending == LP_ENDING_SIGNAL          ? "it died by a signal"
           : process->ending == LP_ENDING_STILL_RUNNING ? "it was still running"
                                                        : "it was not seen to call exit or _exit";
}

const char *lp_lock_kind_name(enum lp_lock_kind kind) {
    static const char *const names[LP_LOCK_KIND_COUNT] = {"mutex",   "rwlock",    "spin", "semaphore",
                                                          "barrier", "condition", "join"};
    return names[kind];
}
