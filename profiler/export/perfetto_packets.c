#include "profiler/export/perfetto_packets.h"

#include "base/memory.h"
#include "base/text.h"
#include "profiler/export/packing.h"
#include "profiler/export/perfetto.pb-c.h"

enum {
    STATE_IS_CLEARED = 1,
    NEEDS_STATE = 2,
    UNIT_OF_BYTES = 3,
    PIDS_PER_CAPTURE = 10000000
};

enum table {
    EVENT_NAMES,
    FUNCTION_NAMES,
    SOURCE_PATHS,
    MAPPING_PATHS,
    MAPPINGS,
    FRAMES,
    CALLSTACKS
};

#define MESSAGE(Type, type, ...)                                                                                       \
    (Perfetto__##Type) {                                                                                               \
        PROTOBUF_C_MESSAGE_INIT(&perfetto__##type##__descriptor), __VA_ARGS__                                          \
    }
#define INTERN(writer, field, item)                                                                                    \
    put_packet(writer, &MESSAGE(Packet, packet,                                                                        \
                                .interned_data = &MESSAGE(Interned, interned, .n_##field = 1,                          \
                                                          .field = (__typeof__(item)[]){item})))

static void put_packet(struct lp_perfetto_writer *writer, Perfetto__Packet *packet) {
    packet->trusted_packet_sequence_id = 1;
    packet->sequence_flags = writer->has_begun ? NEEDS_STATE : STATE_IS_CLEARED;
    writer->has_begun = true;
    writer->bytes.size = 0;
    lp_pack_message(&writer->bytes, &MESSAGE(Trace, trace, 1, &packet).base);
    fwrite(writer->bytes.bytes, 1, writer->bytes.size, writer->out);
}

static bool is_new(struct lp_perfetto_writer *writer, enum table table, uint32_t id) {
    bool was_known = lp_map_get(&writer->interned, lp_pair(table, id));
    if (!was_known)
        lp_map_put(&writer->interned, lp_pair(table, id), true);
    return !was_known;
}

static char *valid_text(const struct lp_perfetto_writer *writer, uint32_t string) {
    return lp_text_valid_utf8(lp_catalog_text(writer->catalog, string));
}

static uint64_t intern_text(struct lp_perfetto_writer *writer, enum table table, uint32_t string) {
    if (!string || !is_new(writer, table, string))
        return string;
    Perfetto__Text *text = &MESSAGE(Text, text, string, valid_text(writer, string));
    if (table == EVENT_NAMES)
        INTERN(writer, event_names, text);
    else if (table == FUNCTION_NAMES)
        INTERN(writer, function_names, text);
    else if (table == SOURCE_PATHS)
        INTERN(writer, source_paths, text);
    else
        INTERN(writer, mapping_paths, text);
    free(text->text);
    return string;
}

static uint64_t intern_frame(struct lp_perfetto_writer *writer, const struct lp_location *location,
                             const struct lp_frame *code) {
    uint32_t module = code->module;
    uint32_t id = (uint32_t)(location - writer->catalog->locations.items) + 1;
    if (is_new(writer, MAPPINGS, module)) {
        uint64_t path = intern_text(writer, MAPPING_PATHS, writer->catalog->modules.items[module].path);
        Perfetto__Mapping *mapping = &MESSAGE(Mapping, mapping, module + 1U, path != 0, &path);
        INTERN(writer, mappings, mapping);
    }
    if (is_new(writer, FRAMES, id)) {
        Perfetto__Frame *frame = &MESSAGE(Frame, frame, id, 0, module + 1U, 0, location->line,
                                          PERFETTO__FRAME__ADDRESS_REL_PC, {code->address});
        frame->function_name_id = intern_text(writer, FUNCTION_NAMES, location->function);
        frame->source_path_iid = intern_text(writer, SOURCE_PATHS, location->file);
        INTERN(writer, frames, frame);
    }
    return id;
}

/* Perfetto wants the outermost frame first. */
static uint64_t intern_stack(struct lp_perfetto_writer *writer, uint32_t stack) {
    if (!stack || !is_new(writer, CALLSTACKS, stack))
        return stack;
    size_t count = 0;
    for (struct lp_stack_cursor cursor = lp_stack_cursor(writer->catalog, stack); lp_stack_next(&cursor);)
        count++;
    Perfetto__Callstack *frames = &MESSAGE(Callstack, callstack, stack, count, lp_allocate(count, sizeof(uint64_t)));
    for (struct lp_stack_cursor cursor = lp_stack_cursor(writer->catalog, stack); count-- > 0;) {
        const struct lp_location *location = lp_stack_next(&cursor);
        uint32_t frame = writer->catalog->stacks.items[cursor.stack].frame;
        frames->frame_ids[count] = intern_frame(writer, location, &writer->catalog->frames.items[frame]);
    }
    INTERN(writer, callstacks, frames);
    free(frames->frame_ids);
    return stack;
}

/* Perfetto takes equal ids for one process or thread, and 0 for the idle task. */
static int32_t shown_id(const struct lp_catalog *catalog, uint32_t process, uint32_t id) {
    return (int32_t)(((id ? id : PIDS_PER_CAPTURE - 1) + catalog->processes.items[process].part * PIDS_PER_CAPTURE) &
                     INT32_MAX);
}

static char *name_of(const struct lp_perfetto_writer *writer, struct lp_perfetto_place place) {
    static const char *const names[LP_ROW_COUNT] = {
        [LP_ROW_WAITS] = "Lock waits", [LP_ROW_SAMPLES] = "Samples", [LP_ROW_FRAMES] = "Frames",
        [LP_ROW_SPANS] = "Frames",     [LP_ROW_PLOT] = "Plot",       [LP_ROW_RSS] = "RSS"};
    switch (place.row) {
    case LP_ROW_PROCESS:
        return lp_text_valid_utf8(lp_process_name(writer->catalog, place.process));
    case LP_ROW_THREAD:
        return valid_text(writer, writer->catalog->threads.items[place.subject].name);
    case LP_ROW_FIBER:
    case LP_ROW_GPU:
        return place.name ? valid_text(writer, place.name)
                          : lp_format("%s %u", place.row == LP_ROW_GPU ? "GPU" : "Fiber", place.subject);
    case LP_ROW_POOL:
        return valid_text(writer, writer->catalog->pools.items[place.subject]);
    default:
        return place.row >= LP_ROW_FRAMES && place.subject ? valid_text(writer, place.subject)
                                                           : lp_strdup(names[place.row]);
    }
}

static uint64_t track_of(struct lp_perfetto_writer *writer, struct lp_perfetto_place place);

static void describe(struct lp_perfetto_writer *writer, struct lp_perfetto_place place, uint64_t uuid) {
    const struct lp_catalog *catalog = writer->catalog;
    char *name = name_of(writer, place);
    int32_t pid = shown_id(catalog, place.process, catalog->processes.items[place.process].pid);
    Perfetto__Track track = MESSAGE(Track, track, uuid);
    Perfetto__Process process = MESSAGE(Process, process, pid, .process_name = name);
    Perfetto__Thread thread = MESSAGE(Thread, thread, pid, .thread_name = name);
    Perfetto__Counter counter = MESSAGE(Counter, counter, place.row > LP_ROW_PLOT ? UNIT_OF_BYTES : 0);
    bool is_of_thread = place.row == LP_ROW_WAITS || place.row == LP_ROW_SAMPLES;
    if (place.row != LP_ROW_PROCESS)
        track.parent_uuid =
            track_of(writer, (struct lp_perfetto_place){is_of_thread ? LP_ROW_THREAD : LP_ROW_PROCESS, place.process,
                                                        is_of_thread ? place.subject : 0});
    if (place.row == LP_ROW_THREAD)
        thread.tid = shown_id(catalog, place.process, catalog->threads.items[place.subject].tid);
    track.process = place.row == LP_ROW_PROCESS ? &process : NULL;
    track.thread = place.row == LP_ROW_THREAD ? &thread : NULL;
    track.name = place.row > LP_ROW_THREAD ? name : NULL;
    track.counter = place.row >= LP_ROW_PLOT ? &counter : NULL;
    put_packet(writer, &MESSAGE(Packet, packet, .track_descriptor = &track));
    free(name);
}

static uint64_t track_of(struct lp_perfetto_writer *writer, struct lp_perfetto_place place) {
    uint64_t key = lp_pair(place.process, place.subject), uuid = lp_map_get(&writer->tracks[place.row], key);
    if (!uuid) {
        lp_map_put(&writer->tracks[place.row], key, uuid = ++writer->track_count);
        describe(writer, place, uuid);
    }
    return uuid;
}

static Perfetto__Annotation text_annotation(const char *name, const char *text) {
    return MESSAGE(Annotation, annotation, (char *)name, PERFETTO__ANNOTATION__VALUE_STRING_VALUE,
                   {.string_value = text ? lp_text_valid_utf8(text) : NULL});
}

void lp_perfetto_put(struct lp_perfetto_writer *writer, struct lp_perfetto_place place,
                     struct lp_perfetto_event event) {
    Perfetto__Annotation texts[] = {text_annotation("text", event.text), text_annotation("name", event.own_name)};
    Perfetto__Annotation value = MESSAGE(Annotation, annotation, "value",
                                         event.value_is_unsigned ? PERFETTO__ANNOTATION__VALUE_UINT_VALUE
                                                                 : PERFETTO__ANNOTATION__VALUE_INT_VALUE,
                                         {.uint_value = event.value ? *event.value : 0});
    Perfetto__Annotation *annotations[3] = {&value};
    Perfetto__Event message = MESSAGE(Event, event, event.value != NULL, annotations, event.type);
    for (size_t i = 0; i < LP_COUNT(texts); i++)
        if (texts[i].string_value)
            annotations[message.n_debug_annotations++] = &texts[i];
    message.track_uuid = track_of(writer, place);
    message.name_iid = intern_text(writer, EVENT_NAMES, event.string);
    message.name = event.name ? lp_text_valid_utf8(event.name) : NULL;
    message.callstack_iid = intern_stack(writer, event.stack);
    message.double_counter_value = event.level;
    if (event.type == LP_PERFETTO_COUNTER)
        message.counter_case = PERFETTO__EVENT__COUNTER_DOUBLE_COUNTER_VALUE;
    /* A time of 0 would be left out of the packet. */
    put_packet(writer, &MESSAGE(Packet, packet, LP_MAX(event.time, 1), .track_event = &message));
    free(message.name);
    for (size_t i = 0; i < LP_COUNT(texts); i++)
        free(texts[i].string_value);
}

void lp_perfetto_writer_deinit(struct lp_perfetto_writer *writer) {
    for (size_t i = 0; i < LP_ROW_COUNT; i++)
        lp_map_deinit(&writer->tracks[i]);
    lp_map_deinit(&writer->interned);
    lp_buffer_deinit(&writer->bytes);
}
