/* system() and popen() pass `environ` to a shell without going through any hook. If the agent is not in it, the shell
 * is told to start another that has it: changing `environ` instead would be seen by the other threads. */
#include <fcntl.h>

#include "agent/linux/calls.h"
#include "agent/linux/environment.h"
#include "agent/linux/next.h"
#include "agent/linux/passage.h"
#include "agent/linux/process.h"
#include "agent/linux/signals.h"

/* The kernel's limit on one argument. */
enum {
    COMMAND_SIZE_MAX = 128 * 1024
};

static const struct lp_exec_target SHELL = {.path = "/bin/sh", .fd = AT_FDCWD};

struct command {
    const char *text;
    char *memory;
    size_t size;
};

/* Takes at most four bytes for each of the word's, and three more. */
static char *put_quoted(char *out, const char *word) {
    *out++ = ' ';
    *out++ = '\'';
    for (; *word; word++)
        out = *word == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, word, 1);
    *out++ = '\'';
    return out;
}

static struct command carry_agent(const char *text) {
    lp_agent_catch_up();
    struct command command = {.text = text};
    bool is_open = !lp_agent.arena || lp_passage_into(&SHELL) == LP_PASSAGE_OPEN;
    if (!is_open && lp_environment_has_agent(environ))
        lp_environment_hide_agent();
    if (!is_open)
        lp_visit_put(LP_RECORD_NOTICE, LP_NOTICE_SHELL_OUT_OF_REACH, NULL, 0);
    if (!text || !is_open || !lp_follows_into(true) || lp_environment_has_agent(environ))
        return command;

    size_t room = lp_environment_room(environ);
    command.size = room + 4 * (room + strlen(text)) + 256;
    if (!(command.memory = lp_os_map(command.size)))
        return command;

    char **end = lp_environment_add_agent(environ, command.memory);
    while (*end)
        end++;
    char *start = command.memory + room;
    char *out = put_quoted(put_quoted(stpcpy(start, "export"), end[-2]), end[-1]);
    size_t secrets = sizeof(struct lp_address) - offsetof(struct lp_address, knock);
    memset(out - strlen(LP_HIDE_MARK "'") - secrets, LP_BLANK_SECRET, secrets);
    out = stpcpy(put_quoted(stpcpy(out, "; exec /bin/sh -c"), text), " sh");
    if (out - start < COMMAND_SIZE_MAX)
        command.text = start;
    return command;
}

static void release(const struct command *command) {
    if (command->memory)
        LP_CALL(munmap, command->memory, command->size);
}

LP_EXPORT int system(const char *text) {
    struct command command = carry_agent(text);
    struct lp_signal_truth truth = lp_signals_make_true(false);
    int status = lp_next.system(command.text);
    lp_signals_pretend_again(truth);
    release(&command);
    return status;
}

LP_EXPORT FILE *popen(const char *text, const char *mode) {
    struct command command = carry_agent(text);
    struct lp_signal_truth truth = lp_signals_make_true(false);
    FILE *stream = lp_next.popen(command.text, mode);
    lp_signals_pretend_again(truth);
    release(&command);
    return stream;
}
