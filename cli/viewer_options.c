#include "cli/viewer_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/commands.h"
#include "profiler/feed/puffin/puffin.h"
#include "profiler/feed/socket.h"
#include "profiler/feed/tracy/tracy.h"
#include "profiler/feed/zone_socket.h"

static const struct {
    const struct lp_feed_protocol *protocol;
    uint16_t port;
    const char *peers;
} SERVICES[LP_SERVICE_COUNT] = {
    [LP_SERVICE_TRACY] = {&lp_tracy_feed, LP_TRACY_PORT, "Tracy"},
    [LP_SERVICE_PUFFIN] = {&lp_puffin_feed, LP_PUFFIN_PORT, "puffin_viewer"},
    [LP_SERVICE_ZONE_SOCKET] = {&lp_zone_socket, LP_ZONE_SOCKET_PORT, "clients with zones"},
};

struct lp_error *lp_viewer_options_serve(struct lp_viewer_options *options, enum lp_service service, const char *port) {
    uint64_t number = SERVICES[service].port;
    if (port && (!lp_parse_count(port, &number) || number > UINT16_MAX))
        return lp_errorf(
            "expected a port up to 65535; the address is always loopback, and ssh -L reaches it from afar");
    options->serves[service] = true;
    options->ports[service] = (uint16_t)number;
    return NULL;
}

static struct lp_error *take_tracy(void *settings, const char *value) {
    return lp_viewer_options_serve(settings, LP_SERVICE_TRACY, value);
}

static struct lp_error *take_puffin(void *settings, const char *value) {
    return lp_viewer_options_serve(settings, LP_SERVICE_PUFFIN, value);
}

static struct lp_error *take_user(void *settings, const char *value) {
    struct lp_feed_options *feed = &((struct lp_viewer_options *)settings)->feed;
    uint32_t user;
    if (strcmp(value, "*") == 0)
        feed->admits_any_user = true;
    else if (lp_find_user(value, &user))
        LP_VECTOR_PUSH(&feed->other_users, user);
    else
        return lp_errorf("expected a user's name or number, or '*' for anyone on this machine");
    return NULL;
}

/* As in "0.13.1" or "v0.13"; 0 if it is no version. */
static unsigned long series_of(const char *release) {
    release += release[0] == 'v';
    return strncmp(release, "0.", 2) == 0 ? strtoul(release + 2, NULL, 10) : 0;
}

static struct lp_error *take_discovery(void *settings, const char *value) {
    for (unsigned i = LP_TRACY_VERSION_COUNT; i-- > 0;) {
        struct lp_tracy_protocol protocol = lp_tracy_protocol(i);
        if (value && series_of(value) != series_of(protocol.release))
            continue;
        ((struct lp_viewer_options *)settings)->feed.announced_protocol = protocol.of[LP_TRACY_NUMBER];
        return NULL;
    }
    return lp_errorf("expected a version of Tracy from %s to %s", lp_tracy_protocol(0).release,
                     lp_tracy_protocol(LP_TRACY_VERSION_COUNT - 1).release);
}

const struct lp_option lp_viewer_option_table[] = {
    {LP_HEADING("Viewers")},
    {"tracy", 0, "[=PORT]", "Serve Tracy on loopback (8086, or the next free)", take_tracy},
    {"puffin", 0, "[=PORT]", "Serve puffin_viewer likewise (8585)", take_puffin},
    {"ipv4", 0, NULL, "Listen on 127.0.0.1 alone, and not on ::1 too",
     LP_FLAG(struct lp_viewer_options, feed.is_only_ipv4)},
    {"no-source", 0, NULL, "Send viewers no source and no machine code",
     LP_FLAG(struct lp_viewer_options, feed.withholds_source)},
    {"allow-user", 0, "USER", "Let this user's viewers in too; may be repeated", take_user},
    {"discovery", 0, "[=VERSION]", "Appear in the list of a local Tracy (0.14)", take_discovery},
    {0},
};

void lp_viewer_options_init(struct lp_viewer_options *options, const struct lp_symbol_options *symbols) {
    *options = (struct lp_viewer_options){.feed = {.to = UINT64_MAX, .symbols = symbols}};
}

void lp_viewer_options_deinit(struct lp_viewer_options *options) {
    lp_selection_deinit(&options->feed.selection);
    LP_VECTOR_DEINIT(&options->feed.other_users);
}

struct lp_error *lp_viewer_options_listen(const struct lp_viewer_options *options, bool is_quiet,
                                          struct lp_server **ret) {
    struct lp_server *server = NULL;
    for (size_t i = 0; i < LP_SERVICE_COUNT; i++) {
        uint16_t wanted = options->ports[i], port = wanted;
        if (!options->serves[i])
            continue;
        server = server ? server : lp_server_create(&options->feed);
        struct lp_error *error = lp_server_listen(server, SERVICES[i].protocol, &port);
        if (error) {
            lp_server_destroy(server);
            return error;
        }
        if (wanted && port != wanted)
            lp_say("%s can connect to 127.0.0.1:%u, since the port asked for is busy", SERVICES[i].peers, port);
        else if (!is_quiet || !wanted)
            lp_say("%s can connect to 127.0.0.1:%u", SERVICES[i].peers, port);
    }
    *ret = server;
    return NULL;
}
