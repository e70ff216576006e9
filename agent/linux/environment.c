#include "agent/linux/environment.h"

#include <unistd.h>

#include "agent/linux/bare.h"
#include "agent/linux/calls.h"
#include "agent/linux/dynamic.h"

#define PRELOAD "LD_PRELOAD="
#define ADDRESS LP_ADDRESS_VARIABLE "="

static char agent_path[LP_PATH_ROOM + 1];
static char marked_address[sizeof ADDRESS + sizeof(struct lp_address) + sizeof LP_HIDE_MARK];
static bool is_hidden;

extern void *__libc_stack_end;

char *const *lp_initial_arguments(void) {
    return (char *const *)__libc_stack_end + 1;
}

static size_t count_of(char *const *environment) {
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

/* The last of the first `count` entries that starts with `prefix`, since that is the one the loader obeys; or NULL. */
static char **find(char *const *environment, size_t count, const char *prefix) {
    while (count-- > 0)
        if (strncmp(environment[count], prefix, strlen(prefix)) == 0)
            return (char **)&environment[count];
    return NULL;
}

static char *value_of(char *const *environment, const char *prefix) {
    char **entry = find(environment, count_of(environment), prefix);
    return entry ? *entry + strlen(prefix) : NULL;
}

static void remove_entry(char **entry) {
    memmove((void *)entry, (const void *)(entry + 1), count_of(entry) * sizeof *entry);
}

static void hide_preload(void) {
    char **entry = find(environ, count_of(environ), PRELOAD);
    if (!entry)
        return;
    char *list = *entry + strlen(PRELOAD);
    size_t first = strcspn(list, ": "), name = strlen(LP_AGENT_NAME);
    if (first < name || strncmp(list + first - name, LP_AGENT_NAME, name) != 0)
        return;
    if (!list[first] || find(environ, (size_t)(entry - environ), PRELOAD))
        remove_entry(entry);
    else
        memmove(list, list + first + 1, strlen(list + first));
}

void lp_environment_hide_agent(void) {
    if (is_hidden)
        return;
    is_hidden = true;
    size_t count = count_of(environ);
    char **address = find(environ, count, ADDRESS);
    if (address)
        remove_entry(address);
    hide_preload();

    /* Some runtimes look for the auxiliary vector just behind the environment. The gap becomes an entry to skip. */
    if (count_of(environ) + 2 == count)
        environ[count - 1] = (char *)AT_IGNORE;
}

static char *format_address(char *out, const struct lp_address *address) {
    return mempcpy(mempcpy(out, ADDRESS, strlen(ADDRESS)), address, sizeof *address);
}

/* As setenv() would, but without the program's heap. */
static bool publish_address(const struct lp_address *address) {
    size_t count = count_of(environ), pointers = (count + 2) * sizeof(char *);
    char **copy = lp_map(pointers + sizeof marked_address);
    if (!copy)
        return false;
    memcpy((void *)copy, (const void *)environ, count * sizeof *copy);
    copy[count] = (char *)copy + pointers;
    format_address(copy[count], address);
    environ = copy;
    return true;
}

bool lp_environment_find_collector(struct lp_address *ret) {
    lp_copy_full_path(agent_path, lp_own_object()->l_name);
    const char *value = value_of(environ, ADDRESS);
    if (!value) {
        /* After a failure an address that leads nowhere is published, or each child would try and complain again. */
        memset(ret, 'x', sizeof *ret);
        bool has_started = lp_bare_start_collector(agent_path, ret);
        if (!publish_address(ret) || !has_started)
            return false;
    } else if (strlen(value) >= sizeof *ret) {
        memcpy(ret, value, sizeof *ret);
        if (strcmp(value + sizeof *ret, LP_HIDE_MARK) == 0)
            lp_environment_hide_agent();
    } else {
        return false;
    }
    memcpy(format_address(marked_address, ret), LP_HIDE_MARK, sizeof LP_HIDE_MARK);
    return true;
}

size_t lp_environment_room(char *const *environment) {
    const char *preload = value_of(environment, PRELOAD);
    if (preload && strstr(preload, LP_AGENT_NAME) && value_of(environment, ADDRESS))
        return 0;
    return (count_of(environment) + 3) * sizeof(char *) + sizeof PRELOAD + strlen(agent_path) +
           (preload ? strlen(preload) + 1 : 0);
}

char **lp_environment_add_agent(char *const *environment, void *room) {
    size_t count = count_of(environment);
    char **copy = room, *text = (char *)(copy + count + 3);
    for (size_t i = 0; i < count; i++)
        copy[i] = environment[i];
    copy[count] = text;
    copy[count + 1] = marked_address;
    copy[count + 2] = NULL;

    const char *preload = value_of(environment, PRELOAD);
    text = stpcpy(stpcpy(text, PRELOAD), agent_path);
    if (preload)
        stpcpy(stpcpy(text, ":"), preload);
    return copy;
}
