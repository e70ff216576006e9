#include "profiler/export/pprof.h"

#include "base/memory.h"
#include "base/text.h"
#include "profiler/export/packing.h"
#include "profiler/export/pprof.pb-c.h"

/* Go's names, where it has one, since servers know those. */
static const struct {
    const char *type, *unit;
} TYPES[LP_MEASURE_COUNT] = {{"alloc_objects", "count"}, {"alloc_space", "bytes"},     {"peak_space", "bytes"},
                             {"inuse_space", "bytes"},   {"leaked_space", "bytes"},    {"cpu", "nanoseconds"},
                             {"delay", "nanoseconds"},   {"zone_time", "nanoseconds"}, {"wait_time", "nanoseconds"}};

struct writer {
    const struct lp_catalog *catalog;
    struct lp_buffer bytes;
    struct lp_strings texts;
    struct lp_map functions, locations, mappings; /* those that have been written */
    LP_VECTOR(enum lp_measure) measures;
    LP_VECTOR(uint64_t) path; /* of the next sample, from the innermost location out */
};

struct values {
    uint64_t of[LP_MEASURE_COUNT];
};

#define PUT(writer, field, item)                                                                                       \
    lp_pack_message(&(writer)->bytes, &(Pprof__Profile){PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor),          \
                                                        .n_##field = 1, .field = (__typeof__(item)[]){item}}           \
                                           .base)

static int64_t text_id(struct writer *writer, const char *text) {
    char *valid = lp_text_valid_utf8(text);
    uint32_t id = lp_strings_intern(&writer->texts, valid);
    free(valid);
    return id;
}

static int64_t string_id(struct writer *writer, uint32_t string) {
    return text_id(writer, lp_catalog_text(writer->catalog, string));
}

/* Gives the key the next id, and says whether it had none. */
static bool is_new(struct lp_map *known, uint64_t key, uint64_t *id) {
    if ((*id = lp_map_get(known, key)))
        return false;
    lp_map_put(known, key, *id = known->count + 1);
    return true;
}

/* Addresses are those in the file, so each mapping starts at 0. With these flags, pprof looks for no binary. */
static uint64_t mapping_id(struct writer *writer, uint32_t id) {
    const struct lp_module *module = &writer->catalog->modules.items[id];
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    if (!id || !is_new(&writer->mappings, id, &mapping.id))
        return mapping.id;
    char digits[2 * LP_BUILD_ID_MAX + 1] = "";
    for (size_t i = 0; i < module->build_id.size; i++)
        snprintf(digits + 2 * i, 3, "%02x", module->build_id.bytes[i]);
    mapping.memory_limit = module->kind == LP_MODULE_GENERATED ? INT64_MAX : UINT32_MAX;
    mapping.filename = string_id(writer, module->path);
    mapping.build_id = text_id(writer, digits);
    mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = mapping.has_inline_frames = true;
    PUT(writer, mapping, &mapping);
    return mapping.id;
}

static uint64_t function_id(struct writer *writer, struct lp_location location) {
    Pprof__Function function = PPROF__FUNCTION__INIT;
    if (is_new(&writer->functions, lp_pair(location.function, location.file), &function.id)) {
        function.name = string_id(writer, location.function);
        function.filename = string_id(writer, location.file);
        PUT(writer, function, &function);
    }
    return function.id;
}

static void push_location(struct writer *writer, uint64_t key, const struct lp_frame *frame,
                          const struct lp_location *places) {
    Pprof__Location location = PPROF__LOCATION__INIT;
    if (is_new(&writer->locations, key, &location.id)) {
        Pprof__Line *lines = lp_allocate(frame->location_count, sizeof *lines);
        location.line = (Pprof__Line **)lp_allocate(frame->location_count, sizeof(Pprof__Line *));
        for (size_t i = 0; i < frame->location_count; i++) {
            pprof__line__init(location.line[location.n_line++] = &lines[i]);
            lines[i].function_id = function_id(writer, places[i]);
            lines[i].line = places[i].line;
        }
        location.mapping_id = mapping_id(writer, frame->module);
        location.address = frame->address;
        PUT(writer, location, &location);
        free((void *)location.line);
        free(lines);
    }
    LP_VECTOR_PUSH(&writer->path, location.id);
}

