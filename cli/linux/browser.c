#include "cli/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

/* A browser that is started here outlives limpet, and must not keep its pipes open or die by its terminal's Ctrl-C. */
static bool start(const char *program, const char *path) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    char *words[] = {(char *)program, (char *)path, NULL};
    bool has_started = posix_spawnp(&(pid_t){0}, program, &actions, &attributes, words, environ) == 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return has_started;
}

const char *lp_open_in_browser(const char *path) {
    if (!is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
        return NULL;
    const char *browser = getenv("BROWSER");
    if ((browser && start(browser, path)) || start("xdg-open", path))
        return NULL;
    return "neither $BROWSER nor xdg-open can be run";
}
