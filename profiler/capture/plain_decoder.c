#include "profiler/capture/plain_decoder.h"

/* Copies of what the loop needs, which the compiler can then keep in registers. */
struct run {
    const uint8_t *times, *stacks, *sizes, *allocated, *freed;
    const uint8_t *last_start; /* of a number that surely ends within the block */
    struct lp_live_blocks blocks;
    size_t stack_count;
    uint64_t time;
};

/* It may pass the end of its column, but reads at most LP_VARINT_MAX bytes. */
static inline uint64_t take(const uint8_t **at) {
    uint64_t value = *(*at)++;
    if (value < 0x80)
        return value;
    value &= 0x7f;
    for (unsigned shift = 7;; shift += 7) {
        uint64_t byte = *(*at)++;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80 || shift == 63)
            return value;
    }
}

static inline bool read_allocation(struct run *run, struct lp_address_model *model, bool reuses,
                                   struct lp_event *event) {
    const uint8_t *stacks = run->stacks, *sizes = run->sizes, *allocated = run->allocated;
    if (!reuses && LP_UNLIKELY(allocated > run->last_start))
        return false;
    uint64_t stack = take(&stacks), size = take(&sizes);
    struct lp_size_class *class = lp_size_class_of(model, size);
    uint64_t address = reuses ? lp_last_freed_in(class) : class->last_allocated + lp_unfold_distance(take(&allocated));
    if (LP_UNLIKELY(stack >= run->stack_count || !lp_heap_page_add(lp_heap_page_of(&run->blocks, address), address,
                                                                   (struct lp_block){size, (uint32_t)stack})))
        return false;
    lp_model_allocation(model, class, address);
    run->stacks = stacks;
    run->sizes = sizes;
    run->allocated = allocated;
    *event = (struct lp_event){0, address, size, (uint32_t)stack, .kind = LP_EVENT_ALLOCATION};
    return true;
}

static inline bool read_free(struct run *run, struct lp_address_model *model, bool is_latest, struct lp_event *event) {
    const uint8_t *freed = run->freed;
    if (!is_latest && LP_UNLIKELY(freed > run->last_start))
        return false;
    uint64_t address = is_latest ? model->last_allocated : model->last_freed + lp_unfold_distance(take(&freed));
    struct lp_block block;
    if (LP_UNLIKELY(!lp_heap_page_remove(lp_heap_page_of(&run->blocks, address), address, &block)))
        return false;
    lp_model_free(model, address, block.size);
    run->freed = freed;
    *event = (struct lp_event){0, address, block.size, block.stack, .kind = LP_EVENT_FREE};
    return true;
}

/* The last blocks that a program frees come in no order, and each would be a miss of the cache. */
static void expect_frees(const struct run *run, uint64_t address, const uint8_t *operations, size_t count) {
    const uint8_t *freed = run->freed;
    for (size_t i = 0; i < count && operations[i] == LP_OP_FREE && freed <= run->last_start; i++)
        lp_live_blocks_expect(&run->blocks, address += lp_unfold_distance(take(&freed)));
}

static void move_to(struct lp_cursor *column, const uint8_t *at) {
    if (at <= column->end)
        column->at = at;
    else
        lp_cursor_fail(column);
}

void lp_decode_plain_events(struct lp_column_reading *reading, const struct lp_live_blocks *blocks, size_t stack_count,
                            struct lp_outlet *outlet) {
    struct lp_cursor *in = reading->columns;
    size_t count = LP_MIN(lp_cursor_left(&in[LP_COLUMN_OPERATIONS]), LP_BATCH_SIZE - outlet->count), done = 0;
    /* This keeps take() within the block for the sizes, and for the columns before them. The two of addresses may be
     * all but empty, and are checked where they are read. */
    count = LP_MIN(count, (size_t)(reading->end - in[LP_COLUMN_SIZES].at) / LP_VARINT_MAX);
    if (count == 0 || !blocks->pages)
        return;
    struct run run = {in[LP_COLUMN_TIMES].at,
                      in[LP_COLUMN_STACKS].at,
                      in[LP_COLUMN_SIZES].at,
                      in[LP_COLUMN_ALLOCATED].at,
                      in[LP_COLUMN_FREED].at,
                      reading->end - LP_VARINT_MAX,
                      *blocks,
                      stack_count,
                      reading->time};
    const uint8_t *operations = in[LP_COLUMN_OPERATIONS].at;
    expect_frees(&run, reading->model.last_freed, operations, count);

    uint32_t thread = reading->thread, pool = reading->pool;
    for (struct lp_event *event = lp_outlet_draft(outlet); done < count; done++, event++) {
        const uint8_t *times = run.times, operation = operations[done];
        uint64_t time = run.time + take(&times);
        if (operation > LP_OP_FREE_OF_LATEST || time < run.time ||
            !(operation >= LP_OP_FREE ? read_free(&run, &reading->model, operation == LP_OP_FREE_OF_LATEST, event)
                                      : read_allocation(&run, &reading->model, operation != LP_OP_ALLOCATION, event)))
            break;
        run.times = times;
        event->time = run.time = time;
        event->thread = thread;
        event->subject = pool;
    }
    const uint8_t *const ends[] = {
        [LP_COLUMN_OPERATIONS] = operations + done,
        [LP_COLUMN_TIMES] = run.times,
        [LP_COLUMN_STACKS] = run.stacks,
        [LP_COLUMN_SIZES] = run.sizes,
        [LP_COLUMN_ALLOCATED] = run.allocated,
        [LP_COLUMN_FREED] = run.freed,
    };
    for (size_t column = 0; column < LP_COUNT(ends); column++)
        move_to(&in[column], ends[column]);
    reading->time = run.time;
    lp_outlet_commit(outlet, done);
}
