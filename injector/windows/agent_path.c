#include "injector/agent_path.h"

#include <string.h>

#include "base/memory.h"
#include "base/os.h"
#include "base/text.h"
#include "injector/windows/ticket.h"

struct lp_error *lp_agent_path(char **ret) {
    char *own = lp_os_own_path();
    *ret = lp_format("%.*s" LP_AGENT_NAME, own ? (int)(lp_path_name(own) - own) : 0, own ? own : "");
    struct lp_error *error =
        own && lp_os_has_content(*ret) ? NULL : lp_errorf("the agent %s is missing; keep it beside limpet.exe", *ret);
    free(own);
    if (error) {
        free(*ret);
        *ret = NULL;
    }
    return error;
}

struct lp_error *lp_ticket_init(struct lp_ticket *ticket, const char *collector_address) {
    char *path;
    struct lp_error *error = lp_agent_path(&path);
    if (error)
        return error;
    *ticket = (struct lp_ticket){0};
    memcpy(&ticket->address, collector_address, sizeof ticket->address);
    for (char *at = path; (at = strchr(at, '/'));)
        *at = '\\'; /* LoadLibrary wants these */
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, ticket->agent_path, LP_COUNT(ticket->agent_path)))
        error = lp_errorf("the agent's path is over %d characters; move limpet", LP_AGENT_PATH_MAX - 1);
    free(path);
    return error;
}
