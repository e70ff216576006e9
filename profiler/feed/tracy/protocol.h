/* All that differs between the versions of Tracy's protocol: a column for each.
 * Context: any thread. */
#pragma once

#include <stdint.h>

/* First come facts, and then the numbers of the events that limpet sends. With short forms, the time of a zone or a
 * sample and the length of a loose string are as narrow as they can be, and a sample's thread comes before its time.
 * The first two versions get no GPU zones, at which their tracy-capture aborts. */
// clang-format off
#define LP_TRACY_RELEASES                 "0.9.1", "0.10", "0.11.1", "0.12", "0.13", "0.14"
#define LP_TRACY_TABLE(X) \
    X(NUMBER,                     63,  64,  69,  74,  76,  82) \
    X(WELCOME_DELAY_SIZE,          8,   8,   8,   8,   0,   0) \
    X(FIBER_GROUP_SIZE,            0,   0,   4,   4,   4,   4) \
    X(SWITCH_EXTRA_SIZE,           0,   0,   0,   3,   3,   3) \
    X(MESSAGE_META_SIZE,           0,   0,   0,   0,   0,   1) \
    X(HAS_SHORT_FORMS,             0,   0,   0,   0,   0,   1) \
    X(HIGHEST_GPU_API,             0,   0,   5,   8,   9,  10) \
    X(QUERY_EXTERNAL_NAME,        10,  10,   8,   8,   8,   8) \
    X(QUERY_FRAME,                 9,   9,  10,  10,  10,  10) \
    X(ZONE_TEXT,                   0,   0,   0,   0,   0,   0) \
    X(ZONE_NAME,                   1,   1,   1,   1,   1,   1) \
    X(MESSAGE,                     2,   2,   2,   2,   2,   2) \
    X(APP_INFO,                    6,   6,   6,   6,   6,   6) \
    X(ZONE_BEGIN_INLINE,           7,   7,   7,   7,   7,   7) \
    X(ZONE_BEGIN_INLINE_STACKED,   8,   8,   8,   8,   8,   8) \
    X(SERIAL_STACK,                9,   9,   9,   9,   9,   9) \
    X(STACK,                      10,  10,  10,  10,  10,  10) \
    X(SAMPLE,                     12,  12,  12,  12,  12,  12) \
    X(IMAGE,                      14,  14,  14,  14,  14,  18) \
    X(ZONE_BEGIN,                 15,  15,  15,  15,  15,  19) \
    X(ZONE_BEGIN_STACKED,         16,  16,  16,  16,  16,  22) \
    X(ZONE_END,                   17,  17,  17,  17,  17,  25) \
    X(LOCK_WAIT,                  18,  18,  18,  18,  18,  28) \
    X(LOCK_OBTAIN,                19,  19,  19,  19,  19,  29) \
    X(LOCK_RELEASE,               20,  20,  20,  20,  20,  30) \
    X(SHARED_WAIT,                21,  21,  21,  21,  21,  31) \
    X(SHARED_OBTAIN,              22,  22,  22,  22,  22,  32) \
    X(SHARED_RELEASE,             23,  23,  23,  23,  23,  33) \
    X(LOCK_NAME,                  24,  24,  24,  24,  24,  34) \
    X(ALLOC,                      25,  25,  25,  25,  25,  35) \
    X(ALLOC_NAMED,                26,  26,  26,  26,  26,  36) \
    X(FREE,                       27,  27,  27,  27,  27,  37) \
    X(FREE_NAMED,                 28,  28,  28,  28,  28,  38) \
    X(ALLOC_STACKED,              29,  29,  29,  29,  29,  39) \
    X(ALLOC_STACKED_NAMED,        30,  30,  30,  30,  30,  40) \
    X(GPU_BEGIN,                  33,  33,  33,  35,  35,  45) \
    X(GPU_END,                    37,  37,  37,  39,  39,  49) \
    X(PLOT_POINT,                 45,  45,  45,  47,  47,  57) \
    X(CONTEXT_SWITCH,             46,  46,  46,  48,  48,  58) \
    X(GPU_TIME,                   48,  48,  48,  50,  50,  60) \
    X(GPU_NAME,                   49,  49,  49,  51,  51,  61) \
    X(FRAME_COUNT,                50,  50,  50,  52,  53,  63) \
    X(SYMBOL,                     51,  51,  51,  53,  54,  64) \
    X(FIBER_ENTER,                55,  55,  55,  57,  58,  68) \
    X(FIBER_LEAVE,                56,  56,  56,  58,  59,  69) \
    X(TERMINATE,                  57,  57,  57,  59,  60,  73) \
    X(KEEP_ALIVE,                 58,  58,  58,  60,  61,  74) \
    X(THREAD_CONTEXT,             59,  59,  59,  61,  62,  75) \
    X(CRASH,                      61,  61,  62,  64,  65,  78) \
    X(CRASH_REPORT,               62,  62,  63,  65,  66,  79) \
    X(ZONE_COLOUR,                64,  64,  65,  67,  68,  81) \
    X(ZONE_VALUE,                 65,  65,  66,  68,  69,  82) \
    X(FRAME_MARK,                 66,  66,  67,  69,  70,  83) \
    X(SOURCE_LOCATION,            70,  70,  71,  73,  74,  87) \
    X(LOCK_ANNOUNCE,              71,  71,  72,  74,  75,  88) \
    X(LOCK_TERMINATE,             72,  72,  73,  75,  76,  89) \
    X(LOCK_MARK,                  73,  73,  74,  76,  77,  90) \
    X(GPU_CONTEXT,                78,  78,  79,  81,  82,  95) \
    X(STACK_FRAME,                79,  79,  80,  82,  83,  96) \
    X(TID_TO_PID,                 81,  82,  83,  85,  86,  99) \
    X(PLOT_CONFIG,                88,  89,  90,  92,  93, 106) \
    X(ACK,                        90,  91,  92,  94,  95, 108) \
    X(NO_SOURCE,                  91,  92,  93,  95,  96, 109) \
    X(NO_CODE,                    92,  93,  94,  96,  97, 110) \
    X(FIRST_STRING,               94,  95,  96,  98,  99, 112) \
    X(SECOND_STRING,              95,  96,  97,  99, 100, 113) \
    X(POOL,                       96,  97,  98, 100, 101, 116) \
    X(STRING,                     97,  98, 100, 102, 104, 119) \
    X(THREAD_NAME,                98,  99, 101, 103, 105, 120) \
    X(PLOT_NAME,                  99, 100, 102, 104, 106, 121) \
    X(INLINE_LOCATION,           100, 101, 103, 105, 107, 122) \
    X(ADDRESSES,                 101, 102, 104, 106, 108, 123) \
    X(FRAME_NAME,                103, 104, 106, 108, 110, 125) \
    X(IMAGE_DATA,                104, 105, 107, 109, 111, 126) \
    X(EXTERNAL_NAME,             105, 106, 108, 110, 112, 127) \
    X(EXTERNAL_THREAD_NAME,      106, 107, 109, 111, 113, 128) \
    X(CODE,                      107, 108, 110, 112, 114, 129) \
    X(SOURCE,                    108, 109, 111, 113, 115, 130) \
    X(FIBER_NAME,                109, 110, 112, 114, 116, 131)
// clang-format on

#define LP_TRACY_NAME_ROW(name, ...) LP_TRACY_##name,
enum lp_tracy_row {
    LP_TRACY_TABLE(LP_TRACY_NAME_ROW) LP_TRACY_ROW_COUNT
};

enum {
    LP_TRACY_VERSION_COUNT = 6,
    LP_TRACY_PORT = 8086
};

struct lp_tracy_protocol {
    const char *release;
    uint8_t of[LP_TRACY_ROW_COUNT];
};

/* Oldest first. pre: index < LP_TRACY_VERSION_COUNT. */
struct lp_tracy_protocol lp_tracy_protocol(unsigned index);

/* As in "63 (0.9.1), 64 (0.10) and so on". The caller frees it. */
char *lp_tracy_list_versions(void);
