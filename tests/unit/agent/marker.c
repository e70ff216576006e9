/* The marker is held to the transitive closure of random graphs, whose pointers have random shapes. */
#include "tests/unit/testing.h"

#include "agent/leaks/marker.h"

enum {
    NODES = 40,
    LINKS = 2,
    LINK_ROOM = 16,
    GRAPHS = 400
};

struct graph {
    _Alignas(16) uint8_t nodes[NODES][LINKS * LINK_ROOM];
    bool leads_to[NODES][NODES];
};

static void put_pointer(uint64_t *seed, uint8_t *room, const uint8_t *target) {
    uintptr_t pointer = (uintptr_t)target, offset = 0;
    switch (random_below(seed, 6)) {
    case 0:
        pointer += random_below(seed, (size_t)LINKS * LINK_ROOM);
        break;
    case 1:
        pointer |= (uintptr_t)(1 + random_below(seed, UINT16_MAX)) << 48;
        break;
    case 2:
        offset = 1 + random_below(seed, sizeof pointer - 1);
        break;
    default:
        break;
    }
    memcpy(room + offset, &pointer, sizeof pointer);
}

static void make_graph(uint64_t *seed, struct graph *graph) {
    uint32_t density = 1 + random_below(seed, 8);
    for (size_t from = 0; from < NODES; from++) {
        graph->leads_to[from][from] = true;
        for (size_t link = 0; link < LINKS && random_below(seed, 10) < density; link++) {
            size_t to = random_below(seed, NODES);
            put_pointer(seed, graph->nodes[from] + link * LINK_ROOM, graph->nodes[to]);
            graph->leads_to[from][to] = true;
        }
    }
    for (size_t via = 0; via < NODES; via++)
        for (size_t from = 0; from < NODES; from++)
            for (size_t to = 0; to < NODES; to++)
                graph->leads_to[from][to] |= graph->leads_to[from][via] && graph->leads_to[via][to];
}

static void scan_block(struct lp_marker *marker, struct lp_range range) {
    if (marker->pass != LP_PASS_AGAIN)
        lp_mark_words(marker, range, false);
    if (marker->pass != LP_PASS_FIRST)
        lp_mark_disguised(marker, range);
}

static void check_marks(const struct graph *graph, struct lp_marker *marker, size_t root) {
    for (uint32_t node = 0; node < NODES; node++) {
        assert_int_equal(marker->marks[node] == LP_MARK_REACHED, graph->leads_to[root][node]);
        if (marker->marks[node] == LP_MARK_REACHED)
            continue;
        uint32_t leader = lp_marker_leader(marker, node);
        assert_true(graph->leads_to[leader][node]);
        /* Whatever leads to a leader is in a cycle with it, and is no leader. */
        for (uint32_t other = 0; other < NODES; other++)
            if (other != leader && graph->leads_to[other][leader])
                assert_true(graph->leads_to[leader][other] && lp_marker_leader(marker, other) != other);
    }
}

TEST(lost_blocks_and_their_leaders_are_those_of_the_closure) {
    for (uint64_t number = 0; number < GRAPHS; number++) {
        uint64_t seed = number;
        struct graph graph = {0}; /* on the stack, which lies high */
        struct lp_scanned_block blocks[NODES];
        make_graph(&seed, &graph);
        for (size_t i = 0; i < NODES; i++)
            blocks[i] = (struct lp_scanned_block){(uintptr_t)graph.nodes[i], sizeof graph.nodes[i]};

        struct lp_marker marker;
        void *room = calloc(1, lp_marker_room(NODES));
        size_t root = random_below(&seed, NODES);
        lp_marker_init(&marker, blocks, NODES, room);
        marker.scan_block = scan_block;
        lp_mark_value(&marker, blocks[root].address);
        if (lp_marker_begin_again(&marker)) {
            lp_marker_follow_again(&marker);
            lp_marker_finish(&marker);
        }
        check_marks(&graph, &marker, root);
        free(room);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lost_blocks_and_their_leaders_are_those_of_the_closure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