static void push_stack(struct writer *writer, uint32_t stack) {
    const struct lp_catalog *catalog = writer->catalog;
    for (stack = stack ? stack : LP_MARKER_TRUNCATED; stack; stack = catalog->stacks.items[stack].caller) {
        uint32_t id = catalog->stacks.items[stack].frame;
        const struct lp_frame *frame = &catalog->frames.items[id];
        push_location(writer, id, frame, &catalog->locations.items[frame->first_location]);
    }
}

static void push_zone(struct writer *writer, uint32_t id) {
    struct lp_location place = lp_zone_location(writer->catalog, &writer->catalog->zones.items[id]);
    place.function = writer->catalog->zones.items[id].name;
    push_location(writer, lp_pair(1, id), &(struct lp_frame){.location_count = 1}, &place);
}

static void add_label(struct writer *writer, Pprof__Sample *sample, const char *key, const char *text) {
    if (!*text)
        return;
    Pprof__Label *label = sample->label[sample->n_label++];
    pprof__label__init(label);
    label->key = text_id(writer, key);
    label->str = text_id(writer, text);
}

/* Ids are texts, since pprof would take a number for a quantity. */
static void add_labels(struct writer *writer, Pprof__Sample *sample, uint32_t process, uint32_t thread) {
    const struct lp_catalog *catalog = writer->catalog;
    char id[16];
    snprintf(id, sizeof id, "%u", catalog->processes.items[process].pid);
    add_label(writer, sample, "process", lp_process_name(catalog, process));
    add_label(writer, sample, "pid", id);
    if (catalog->parts.count > 1)
        add_label(writer, sample, "capture", lp_part_name(catalog, catalog->processes.items[process].part));
    snprintf(id, sizeof id, "%u", catalog->threads.items[thread].tid);
    add_label(writer, sample, "thread", lp_catalog_text(catalog, catalog->threads.items[thread].name));
    add_label(writer, sample, "tid", catalog->threads.items[thread].tid ? id : "");
}

static bool has_any(const struct writer *writer, const struct values *values) {
    uint64_t any = 0;
    LP_VECTOR_EACH (measure, &writer->measures)
        any |= values->of[*measure];
    return any;
}

/* Of the path, which it empties. The process and the thread may be 0. */
static void put_sample(struct writer *writer, uint32_t process, uint32_t thread, const struct values *values) {
    Pprof__Label labels[5], *places[] = {labels, labels + 1, labels + 2, labels + 3, labels + 4};
    int64_t numbers[LP_MEASURE_COUNT];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.location_id = writer->path.items;
    sample.n_location_id = writer->path.count;
    sample.value = numbers;
    sample.label = places;
    LP_VECTOR_EACH (measure, &writer->measures)
        numbers[sample.n_value++] = (int64_t)values->of[*measure];
    if (process)
        add_labels(writer, &sample, process, thread);
    PUT(writer, sample, &sample);
    writer->path.count = 0;
}

static void put_stack(struct writer *writer, uint32_t process, uint32_t thread, uint32_t stack, struct values values) {
    if (!has_any(writer, &values))
        return;
    push_stack(writer, stack);
    put_sample(writer, process, thread, &values);
}

static void put_stacks(struct writer *writer, const struct lp_profile *memory, const struct lp_cells *cells) {
    LP_VECTOR_EACH (cell, &cells->list)
        put_stack(writer, writer->catalog->threads.items[cell->thread].process, cell->thread, cell->stack,
                  (struct values){{cell->of[LP_CELL_ALLOCATIONS],
                                   cell->of[LP_CELL_ALLOCATED_BYTES], [LP_MEASURE_CPU] = cell->of[LP_CELL_CPU],
                                   cell->of[LP_CELL_LOCK_WAIT]}});
    LP_VECTOR_EACH (held, &memory->holdings)
        put_stack(
            writer, held->process, 0, held->stack,
            (struct values){{[LP_MEASURE_PEAK_BYTES] = held->process == memory->peak_process ? held->peak_bytes : 0,
                             held->unfreed_bytes,
                             held->leaked_bytes}});
}

