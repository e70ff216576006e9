#include "tests/unit/profiler/random_run.h"

#include "tests/unit/testing.h"

enum {
    PROCESSES = 3,
    THREADS_EACH = 2,
    FRAMES = 20,
    STACKS = 40,
    PLACES = 300
};

static void fill_catalog(uint64_t *seed, struct lp_catalog *catalog) {
    uint32_t name = lp_strings_intern(&catalog->strings, "name \xff");
    LP_VECTOR_PUSH(&catalog->modules, {LP_MODULE_FILE, name, {2, {1, 2}}});
    for (uint32_t i = 0; i < FRAMES; i++) {
        LP_VECTOR_PUSH(&catalog->frames, {.address = random_word(seed), .module = 1});
        for (uint32_t line = 0; line <= i % 3; line++)
            lp_catalog_add_location(catalog, LP_MARKER_COUNT + i, (struct lp_location){name, name, i + line});
    }
    for (int i = 0; i < STACKS; i++) {
        uint32_t caller = random_below(seed, catalog->stacks.count);
        LP_VECTOR_PUSH(&catalog->stacks, {caller, LP_MARKER_COUNT + random_below(seed, FRAMES)});
    }
    for (uint32_t id = 1; id <= PROCESSES; id++) {
        struct lp_process *process = lp_catalog_edit_process(catalog, id);
        *process = (struct lp_process){.parent = id - 1, .pid = 100 + id, .has_heap = true};
        LP_VECTOR_PUSH(&process->command, name);
    }
    for (uint32_t i = 0; i < PROCESSES * THREADS_EACH; i++)
        *lp_catalog_edit_thread(catalog, i + 1) = (struct lp_thread){i / THREADS_EACH + 1, 200 + i, name};
}

/* Of any length, so that every width of varint comes up. */
static uint64_t random_amount(uint64_t *seed, unsigned bits_max) {
    uint64_t word = random_word(seed);
    return word >> (63 - random_below(seed, bits_max));
}

struct fake_process {
    uint64_t time;
    struct lp_event live[PLACES]; /* the address is 0 where nothing is live */
};

static struct lp_event next_event(uint64_t *seed, struct fake_process *process) {
    uint32_t place = random_below(seed, PLACES), stack = LP_MARKER_COUNT + random_below(seed, STACKS);
    struct lp_event *block = &process->live[place], event = *block;
    if (random_below(seed, 10) == 0)
        return (struct lp_event){
            .amount = random_amount(seed, 40), .stack = stack, .kind = LP_EVENT_SAMPLE + place % 2};
    if (block->address) {
        block->address = 0;
        event.kind = LP_EVENT_FREE;
        return event;
    }
    uint64_t address = place % 3 ? 0x5000 + (uint64_t)place * 16 : UINT64_MAX - (uint64_t)place * 0x123456789;
    return *block = (struct lp_event){.address = address, .amount = random_amount(seed, 22), .stack = stack};
}

void play_random_run(uint64_t seed, size_t count, struct lp_catalog *catalog, struct lp_outlet *outlet) {
    struct fake_process processes[PROCESSES] = {{0}};
    fill_catalog(&seed, catalog);
    uint32_t thread = 0;
    for (size_t i = 0; i < count; i++) {
        if (random_below(&seed, 20) == 0)
            thread = random_below(&seed, (size_t)PROCESSES * THREADS_EACH);
        struct fake_process *process = &processes[thread / THREADS_EACH];
        struct lp_event event = next_event(&seed, process);
        event.time = process->time += random_amount(&seed, 30);
        event.thread = thread + 1;
        lp_outlet_switch(outlet, thread / THREADS_EACH + 1);
        lp_outlet_put(outlet, event);
    }
    for (uint32_t id = 1; id <= PROCESSES; id++)
        lp_outlet_end_process(outlet, id);
}
