/* The records of code that is instrumented, with limpet.h or with Tracy's C API. Context: signal-safe. */
#pragma once

#include <stdbool.h>

#include "wire/arena.h"
#include "wire/records.h"

enum {
    LP_SOURCE_ID_BITS = 12,
    LP_SOURCE_ID_MASK = (1 << LP_SOURCE_ID_BITS) - 1,
    LP_SCOPE_HAS_STACK = 1 << LP_SOURCE_ID_BITS,
    LP_SOURCE_TEXT_SIZE_MAX = 4096,
    LP_NOTE_TEXT_SIZE_MAX = 32000,
    LP_IMAGE_PIXELS_MAX = 960 * 540, /* about what one of Tracy's frames holds */
};

/* A place in the source. Gives the id in `detail` a meaning, for this ring, until it is given another. */
struct lp_source_record {
    struct lp_record record;
    uint32_t line, colour;
    char texts[]; /* a name that may be empty, the function and the file, each with its NUL */
};

/* A scope is one call of an instrumented zone. Its token, which is never 0, pairs its end with its beginning. */
struct lp_scope_record {
    uint64_t stamp;
    uint64_t fields; /* from the top: the token, 16 bits for the source's id and the flag, and a 16-bit stack id */
};

/* Each comment lists the values, and says what the text is. The drop-ins hold these numbers too
 * (agent/instrumentation/api.h). */
enum lp_note_kind {
    /* These are dropped in a pause, and while instrumentation is turned off. */
    LP_NOTE_FRAME,       /* the series */
    LP_NOTE_FRAME_BEGIN, /* the series */
    LP_NOTE_IMAGE,       /* width << 16 | height, frames ago << 1 | is flipped, offset; a part of its RGBA pixels */
    LP_NOTE_PLOT,        /* a double; the plot */
    LP_NOTE_MESSAGE,     /* severity, colour; the message */
    LP_NOTE_ALLOCATE,    /* address, size; the pool */
    LP_NOTE_LOCK_WANT,   /* lock, as a reader. The source is the lock's own */
    LP_NOTE_LOCK_MARK,   /* lock */

    /* These end or describe what may have been recorded. */
    LP_NOTE_FIRST_ALWAYS_SENT,
    LP_NOTE_ZONE_VALUE = LP_NOTE_FIRST_ALWAYS_SENT, /* token, value, has no sign */
    LP_NOTE_ZONE_COLOUR,                            /* token, colour */
    LP_NOTE_ZONE_NAME,                              /* token; the name */
    LP_NOTE_ZONE_TEXT,                              /* token; the text */
    LP_NOTE_FRAME_END,                              /* the series */
    LP_NOTE_PLOT_STYLE,                             /* format, has steps | is filled << 1, colour; the plot */
    LP_NOTE_APP_INFO,                               /* the information */
    LP_NOTE_FREE,                                   /* address; the pool */
    LP_NOTE_DISCARD,                                /* the pool */
    LP_NOTE_THREAD_NAME,                            /* the name */
    LP_NOTE_FIBER,                                  /* its identity, or 0 for the thread itself; its name */
    LP_NOTE_SWITCH,                                 /* whether instrumentation is on from now */
    LP_NOTE_LOCK_TAKE,                              /* as LP_NOTE_LOCK_WANT */
    LP_NOTE_LOCK_RELEASE,                           /* lock */
    LP_NOTE_LOCK_NAME,                              /* lock; the name */
    LP_NOTE_LOCK_END,                               /* lock */

    /* A GPU's queries are answered late, so all are sent. The first value is the context. */
    LP_NOTE_GPU_CONTEXT,     /* ticks, the API << 32 | nanoseconds in a tick as a float */
    LP_NOTE_GPU_NAME,        /* the name */
    LP_NOTE_GPU_BEGIN,       /* query */
    LP_NOTE_GPU_END,         /* query */
    LP_NOTE_GPU_TIME,        /* query, ticks */
    LP_NOTE_GPU_SYNC,        /* ticks */
    LP_NOTE_GPU_CALIBRATION, /* ticks, the nanoseconds since the last one */
    LP_NOTE_KIND_COUNT
};

/* A lock is known by a number that no address can be. */
static const uint64_t LP_ANNOUNCED_LOCK = (uint64_t)1 << 62, LP_ANNOUNCED_LOCK_IS_SHARED = 1;

/* `detail` is the kind. */
struct lp_note_record {
    struct lp_record record;
    uint64_t values[3];
    uint16_t source, stack;
    uint8_t has_source, has_stack, is_muted; /* the last says that a note of the first group would be dropped */
    _Alignas(8) char text[];                 /* without a NUL */
};

static inline bool lp_image_is_usable(uint64_t width, uint64_t height) {
    return width && height && width % 4 == 0 && height % 4 == 0 && width * height <= LP_IMAGE_PIXELS_MAX;
}

/* The mailbox answers an LP_RECORD_TOTALS_REQUEST with an array of these, as limpet.h has them. */
struct lp_frame_total {
    char name[64];
    uint64_t count, time;
};

enum {
    LP_FRAME_TOTALS_MAX = LP_MAILBOX_PART_SIZE / sizeof(struct lp_frame_total)
};
