#include "agent/linux/leaks/kernel_roots.h"

#include "agent/linux/calls.h"
#include "agent/linux/leaks/requests.h"
#include "agent/linux/text_files.h"

static void mark_hexadecimal(struct lp_marker *marker, const char *text) {
    uintptr_t value = lp_read_number(&text, 16);
    lp_mark_value(marker, value);
    lp_mark_disguised(marker, (struct lp_range){(uintptr_t)&value, (uintptr_t)(&value + 1)});
}

/* As in "signal: 14/000055d0c0a012a0". */
static void mark_timer(const char *line, void *marker) {
    if (lp_after_label(line, "signal:") && strchr(line, '/'))
        mark_hexadecimal(marker, strchr(line, '/') + 1);
}

/* As in "tfd: 5 events: 19 data: 55d0c0a012a0 pos:0". */
static void mark_epoll_entry(const char *line, void *marker) {
    const char *data = lp_after_label(line, "tfd:") ? strstr(line, "data:") : NULL;
    if (data)
        mark_hexadecimal(marker, lp_after_label(data, "data:"));
}

/* One file cannot be read while another is, so the descriptors are listed first. */
struct descriptors {
    uint32_t first, next; /* `next` is the lowest one beyond these, or 0 */
    uint64_t open[1024];  /* a bit for each, from the first on */
};

static void note_descriptor(const char *name, void *context) {
    struct descriptors *set = context;
    uint32_t fd = (uint32_t)lp_read_number(&name, 10), index = fd - set->first;
    if (index / 64 < LP_COUNT(set->open))
        set->open[index / 64] |= (uint64_t)1 << index % 64;
    else if (fd > set->first && (!set->next || fd < set->next))
        set->next = fd;
}

static void mark_descriptors(struct lp_marker *marker, const struct descriptors *set) {
    for (uint32_t word = 0; word < LP_COUNT(set->open); word++) {
        for (uint64_t bits = set->open[word]; bits; bits &= bits - 1) {
            char name[sizeof "fdinfo/" + LP_DECIMAL_SIZE];
            lp_write_decimal(stpcpy(name, "fdinfo/"), set->first + word * 64 + (uint32_t)__builtin_ctzll(bits));
            lp_each_thread_line(0, name, mark_epoll_entry, marker);
        }
    }
}

void lp_mark_kernel_roots(struct lp_marker *marker) {
    static struct descriptors set;
    lp_each_proc_line("timers", mark_timer, marker);
    uint32_t first = 0;
    do {
        memset(&set, 0, sizeof set);
        set.first = first;
        lp_each_thread_line(0, "fdinfo", note_descriptor, &set);
        mark_descriptors(marker, &set);
    } while ((first = set.next));
}
