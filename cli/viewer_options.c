#include "cli/viewer_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/commands.h"
#include "profiler/feed/socket.h"
#include "profiler/feed/tracy/tracy.h"

static struct lp_error *take_tracy(void *settings, const char *value) {
    struct lp_viewer_options *options = settings;
    uint64_t port = LP_TRACY_PORT;
    if (value && (!lp_parse_count(value, &port) || port > UINT16_MAX))
        return lp_errorf(
            "expected a port up to 65535; the address is always loopback, and ssh -L reaches it from afar");
    options->serves_tracy = true;
    options->port = (uint16_t)port;
    return NULL;
}

static struct lp_error *take_no_source(void *settings, const char *value) {
    (void)value;
    ((struct lp_viewer_options *)settings)->feed.withholds_source = true;
    return NULL;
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
    {"tracy", 0, "[=PORT]", "Serve Tracy on loopback (8086, or the next free)", take_tracy},
    {"no-source", 0, NULL, "Send viewers no source and no machine code", take_no_source},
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
    if (!options->serves_tracy)
        return NULL;
    struct lp_error *error = lp_server_create(&lp_tracy_feed, options->port, &options->feed, ret);
    if (error)
        return error;
    uint16_t port = lp_server_port(*ret);
    if (options->port && port != options->port)
        lp_say("Tracy can connect to 127.0.0.1:%u, since the port asked for is busy", port);
    else if (!is_quiet || !options->port)
        lp_say("Tracy can connect to 127.0.0.1:%u", port);
    return NULL;
}
