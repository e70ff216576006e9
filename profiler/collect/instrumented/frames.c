/* Frames, their images, and the totals of the latest one. */
#include <stdio.h>
#include <string.h>

#define STB_DXT_STATIC
#define STB_DXT_IMPLEMENTATION
#include <stb/stb_dxt.h>

#include "base/text.h"
#include "profiler/collect/image.h"

enum {
    PIXEL_SIZE = 4,
    TILE_SIDE = 4,
    PACKED_TILE_SIZE = 8
};

void lp_end_frame(struct lp_image *image, const struct lp_lane *lane) {
    struct lp_frame_totals *totals = &image->instrumented.totals;
    struct lp_catalog *catalog = image->collection->catalog;
    if (!catalog->processes.items[image->process].has_frames)
        lp_catalog_edit_process(catalog, image->process)->has_frames = true;
    totals->latest.count = 0;
    LP_VECTOR_EACH (zone, &totals->ended_zones) {
        struct lp_zone_total *total = &totals->of_zone.items[*zone];
        LP_VECTOR_PUSH(&totals->latest, {total->count, total->time, *zone});
        total->count = total->time = 0;
    }
    totals->ended_zones.count = 0;
    lp_brief_calls_end_frame(image);
    lp_image_emit(image, lane, (struct lp_event){.kind = LP_EVENT_FRAME});
}

void lp_note_frame(const struct lp_reading_of_note *note) {
    uint32_t name = lp_keep_text(note->image, note->text);
    note->image->collection->catalog->recording.records_frames = true;
    if (!*note->text)
        lp_end_frame(note->image, note->lane);
    else if (name)
        lp_image_emit(note->image, note->lane, (struct lp_event){.kind = LP_EVENT_FRAME, name});
}

void lp_note_frame_edge(const struct lp_reading_of_note *note) {
    struct lp_image *image = note->image;
    uint32_t name = lp_keep_text(image, *note->text ? note->text : "(unnamed)");
    uint64_t earlier = lp_map_remove(&image->instrumented.start_of_frame, name);
    if (!name)
        return;
    image->collection->catalog->recording.records_frames = true;
    if (note->kind == LP_NOTE_FRAME_BEGIN) {
        image->instrumented.repairs.of[LP_REPAIR_FRAME] += earlier != 0;
        lp_map_put(&image->instrumented.start_of_frame, name, image->time + 1);
    } else if (earlier) {
        lp_image_emit(image, note->lane,
                      (struct lp_event){.amount = image->time - (earlier - 1), .kind = LP_EVENT_FRAME_SPAN, name});
    } else {
        lp_count_stray_end(image, LP_REPAIR_FRAME);
    }
}

static void pack_image(const uint8_t *pixels, size_t width, size_t height, struct lp_buffer *out) {
    lp_buffer_put_fixed(out, width, 2);
    lp_buffer_put_fixed(out, height, 2);
    for (size_t top = 0; top < height; top += TILE_SIDE) {
        for (size_t left = 0; left < width; left += TILE_SIDE) {
            uint8_t tile[TILE_SIDE][TILE_SIDE * PIXEL_SIZE];
            for (size_t row = 0; row < TILE_SIDE; row++)
                memcpy(tile[row], pixels + ((top + row) * width + left) * PIXEL_SIZE, sizeof tile[row]);
            stb_compress_dxt_block(lp_buffer_reserve(out, PACKED_TILE_SIZE), *tile, false, STB_DXT_NORMAL);
            out->size += PACKED_TILE_SIZE;
        }
    }
}

void lp_note_image(const struct lp_reading_of_note *note) {
    struct lp_buffer *pixels = &note->lane->instrumented.pixels, packed = {0};
    size_t width = (uint16_t)(note->values[0] >> 16), height = (uint16_t)note->values[0];
    if (!lp_image_is_usable(width, height) || note->size == 0) {
        note->image->instrumented.repairs.of[LP_REPAIR_IMAGE]++;
        return;
    }
    if (note->values[2] == 0)
        pixels->size = 0;
    if (note->values[2] != pixels->size || pixels->size >= width * height * PIXEL_SIZE) /* a pause took a part */
        return;
    lp_buffer_put(pixels, note->text, note->size);
    if (pixels->size != width * height * PIXEL_SIZE)
        return;
    pack_image(pixels->bytes, width, height, &packed);
    note->image->collection->catalog->recording.records_frames = true;
    lp_emit_with_bytes(note, (struct lp_event){.kind = LP_EVENT_FRAME_IMAGE, note->values[1] % LP_IMAGE_SUBJECTS},
                       packed.bytes, packed.size);
    lp_buffer_deinit(&packed);
}

static int compare_totals(const void *a, const void *b) {
    const struct lp_zone_total *first = a, *second = b;
    return first->time != second->time ? LP_COMPARE(second->time, first->time) : LP_COMPARE(first->zone, second->zone);
}

void lp_answer_totals(struct lp_image *image, struct lp_mailbox *mailbox, uint32_t serial) {
    const struct lp_catalog *catalog = image->collection->catalog;
    struct lp_frame_totals *totals = &image->instrumented.totals;
    struct lp_frame_total *answers = (struct lp_frame_total *)mailbox->part;
    size_t count = LP_MIN(totals->latest.count, (size_t)LP_FRAME_TOTALS_MAX);
    LP_VECTOR_SORT(&totals->latest, compare_totals);
    for (size_t i = 0; i < count; i++) {
        const struct lp_zone_total *total = &totals->latest.items[i];
        const char *name = lp_catalog_text(catalog, catalog->zones.items[total->zone].name);
        answers[i] = (struct lp_frame_total){.count = total->count, total->time};
        memcpy(answers[i].name, name, lp_text_fitting(name, sizeof answers[i].name - 1));
    }
    mailbox->size = (uint32_t)count;
    lp_mailbox_answer(mailbox, serial);
}
