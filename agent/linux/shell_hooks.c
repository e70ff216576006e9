/* system() and popen() pass `environ` to a shell without going through any hook. If the agent is not in it, the shell
 * is told to start another that has it: changing `environ` instead would be seen by the other threads. */
#include "agent/agent.h"
#include "agent/linux/calls.h"
#include "agent/linux/environment.h"
#include "agent/linux/next.h"
#include "agent/linux/process.h"

/* The kernel's limit on one argument. */
enum {
    COMMAND_SIZE_MAX = 128 * 1024
};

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
    size_t room = text && lp_follows_into(true) ? lp_environment_room(environ) : 0;
    if (room == 0)
        return command;
    command.size = room + 4 * (room + strlen(text)) + 256;
    if (!(command.memory = lp_map(command.size)))
        return command;

    char **end = lp_environment_add_agent(environ, command.memory);
    while (*end)
        end++;
    char *start = command.memory + room;
    char *out = put_quoted(put_quoted(stpcpy(start, "export"), end[-2]), end[-1]);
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
    int status = lp_next.system(command.text);
    release(&command);
    return status;
}

LP_EXPORT FILE *popen(const char *text, const char *mode) {
    struct command command = carry_agent(text);
    FILE *stream = lp_next.popen(command.text, mode);
    release(&command);
    return stream;
}
