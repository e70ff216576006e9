// start WAY FOLDER NAME: runs the program NAME that lies in FOLDER, and ends with its status.
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "testing.h"

static int spawn(const char *way, const char *folder, char *const arguments[]) {
    enum {
        UNUSED_FD = 50
    };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (strcmp(way, "spawn-fchdir") == 0) {
        posix_spawn_file_actions_adddup2(&actions, open(folder, O_RDONLY), UNUSED_FD);
        posix_spawn_file_actions_addfchdir_np(&actions, UNUSED_FD);
    } else if (strcmp(way, "spawn-open") == 0) {
        posix_spawn_file_actions_addopen(&actions, UNUSED_FD, folder, O_RDONLY, 0);
        posix_spawn_file_actions_addfchdir_np(&actions, UNUSED_FD);
    } else {
        posix_spawn_file_actions_addchdir_np(&actions, folder);
    }
    bool searches = strcmp(way, "spawnp-chdir") == 0;
    if (searches)
        setenv("PATH", "/nowhere:.", 1);
    pid_t child;
    int status;
    CHECK((searches ? posix_spawnp : posix_spawn)(&child, arguments[0], &actions, NULL, arguments, environ) == 0);
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

static int read_from(const char *command) {
    FILE *output = popen(command, "r");
    for (int letter; (letter = getc(output)) != EOF;)
        putchar(letter);
    return pclose(output);
}

int main(int count, char **words) {
    CHECK(count == 4);
    const char *way = words[1], *folder = words[2];
    char *arguments[] = {words[3], NULL}, path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, words[3]);
    if (strcmp(way, "fexecve") == 0)
        fexecve(open(path, O_RDONLY), arguments, environ);
    else if (strcmp(way, "execveat") == 0)
        execveat(open(folder, O_PATH), words[3], arguments, environ, 0);
    else if (strcmp(way, "execveat-empty") == 0)
        execveat(open(path, O_PATH), "", arguments, environ, AT_EMPTY_PATH);
    else if (strcmp(way, "system") == 0)
        return WEXITSTATUS(system(path));
    else if (strcmp(way, "popen") == 0)
        return WEXITSTATUS(read_from(path));
    else
        return WEXITSTATUS(spawn(way, folder, arguments));
    return 126;
}
