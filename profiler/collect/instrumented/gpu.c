/* GPU zones. Their times come later, by query ids that are used over and over, and in the GPU's own ticks. The steps of
 * each context wait in a queue until an outermost zone and all within it have theirs. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "profiler/collect/image.h"

enum {
    STEPS_HELD_MAX = 1 << 17 /* twice the number of query ids */
};

/* Far beyond any recording, and leaves room for a context below it. */
static const double TIME_MAX = 0x1p54;

struct step {
    uint64_t cpu_time, gpu_time;
    uint64_t partner; /* the serial number of the zone's other step; 0 while there is none */
    uint32_t zone;    /* 0 for an end */
    uint32_t stack, thread;
    uint16_t query;
    bool is_waiting, has_time, is_muted;
};

struct gpu {
    uint8_t number, api;
    double period, rate;                /* nanoseconds in a tick; the CPU's nanoseconds in one of the GPU's */
    uint64_t origin_ticks, origin_time; /* one moment, by both clocks */
    uint64_t last_ticks, wrap, wrapped; /* the counter's range, once it has wrapped; and the ticks that it has lost */

    LP_VECTOR(struct step) steps;
    uint64_t first, head, settled; /* the serial numbers of the first in `steps`, and to be sent, and to be waiting */
    LP_VECTOR(uint64_t) open;
    struct lp_map step_of_query;
};

static struct step *step_at(const struct gpu *gpu, uint64_t serial) {
    return &gpu->steps.items[serial - gpu->first];
}

static uint64_t next_serial(const struct gpu *gpu) {
    return gpu->first + gpu->steps.count;
}

static void synchronise(struct gpu *gpu, uint64_t ticks, uint64_t time) {
    gpu->origin_ticks = gpu->last_ticks = ticks;
    gpu->origin_time = time;
    gpu->wrapped = 0;
}

/* Some GPUs count in fewer bits, and none says how many. A long step back is a wrap if that makes it a shorter one. */
static uint64_t unwrap(struct gpu *gpu, uint64_t ticks) {
    uint64_t last = gpu->last_ticks;
    if (gpu->wrap && ticks > last && ticks - last > gpu->wrap / 2) /* from before the latest wrap */
        return ticks + gpu->wrapped - gpu->wrap;
    if (last > ticks && last - ticks > (uint64_t)1 << 31) {
        uint64_t wrap = (UINT64_MAX >> __builtin_clzll(last)) + 1;
        if (wrap && last - ticks > wrap / 2)
            gpu->wrapped += gpu->wrap = wrap;
    }
    gpu->last_ticks = ticks;
    return ticks + gpu->wrapped;
}

static double gpu_time_since_origin(struct gpu *gpu, uint64_t ticks) {
    return (double)(int64_t)(unwrap(gpu, ticks) - gpu->origin_ticks) * gpu->period;
}

static void calibrate(struct gpu *gpu, uint64_t ticks, int64_t cpu_time, uint64_t time) {
    double gpu_time = gpu_time_since_origin(gpu, ticks);
    if (gpu_time > 0 && cpu_time > 0)
        gpu->rate = (double)cpu_time / gpu_time;
    synchronise(gpu, ticks, time);
}

static void stop_waiting(struct gpu *gpu, struct step *step) {
    if (step->is_waiting)
        lp_map_remove(&gpu->step_of_query, step->query);
    step->is_waiting = false;
}

static void add_step(const struct lp_reading_of_note *note, struct gpu *gpu, uint64_t partner) {
    uint16_t query = (uint16_t)note->values[1];
    uint64_t earlier = lp_map_get(&gpu->step_of_query, query);
    if (earlier)
        stop_waiting(gpu, step_at(gpu, earlier));
    lp_map_put(&gpu->step_of_query, query, next_serial(gpu));
    LP_VECTOR_PUSH(&gpu->steps, {note->image->time, 0, partner, partner ? 0 : note->zone, note->stack,
                                 note->lane->thread, query, true, false, note->is_muted});
}

static bool end_zone(const struct lp_reading_of_note *note, struct gpu *gpu) {
    if (gpu->open.count == 0)
        return false;
    uint64_t begin = gpu->open.items[--gpu->open.count];
    if (begin >= gpu->head)
        step_at(gpu, begin)->partner = next_serial(gpu);
    add_step(note, gpu, begin);
    return true;
}

static bool give_time(struct gpu *gpu, uint16_t query, uint64_t ticks) {
    uint64_t serial = lp_map_get(&gpu->step_of_query, query);
    if (!serial)
        return false;
    struct step *step = step_at(gpu, serial);
    double time = (double)gpu->origin_time + gpu_time_since_origin(gpu, ticks) * gpu->rate;
    step->has_time = time >= 0 && time < TIME_MAX;
    step->gpu_time = step->has_time ? (uint64_t)llround(time) : 0;
    stop_waiting(gpu, step);
    return true;
}

