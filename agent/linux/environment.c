#include "agent/linux/environment.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "agent/linux/bare.h"
#include "agent/linux/calls.h"
#include "agent/linux/dynamic.h"

#define PRELOAD "LD_PRELOAD="
#define ADDRESS LP_ADDRESS_VARIABLE "="

static char agent_path[LP_PATH_ROOM + 1];
static char marked_address[sizeof ADDRESS + sizeof(struct lp_address) + sizeof LP_HIDE_MARK];

char *const *lp_initial_arguments(void) {
    static char *const unknown[] = {"", NULL};
    /* A loader that is run by name drops its own arguments. Before glibc 2.36, it left the stack's end behind them. */
    const struct link_map *loader = getauxval(AT_BASE) ? NULL : lp_object_defining(lp_first_object(), "_dl_argv");
    if (loader)
        return *(char *const **)lp_object_function(loader, "_dl_argv");
    return &__libc_stack_end ? (char *const *)__libc_stack_end + 1 : unknown;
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

/* What is left of an LD_PRELOAD entry's list without the agent at its head; NULL if the agent is not there. */
static const char *behind_agent(const char *entry) {
    const char *list = entry + strlen(PRELOAD);
    size_t first = strcspn(list, ": "), name = strlen(LP_AGENT_NAME);
    return first >= name && strncmp(list + first - name, LP_AGENT_NAME, name) == 0 ? list + first : NULL;
}

static void hide_preload(void) {
    char **entry = find(environ, count_of(environ), PRELOAD);
    const char *rest = entry ? behind_agent(*entry) : NULL;
    if (rest && (!*rest || find(environ, (size_t)(entry - environ), PRELOAD)))
        remove_entry(entry);
    else if (rest)
        memmove(*entry + strlen(PRELOAD), rest + 1, strlen(rest));
}

void lp_environment_hide_agent(void) {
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
    char **copy = lp_os_map(pointers + sizeof marked_address);
    if (!copy)
        return false;
    memcpy((void *)copy, (const void *)environ, count * sizeof *copy);
    copy[count] = (char *)copy + pointers;
    format_address(copy[count], address);
    environ = copy;
    return true;
}

void lp_environment_set_agent_path(const char *path) {
    agent_path[lp_copy_full_path(agent_path, path)] = '\0';
}

bool lp_environment_find_collector(struct lp_address *ret) {
    lp_environment_set_agent_path(lp_own_object()->l_name);
    const char *value = value_of(environ, ADDRESS);
    if (!value) {
        /* After a failure an address that leads nowhere is published, or each child would try and complain again. */
        memset(ret, 'x', sizeof *ret);
        bool has_started = lp_bare_start_collector(agent_path, LP_FOR_PRELOAD, ret);
        if (!publish_address(ret) || !has_started)
            return false;
    } else if (strlen(value) >= sizeof *ret) {
        memcpy(ret, value, sizeof *ret);
        if (strcmp(value + sizeof *ret, LP_HIDE_MARK) == 0)
            lp_environment_hide_agent();
    } else {
        return false;
    }
    return true;
}

void lp_environment_set_collector(const struct lp_address *address) {
    memcpy(format_address(marked_address, address), LP_HIDE_MARK, sizeof LP_HIDE_MARK);
}

const char *lp_environment_agent_path(void) {
    return agent_path;
}

const char *lp_environment_value(const char *prefix) {
    return value_of(environ, prefix);
}

bool lp_environment_has_agent(char *const *environment) {
    char **preload = find(environment, count_of(environment), PRELOAD);
    return preload && behind_agent(*preload) && value_of(environment, ADDRESS);
}

size_t lp_environment_room(char *const *environment) {
    const char *preload = value_of(environment, PRELOAD);
    return (count_of(environment) + 3) * sizeof(char *) + sizeof PRELOAD + strlen(agent_path) +
           (preload ? strlen(preload) + 1 : 0);
}

char **lp_environment_remove_agent(char *const *environment, void *room) {
    size_t count = count_of(environment);
    char **copy = room, **out = copy, *text = (char *)(copy + count + 1);
    char **preload = find(environment, count, PRELOAD), **address = find(environment, count, ADDRESS);
    const char *rest = behind_agent(*preload);
    for (char *const *entry = environment; *entry; entry++) {
        if (entry == preload && *rest)
            stpcpy(stpcpy(*out++ = text, PRELOAD), rest + 1);
        else if (entry != address && entry != preload)
            *out++ = *entry;
    }
    *out = NULL;
    return copy;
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
