#include "profiler/event/wording.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/signals.h"
#include "base/text.h"

/* A mask alone calls for no quotes. */
static char *quoted(const char *word) {
    char *plain = lp_strdup(word);
    for (char *mask = plain; (mask = strstr(mask, LP_MASK));)
        memset(mask, 'x', strlen(LP_MASK));
    char *shell_word = lp_text_shell_word(plain);
    bool needs_quotes = strcmp(shell_word, plain) != 0;
    free(shell_word);
    free(plain);
    return needs_quotes ? lp_text_shell_word(word) : lp_strdup(word);
}

/* A server may have made its first word a title, in which only the start is a path. */
static const char *without_folder(const char *first_word, const char *name) {
    if (strcmp(lp_path_name(first_word), name) == 0)
        return lp_path_name(first_word);
    const char *start = first_word + strcspn(first_word, " ");
    while (start > first_word && start[-1] != '/')
        start--;
    return start;
}

char *lp_command_text(const struct lp_catalog *catalog, uint32_t process) {
    struct lp_buffer text = {0};
    lp_command_words words = lp_process_command(catalog, process);
    LP_VECTOR_EACH (argument, &words) {
        char *word = quoted(text.size ? *argument : without_folder(*argument, lp_process_name(catalog, process)));
        lp_buffer_put_text(&text, text.size ? " " : "");
        lp_buffer_put_text(&text, word);
        free(word);
    }
    lp_command_words_deinit(&words);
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
