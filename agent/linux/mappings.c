#include "agent/linux/mappings.h"

#include <fcntl.h>

#include "agent/agent.h"
#include "agent/linux/calls.h"
#include "agent/linux/text_files.h"

struct lp_mapping lp_parse_mapping(const char *line) {
    struct lp_mapping mapping = {.range.start = lp_read_number(&line, 16)};
    line++;
    mapping.range.end = lp_read_number(&line, 16);
    line++;
    mapping.is_readable = line[0] == 'r';
    mapping.is_writable = line[1] == 'w';
    mapping.is_executable = line[2] == 'x';
    mapping.is_shared = line[3] == 's';
    for (int field = 0; field < 4; field++) {
        line += strcspn(line, " ");
        line += strspn(line, " ");
    }
    mapping.name = line;
    return mapping;
}

struct visitor {
    lp_mapping_visitor *visit;
    void *context;
};

static void visit_line(const char *line, void *context) {
    const struct visitor *visitor = context;
    struct lp_mapping mapping = lp_parse_mapping(line);
    visitor->visit(&mapping, visitor->context);
}

static bool each_in(const char *path, lp_mapping_visitor *visit, void *context) {
    long fd = LP_CALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), size = -1;
    char text[512], line[160]; /* the stack may be small, and the start of a name is enough */
    struct lp_line_splitter lines = {visit_line, &(struct visitor){visit, context}, line, sizeof line};
    while (fd >= 0 && (size = LP_CALL(read, fd, text, sizeof text)) > 0)
        lp_split_lines(&lines, text, (size_t)size);
    if (fd >= 0)
        LP_CALL(close, fd);
    return size == 0;
}

bool lp_each_host_mapping(lp_mapping_visitor *visit, void *context) {
    return each_in("/proc/thread-self/maps", visit, context);
}

/* /proc/self is empty once the main thread has ended. But only there does qemu-user leave its own memory out. */
bool lp_each_mapping(lp_mapping_visitor *visit, void *context) {
    return lp_agent.is_emulated ? each_in("/proc/self/maps", visit, context) : lp_each_host_mapping(visit, context);
}
