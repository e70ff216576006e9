#include "symbolizer/perf_map.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/os.h"
#include "symbolizer/ranges.h"

struct lp_perf_map {
    char *text;
    LP_VECTOR(const char *) names; /* within `text` */
    struct lp_ranges ranges;
};

/* NULL if it cannot be read. Anyone can write to /tmp, so a file too big for memory must not end limpet. */
static char *read_file(int fd, size_t *size) {
    struct stat status;
    char *text = fstat(fd, &status) == 0 ? malloc((size_t)status.st_size + 1) : NULL;
    *size = 0;
    for (size_t got; text && (got = lp_os_read_at(fd, text + *size, (size_t)status.st_size - *size, *size)) > 0;)
        *size += got;
    return text;
}

static bool take_number(char **at, uint64_t *ret) {
    if (!isxdigit((unsigned char)**at))
        return false;
    errno = 0;
    *ret = strtoull(*at, at, 16);
    size_t spaces = strspn(*at, " \t");
    *at += spaces;
    return errno == 0 && spaces > 0;
}

static void add_line(struct lp_perf_map *map, char *line) {
    uint64_t start, size;
    line[strcspn(line, "\r")] = '\0';
    if (!take_number(&line, &start) || !take_number(&line, &size) || !*line)
        return;
    lp_ranges_add(&map->ranges, start, start + size, (uint32_t)map->names.count);
    LP_VECTOR_PUSH(&map->names, line);
}

struct lp_perf_map *lp_perf_map_create(int fd) {
    struct lp_perf_map *map = LP_NEW(struct lp_perf_map);
    size_t size;
    map->text = read_file(fd, &size);
    /* A last line without its newline is still being written, and would give half a name. */
    for (char *line = map->text, *end; size > 0 && (end = memchr(line, '\n', size)); line = end + 1) {
        *end = '\0';
        size -= (size_t)(end + 1 - line);
        add_line(map, line);
    }
    lp_ranges_seal(&map->ranges, LP_HIGHEST_WINS);
    return map;
}

void lp_perf_map_destroy(struct lp_perf_map *map) {
    if (!map)
        return;
    lp_ranges_deinit(&map->ranges);
    LP_VECTOR_DEINIT(&map->names);
    free(map->text);
    free(map);
}

const char *lp_perf_map_find(const struct lp_perf_map *map, uint64_t address) {
    const struct lp_range *range = lp_ranges_find(&map->ranges, address);
    return range ? map->names.items[range->value] : NULL;
}