static void put_zones(struct writer *writer, const struct lp_zone_profile *zones) {
    for (uint32_t id = 1; id < zones->paths.count; id++) {
        for (uint32_t path = id; path; path = zones->paths.items[path].outer)
            push_zone(writer, zones->paths.items[path].zone);
        put_sample(writer, 0, 0, &(struct values){{[LP_MEASURE_ZONE_TIME] = zones->paths.items[id].self}});
    }
}

static void put_waits(struct writer *writer, const struct lp_zone_profile *zones) {
    LP_VECTOR_EACH (wait, &zones->waits) {
        push_zone(writer, wait->zone);
        push_stack(writer, wait->stack);
        put_sample(writer, 0, 0, &(struct values){{[LP_MEASURE_WAIT_TIME] = wait->time}});
    }
}

static Pprof__ValueType type_of(struct writer *writer, enum lp_measure measure) {
    return (Pprof__ValueType){PROTOBUF_C_MESSAGE_INIT(&pprof__value_type__descriptor),
                              text_id(writer, TYPES[measure].type), text_id(writer, TYPES[measure].unit)};
}

static void put_header(struct writer *writer, const struct lp_profile *profile, enum lp_measure usual) {
    const struct lp_catalog *catalog = writer->catalog;
    const struct lp_period *period = &profile->selection->period;
    uint64_t end = lp_period_end(period, catalog);
    LP_VECTOR_EACH (measure, &writer->measures) {
        Pprof__ValueType type = type_of(writer, *measure);
        PUT(writer, sample_type, &type);
    }
    Pprof__Profile header = PPROF__PROFILE__INIT;
    Pprof__ValueType period_type = type_of(writer, usual);
    header.time_nanos = (int64_t)(catalog->recording.started_at + period->from.time);
    header.duration_nanos = (int64_t)(end - LP_MIN(end, period->from.time));
    header.period_type = &period_type;
    header.period = usual == LP_MEASURE_CPU ? (int64_t)catalog->recording.sample_period : 1;
    header.default_sample_type = period_type.type;
    lp_pack_message(&writer->bytes, &header.base);
    LP_VECTOR_EACH (warning, &catalog->warnings)
        PUT(writer, comment, text_id(writer, warning->message));
    /* pprof takes the first mapping for the program's. */
    for (uint32_t id = 1; id < catalog->modules.count && writer->mappings.count == 0; id++)
        if (catalog->modules.items[id].kind == LP_MODULE_FILE)
            mapping_id(writer, id);
}

static void finish(struct writer *writer, FILE *out) {
    struct lp_buffer packed = {0};
    for (uint32_t id = 0; id < lp_strings_count(&writer->texts); id++)
        PUT(writer, string_table, (char *)lp_strings_get(&writer->texts, id));
    lp_pack_gzip(&packed, writer->bytes.bytes, writer->bytes.size);
    fwrite(packed.bytes, 1, packed.size, out);
    lp_buffer_deinit(&packed);
    lp_buffer_deinit(&writer->bytes);
    lp_strings_deinit(&writer->texts);
    lp_map_deinit(&writer->functions);
    lp_map_deinit(&writer->locations);
    lp_map_deinit(&writer->mappings);
    LP_VECTOR_DEINIT(&writer->measures);
    LP_VECTOR_DEINIT(&writer->path);
}

void lp_export_pprof(struct lp_subject subject, const struct lp_breakdown *breakdown, enum lp_measure measure,
                     FILE *out) {
    struct writer writer = {subject.whole->catalog};
    for (enum lp_measure each = 0; each < LP_MEASURE_COUNT; each++)
        if (each == measure ||
            (measure == LP_MEASURE_COUNT && each < LP_MEASURE_ZONE_TIME && !lp_measure_lack(subject, each)))
            LP_VECTOR_PUSH(&writer.measures, each);
    put_header(&writer, subject.whole, measure == LP_MEASURE_COUNT ? lp_usual_measure(subject) : measure);
    if (measure == LP_MEASURE_ZONE_TIME)
        put_zones(&writer, &subject.whole->zones);
    else if (measure == LP_MEASURE_WAIT_TIME)
        put_waits(&writer, &subject.whole->zones);
    else
        put_stacks(&writer, subject.memory, &breakdown->cells);
    finish(&writer, out);
}
