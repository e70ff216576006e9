#include "profiler/check/shares.h"

#include <string.h>

#include "base/text.h"

const char *lp_share_name(const struct lp_catalog *catalog, struct lp_site site) {
    const char *name = site.location ? lp_catalog_text(catalog, site.location->function) : "";
    if (*name && !lp_name_is_address(name))
        return name;
    name = lp_path_name(lp_catalog_text(catalog, catalog->modules.items[site.callers.module].path));
    return *name ? name : "?";
}

static int compare_lines(const void *a, const void *b) {
    const struct lp_line_share *first = a, *second = b;
    return LP_COMPARE(second->amount, first->amount);
}

static int compare_shares(const void *a, const void *b) {
    const struct lp_share *first = a, *second = b;
    int order = LP_COMPARE(second->amount, first->amount);
    return order ? order : strcmp(first->function, second->function);
}

lp_shares lp_shares_of(struct lp_sites *sites, const lp_stack_amounts *stacks) {
    lp_shares shares = {0};
    struct lp_map place_of_function = {0}, place_of_line = {0}; /* plus one */
    LP_VECTOR_EACH (stack, stacks) {
        struct lp_site site = lp_sites_find(sites, stack->stack);
        const char *function = lp_share_name(sites->catalog, site);
        uint64_t key = lp_text_hash(function), place = lp_map_get(&place_of_function, key);
        if (!place) {
            LP_VECTOR_PUSH(&shares, {function});
            lp_map_put(&place_of_function, key, place = shares.count);
        }
        struct lp_share *share = &shares.items[place - 1];
        key = lp_site_key(&site) ^ place;
        if (!(place = lp_map_get(&place_of_line, key))) {
            LP_VECTOR_EXTEND(&share->lines, share->lines.count + 1);
            lp_map_put(&place_of_line, key, place = share->lines.count);
        }
        struct lp_line_share *line = &share->lines.items[place - 1];
        share->amount += stack->amount;
        line->amount += stack->amount;
        if (stack->amount > 0)
            LP_VECTOR_PUSH(&line->stacks, *stack);
        line->heaviest = stack->amount > line->heaviest.amount ? *stack : line->heaviest;
    }
    LP_VECTOR_EACH (share, &shares)
        LP_VECTOR_SORT(&share->lines, compare_lines);
    LP_VECTOR_SORT(&shares, compare_shares);
    lp_map_deinit(&place_of_function);
    lp_map_deinit(&place_of_line);
    return shares;
}

void lp_shares_deinit(lp_shares *shares) {
    LP_VECTOR_EACH (share, shares) {
        LP_VECTOR_EACH (line, &share->lines)
            LP_VECTOR_DEINIT(&line->stacks);
        LP_VECTOR_DEINIT(&share->lines);
    }
    LP_VECTOR_DEINIT(shares);
}
