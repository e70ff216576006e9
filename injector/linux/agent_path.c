#include "injector/agent_path.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "wire/linux/handshake.h"

/* Beside the program in a build folder, and in the library folder once installed. */
static char *find_agent(void) {
    static const char *const places[] = {".", LP_PROGRAM_TO_AGENT};
    char *program = lp_os_own_path(), *found = NULL;
    for (size_t i = 0; program && !found && i < LP_COUNT(places); i++) {
        char *path = lp_format("%.*s%s/" LP_AGENT_NAME, (int)(lp_path_name(program) - program), program, places[i]);
        found = realpath(path, NULL);
        free(path);
    }
    free(program);
    return found;
}

/* Others may read the folder, since children may drop privileges, but only this user may write to it. */
static bool make_own_folder(const char *path) {
    if (mkdir(path, 0755) == 0)
        chmod(path, 0755);
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & 022);
}

/* The link stays, because processes that outlive the recording still pass its name to theirs. NULL for a failure. */
static char *link_in(const char *place, const char *agent) {
    char *folder = lp_format("%s/limpet-agent-%u-%016" PRIx64, place, geteuid(), lp_text_hash(agent));
    char *link = lp_format("%s/" LP_AGENT_NAME, folder);
    bool is_made = make_own_folder(folder) && (symlink(agent, link) == 0 || errno == EEXIST);
    free(folder);
    if (is_made)
        return link;
    free(link);
    return NULL;
}

static struct lp_error *link_to_agent(const char *agent, char **ret) {
    static const char *const places[] = {"/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < LP_COUNT(places); i++)
        if ((*ret = link_in(places[i], agent)))
            return NULL;
    return lp_errorf("LD_PRELOAD cannot hold the path %s, and no link to it can be made in /tmp, /var/tmp or /dev/shm; "
                     "move limpet to a path without spaces, colons or dollar signs",
                     agent);
}

struct lp_error *lp_agent_path(char **ret) {
    char *agent = find_agent();
    if (!agent)
        return lp_errorf("cannot find " LP_AGENT_NAME " beside limpet or in " LP_PROGRAM_TO_AGENT
                         " from it; install limpet again");
    if (!strpbrk(agent, " :$")) {
        *ret = agent;
        return NULL;
    }
    struct lp_error *error = link_to_agent(agent, ret);
    free(agent);
    return error;
}