/* The beginning decides for both steps. */
static void send_head(struct lp_image *image, struct gpu *gpu) {
    struct step *step = step_at(gpu, gpu->head++);
    stop_waiting(gpu, step);
    if (step->zone) {
        struct step *end = step->partner ? step_at(gpu, step->partner) : NULL;
        step->has_time &= end && end->has_time && end->gpu_time >= step->gpu_time;
        image->instrumented.repairs.of[LP_REPAIR_GPU_ZONE] += !step->has_time && !step->is_muted;
        step->is_muted |= !step->has_time;
        if (end)
            end->is_muted = step->is_muted;
    }
    if (!step->is_muted)
        lp_outlet_put(&image->collection->outlet,
                      (struct lp_event){image->time, step->cpu_time << LP_GPU_BITS | gpu->number, step->gpu_time,
                                        step->stack, step->thread, step->zone ? LP_EVENT_GPU_BEGIN : LP_EVENT_GPU_END,
                                        step->zone});
}

static void send_ready(struct lp_image *image, struct gpu *gpu, size_t most_held) {
    while (gpu->head < next_serial(gpu)) {
        gpu->settled = LP_MAX(gpu->settled, gpu->head);
        while (gpu->settled < next_serial(gpu) && !step_at(gpu, gpu->settled)->is_waiting)
            gpu->settled++;
        struct step *head = step_at(gpu, gpu->head);
        uint64_t last = head->zone ? head->partner : gpu->head;
        if ((!last || last >= gpu->settled) && next_serial(gpu) - gpu->head <= most_held)
            break;
        head->is_muted |= !head->zone; /* its beginning has been given up */
        do
            send_head(image, gpu);
        while (gpu->head <= last);
    }
    size_t sent = gpu->head - gpu->first;
    if (sent > 0 && sent >= gpu->steps.count / 2) {
        memmove(gpu->steps.items, gpu->steps.items + sent, (gpu->steps.count -= sent) * sizeof *gpu->steps.items);
        gpu->first = gpu->head;
    }
}

static void declare(const struct lp_reading_of_note *note, const struct gpu *gpu, uint32_t name) {
    lp_image_emit(note->image, note->lane,
                  (struct lp_event){0, gpu->number, gpu->api, .kind = LP_EVENT_GPU_CONTEXT, name});
}

static bool add_context(const struct lp_reading_of_note *note, struct gpu *gpu) {
    float period;
    memcpy(&period, &(uint32_t){(uint32_t)note->values[2]}, sizeof period);
    if (!(period > 0 && isfinite(period)))
        return false;
    if (!gpu) {
        gpu = LP_NEW(struct gpu);
        *gpu = (struct gpu){(uint8_t)note->values[0], .first = 1, .head = 1};
        lp_map_put_pointer(&note->image->instrumented.gpu_of_number, gpu->number, gpu);
    }
    gpu->api = (uint8_t)(note->values[2] >> 32);
    gpu->period = period;
    gpu->rate = 1;
    synchronise(gpu, note->values[1], note->image->time);
    declare(note, gpu, 0);
    return true;
}

/* False if there is nothing that it could apply to. */
static bool apply(const struct lp_reading_of_note *note, struct gpu *gpu) {
    switch (note->kind) {
    case LP_NOTE_GPU_NAME:
        declare(note, gpu, lp_keep_text(note->image, note->text));
        return true;
    case LP_NOTE_GPU_BEGIN:
        if (!note->zone || gpu->open.count >= STEPS_HELD_MAX)
            return false;
        LP_VECTOR_PUSH(&gpu->open, next_serial(gpu));
        add_step(note, gpu, 0);
        return true;
    case LP_NOTE_GPU_END:
        return end_zone(note, gpu);
    case LP_NOTE_GPU_TIME:
        return give_time(gpu, (uint16_t)note->values[1], note->values[2]);
    case LP_NOTE_GPU_SYNC:
        synchronise(gpu, note->values[1], note->image->time);
        return true;
    default:
        calibrate(gpu, note->values[1], (int64_t)note->values[2], note->image->time);
        return true;
    }
}

void lp_note_gpu(const struct lp_reading_of_note *note) {
    struct lp_image *image = note->image;
    struct gpu *gpu = lp_map_get_pointer(&image->instrumented.gpu_of_number, (uint8_t)note->values[0]);
    bool is_sound = note->kind == LP_NOTE_GPU_CONTEXT ? add_context(note, gpu) : gpu && apply(note, gpu);
    image->instrumented.repairs.of[LP_REPAIR_STRAY_GPU_STEP] += !is_sound;
    if (gpu)
        send_ready(image, gpu, STEPS_HELD_MAX);
}

void lp_gpus_finish(struct lp_image *image) {
    LP_MAP_EACH (entry, &image->instrumented.gpu_of_number)
        send_ready(image, (struct gpu *)(uintptr_t)entry->value, 0);
}

void lp_gpus_deinit(struct lp_map *gpu_of_number) {
    LP_MAP_EACH (entry, gpu_of_number) {
        struct gpu *gpu = (struct gpu *)(uintptr_t)entry->value;
        LP_VECTOR_DEINIT(&gpu->steps);
        LP_VECTOR_DEINIT(&gpu->open);
        lp_map_deinit(&gpu->step_of_query);
        free(gpu);
    }
    lp_map_deinit(gpu_of_number);
}
