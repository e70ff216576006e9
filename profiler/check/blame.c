#include "profiler/check/blame.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

const struct lp_gate_info lp_gate_infos[] = {
    [LP_GATE_NO_LEAKS] = {"no-leaks", LP_QUANTITY_PEAK_BYTES, "A test leaks memory",
                          "Free the blocks that this line allocates, or excuse them with --suppressions."},
    [LP_GATE_NO_NEW_LEAKS] = {"no-new-leaks", LP_QUANTITY_PEAK_BYTES, "A test has a leak that the baseline lacks",
                              "Free the blocks that this line allocates, or save the baseline again to accept them."},
    [LP_GATE_NO_ALLOCATIONS_IN] = {"no-allocations-in", LP_QUANTITY_ALLOCATIONS,
                                   "A function that must not allocate does",
                                   "Allocate the memory before the function is called."},
    [LP_GATE_MAX_ALLOCATIONS] = {"max-allocations", LP_QUANTITY_ALLOCATIONS, "A test makes too many allocations",
                                 "Allocate less often here, or raise the limit or the baseline."},
    [LP_GATE_MAX_PEAK] = {"max-peak", LP_QUANTITY_PEAK_BYTES, "A test holds too much memory at once",
                          "Allocate less here or free it sooner, or raise the limit or the baseline."},
    [LP_GATE_MAX_ZONE_TIME] = {"max-zone-time", LP_QUANTITY_TIME, "A call takes too long",
                               "Make the function faster, or raise the limit or the baseline."},
};

void lp_blame_add(enum lp_gate_kind gate, struct lp_blame *sum, const struct lp_blame *more) {
    sum->amount = gate == LP_GATE_MAX_ZONE_TIME ? LP_MAX(sum->amount, more->amount) : sum->amount + more->amount;
    sum->growth += more->growth;
    sum->blocks += more->blocks;
    sum->indirect_bytes += more->indirect_bytes;
    sum->known_blocks += more->known_blocks;
    sum->known_bytes += more->known_bytes;
}

struct lp_shown lp_show_quantity(enum lp_quantity quantity, uint64_t amount, bool is_exact) {
    if (quantity != LP_QUANTITY_ALLOCATIONS && !is_exact)
        return quantity == LP_QUANTITY_TIME ? lp_show_time(amount) : lp_show_bytes(amount);
    static const char *const units[] = {"", " B", " ns"};
    struct lp_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.26s%s", lp_show_count(amount).text, units[quantity]);
    return shown;
}

static char *describe_leaks(const struct lp_blame *blame, const char *where) {
    bool is_exact = strcmp(lp_show_bytes(blame->amount).text, lp_show_bytes(blame->known_bytes).text) == 0;
    struct lp_shown bytes = lp_show_quantity(LP_QUANTITY_PEAK_BYTES, blame->amount, is_exact),
                    known_bytes = lp_show_quantity(LP_QUANTITY_PEAK_BYTES, blame->known_bytes, is_exact);
    char *indirect = lp_format(" (%s held only by lost blocks)", lp_show_bytes(blame->indirect_bytes).text);
    char *known = lp_format(", up from %s in %s", known_bytes.text, lp_show_count(blame->known_blocks).text);
    char *text = lp_format("%s in %s block%s%s%s%s", bytes.text, lp_show_count(blame->blocks).text,
                           lp_plural(blame->blocks, "s"), where, blame->indirect_bytes ? indirect : "",
                           blame->known_blocks ? known : "");
    free(known);
    free(indirect);
    return text;
}

char *lp_blame_text(enum lp_gate_kind gate, const struct lp_blame *blame, const char *where) {
    if (lp_is_leak_gate(gate))
        return describe_leaks(blame, where);
    if (gate == LP_GATE_MAX_ZONE_TIME)
        return lp_strdup("the longest call");
    enum lp_quantity quantity = lp_gate_infos[gate].quantity;
    const char *noun = quantity == LP_QUANTITY_PEAK_BYTES ? "at the peak"
                       : blame->amount == 1               ? "allocation"
                                                          : "allocations";
    return lp_format("%s %s%s%s%s", lp_show_quantity(quantity, blame->amount, false).text, noun, where,
                     blame->growth ? "; this function is up by " : "",
                     blame->growth ? lp_show_quantity(quantity, blame->growth, false).text : "");
}
