/* The process's mappings, as /proc lists them. Context: signal-safe. It holds a descriptor while it reads. */
#pragma once

#include "agent/guest.h"

struct lp_mapping {
    struct lp_range range;
    bool is_readable, is_writable, is_executable, is_shared;
    const char *name; /* perhaps only its start; valid during the visit */
};

/* Its name lies in the line. */
struct lp_mapping lp_parse_mapping(const char *line);

typedef void lp_mapping_visitor(const struct lp_mapping *mapping, void *context);

/* In order of address. False if /proc does not tell. */
bool lp_each_mapping(lp_mapping_visitor *visit, void *context);

/* The same, with the mappings of qemu-user itself. */
bool lp_each_host_mapping(lp_mapping_visitor *visit, void *context);

static inline bool lp_mapping_is_named(const struct lp_mapping *mapping, const char *start) {
    return strncmp(mapping->name, start, strlen(start)) == 0;
}

static inline bool lp_mapping_is_arena(const struct lp_mapping *mapping) {
    return lp_mapping_is_named(mapping, "/memfd:limpet");
}
