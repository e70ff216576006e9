#include "profiler/analysis/breakdown/cells.h"

#include "profiler/event/estimates.h"

static uint64_t slice_start(const struct lp_cells *cells, uint64_t time, uint64_t frame_start) {
    uint64_t on_grid = time < cells->origin ? 0 : time - (time - cells->origin) % cells->step;
    return cells->cuts_at_frames ? LP_MAX(on_grid, frame_start) : on_grid;
}

static inline bool is_at(const struct lp_cells *cells, uint64_t place, const struct lp_cell *key) {
    const struct lp_cell *cell = place ? &cells->list.items[place - 1] : NULL;
    return cell && cell->start == key->start && cell->thread == key->thread;
}

static inline uint64_t *figures_of(struct lp_cells *cells, const struct lp_cell *key) {
    uint32_t *hint = &cells->hints.items[key->stack];
    if (LP_UNLIKELY(!is_at(cells, *hint, key)) &&
        !is_at(cells, *hint = (uint32_t)lp_map_get(&cells->latest, lp_pair(key->thread, key->stack)), key)) {
        LP_VECTOR_PUSH(&cells->list, {key->start, key->frame_start, key->thread, key->stack});
        lp_map_put(&cells->latest, lp_pair(key->thread, key->stack), *hint = (uint32_t)cells->list.count);
    }
    return cells->list.items[*hint - 1].of;
}

static void regroup(struct lp_cells *cells) {
    __typeof__(cells->list) old = cells->list;
    cells->list = (__typeof__(old)){0};
    lp_map_deinit(&cells->latest);
    LP_VECTOR_EACH (hint, &cells->hints)
        *hint = 0;
    LP_VECTOR_EACH (cell, &old) {
        cell->start = slice_start(cells, cell->start, cell->frame_start);
        uint64_t *sums = figures_of(cells, cell);
        for (size_t i = 0; i < LP_CELL_FIGURE_COUNT; i++)
            sums[i] += cell->of[i];
    }
    LP_VECTOR_DEINIT(&old);
}

/* The cuts at frames go once the grid is not what makes the cells so many. One slice can still be too much. */
static void coarsen(struct lp_cells *cells, uint64_t now) {
    size_t before = cells->list.count;
    if (cells->step > now && !cells->cuts_at_frames) {
        cells->most *= 2;
        return;
    }
    cells->step *= cells->step > now ? 1 : 2;
    regroup(cells);
    if (cells->cuts_at_frames && cells->list.count > before - before / 16) {
        cells->cuts_at_frames = false;
        regroup(cells);
    }
}

static inline void add_block(uint64_t *figures, const struct lp_event *event, uint64_t interval) {
    uint64_t count = lp_heap_weight(interval, event->amount), bytes = event->amount * count;
    figures[LP_CELL_LIVE_BYTES] += event->kind == LP_EVENT_FREE ? -bytes : bytes;
    if (event->kind == LP_EVENT_ALLOCATION) {
        figures[LP_CELL_ALLOCATIONS] += count;
        figures[LP_CELL_ALLOCATED_BYTES] += bytes;
    }
}

static void add_time(uint64_t *figures, const struct lp_event *event) {
    figures[event->kind == LP_EVENT_LOCK_WAIT ? LP_CELL_LOCK_WAIT : LP_CELL_CPU] += event->amount;
    figures[LP_CELL_SAMPLES] += event->kind == LP_EVENT_SAMPLE;
}

static inline bool has_cost(const struct lp_cells *cells, const struct lp_catalog *catalog,
                            const struct lp_event *event) {
    if (lp_event_is_of_block(event->kind))
        return event->subject == cells->pool;
    if (event->kind <= LP_EVENT_CPU_TIME)
        return event->stack != LP_MARKER_LIMPET;
    return lp_event_is_contention(catalog, event);
}

void lp_cells_take(struct lp_cells *cells, const struct lp_catalog *catalog, uint32_t process,
                   const struct lp_event *events, size_t count) {
    uint64_t interval = lp_pool_interval(catalog, cells->pool), slice_end = 0;
    LP_VECTOR_EXTEND(&cells->hints, catalog->stacks.count);
    LP_VECTOR_EXTEND(&cells->frame_start_of_process, (size_t)process + 1);
    struct lp_cell key = {.frame_start = cells->frame_start_of_process.items[process]};
    for (const struct lp_event *event = events; event < events + count; event++) {
        if (event->kind == LP_EVENT_FRAME && !event->subject)
            slice_end = key.frame_start = cells->frame_start_of_process.items[process] = event->time;
        if (!has_cost(cells, catalog, event))
            continue;
        if (event->time >= slice_end) {
            key.start = slice_start(cells, event->time, key.frame_start);
            slice_end = event->time < cells->origin ? cells->origin : slice_start(cells, event->time, 0) + cells->step;
        }
        key.thread = event->thread;
        key.stack = event->stack;
        if (lp_event_is_of_block(event->kind))
            add_block(figures_of(cells, &key), event, interval);
        else
            add_time(figures_of(cells, &key), event);
    }
    while (count && cells->most && cells->list.count > cells->most)
        coarsen(cells, LP_MAX(events[count - 1].time, catalog->recording.duration));
}

void lp_cells_deinit(struct lp_cells *cells) {
    LP_VECTOR_DEINIT(&cells->list);
    LP_VECTOR_DEINIT(&cells->hints);
    LP_VECTOR_DEINIT(&cells->frame_start_of_process);
    lp_map_deinit(&cells->latest);
}
