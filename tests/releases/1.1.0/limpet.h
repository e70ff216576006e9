/* Zones, frames, plots, messages and pools for limpet's timeline, from C99 and C++11.
 *
 * There is nothing to link. The macros do nothing until `limpet run` or `limpet attach` records the program, and
 * defining LIMPET_DISABLE removes them. Otherwise each evaluates its arguments once, whether it is recorded or not.
 *
 *   LIMPET_ZONE("name");               times the rest of the enclosing block; the name is a literal
 *   LIMPET_ZONE_VALUE("name", 42);     the same, with an integer
 *   LIMPET_ZONE_TEXT("name", path);    the same, with a string
 *   LIMPET_FUNCTION();                 the same, named after the function
 *   LIMPET_BEGIN(zone, "name");        declares `zone`, which lasts until LIMPET_END(zone): for C under MSVC
 *
 *   LIMPET_FRAME();                    ends a frame, and begins the next
 *   LIMPET_FRAME_NAMED(name);          the same in another series of frames
 *   LIMPET_FRAME_BEGIN(name);          a frame of a series with gaps, until LIMPET_FRAME_END(name)
 *   LIMPET_FRAME_TOTALS(totals, room)  fills in the zones of the latest frame, longest first, and says how many
 *
 *   LIMPET_PLOT(name, 0.5);
 *   LIMPET_MESSAGE(LIMPET_WARNING, text);
 *   LIMPET_APP_INFO(text);             a fact about the whole run, such as a version
 *
 *   LIMPET_ALLOC(pool, block, size);   a block of the pool with that name, until LIMPET_FREE(pool, block)
 *   LIMPET_DISCARD(pool);              frees all its blocks
 *
 *   LIMPET_ENABLE(0);                  turns all this off in the whole process; 1 turns it on again
 *   LIMPET_IS_ON()                     whether it is on, and limpet is there
 *
 * Ownership: strings are copied during the call. Context: any thread, and signal handlers; errno is left alone. */
#ifndef LIMPET_H
#define LIMPET_H

#include <stddef.h>
#include <stdint.h>

enum limpet_severity {
    LIMPET_TRACE,
    LIMPET_DEBUG,
    LIMPET_INFO,
    LIMPET_WARNING,
    LIMPET_ERROR,
    LIMPET_FATAL
};

/* The calls of one zone that ended within a frame, on any thread. */
struct limpet_total {
    char name[64];
    uint64_t count, nanoseconds;
};

/* All that follows is for the macros. Programs that were built with it keep working. So struct limpet_agent may
 * grow at its end, which `size` tells, and any other change to a struct needs a new name for limpet_link_1. */

struct limpet_source {
    const char *name; /* NULL for the function's */
    const char *function, *file;
    uint32_t line, colour;
};

struct limpet_agent {
    volatile int32_t is_on;
    uint32_t size;
    uint32_t (*begin)(const struct limpet_source *source); /* 0 if it is not recorded */
    void (*end)(uint32_t zone);
    void (*value)(uint32_t zone, int64_t value);
    void (*text)(uint32_t zone, const char *text);
    void (*frame)(const char *name);
    void (*frame_begin)(const char *name);
    void (*frame_end)(const char *name);
    size_t (*frame_totals)(struct limpet_total *totals, size_t room);
    void (*plot)(const char *name, const double *value);
    void (*message)(int severity, const char *text);
    void (*app_info)(const char *text);
    void (*allocate)(const char *pool, uintptr_t block, size_t size);
    void (*release)(const char *pool, uintptr_t block);
    void (*discard)(const char *pool);
    void (*enable)(int is_enabled);
};

/* Each executable and library has one, which the agent finds by an ELF note or by its section, and fills in. */
struct limpet_link {
    const struct limpet_agent *volatile agent;
    volatile int32_t is_disabled; /* for an agent that comes later */
};

#if defined LIMPET_DISABLE || !(defined __ELF__ || defined _WIN32)

/* Within sizeof, a lambda would be an error, and clang would warn of a static function that has no other caller. */
#define LIMPET_UNUSED_(value) ((void)(0 && ((void)(value), 0)))
#define LIMPET_ZONE(name) ((void)0)
#define LIMPET_ZONE_VALUE(name, value) LIMPET_UNUSED_(value)
#define LIMPET_ZONE_TEXT(name, text) LIMPET_UNUSED_(text)
#define LIMPET_FUNCTION() ((void)0)
#define LIMPET_BEGIN(zone, name) ((void)0)
#define LIMPET_END(zone) ((void)0)
#define LIMPET_FRAME() ((void)0)
#define LIMPET_FRAME_NAMED(name) LIMPET_UNUSED_(name)
#define LIMPET_FRAME_BEGIN(name) LIMPET_UNUSED_(name)
#define LIMPET_FRAME_END(name) LIMPET_UNUSED_(name)
#define LIMPET_FRAME_TOTALS(totals, room) (0 * sizeof((void)(totals), (void)(room), 0))
#define LIMPET_PLOT(name, value) (LIMPET_UNUSED_(name), LIMPET_UNUSED_(value))
#define LIMPET_MESSAGE(severity, text) (LIMPET_UNUSED_(severity), LIMPET_UNUSED_(text))
#define LIMPET_APP_INFO(text) LIMPET_UNUSED_(text)
#define LIMPET_ALLOC(pool, block, size) (LIMPET_UNUSED_(pool), LIMPET_UNUSED_(block), LIMPET_UNUSED_(size))
#define LIMPET_FREE(pool, block) (LIMPET_UNUSED_(pool), LIMPET_UNUSED_(block))
#define LIMPET_DISCARD(pool) LIMPET_UNUSED_(pool)
#define LIMPET_ENABLE(is_enabled) LIMPET_UNUSED_(is_enabled)
#define LIMPET_IS_ON() 0

#else

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __ELF__
/* One group, so that the linker keeps one note, and only while the link is used. */
__asm__(".ifndef limpet_link_1\n"
        ".pushsection .bss.limpet_link_1, \"awG\", %nobits, limpet_link_1, comdat\n"
        ".weak limpet_link_1\n"
        ".hidden limpet_link_1\n"
        ".type limpet_link_1, %object\n"
        ".size limpet_link_1, 16\n"
        ".balign 8\n"
        "limpet_link_1: .zero 16\n"
        ".popsection\n"
        ".pushsection .note.limpet, \"aG\", %note, limpet_link_1, comdat\n"
        ".balign 4\n"
        ".long 7, 4, 1\n"
        ".asciz \"limpet\"\n"
        ".balign 4\n"
        ".long limpet_link_1 - .\n"
        ".popsection\n"
        ".endif");
extern __attribute__((visibility("hidden"))) struct limpet_link limpet_link_1;
#elif defined _MSC_VER
#pragma section(".limpet", read, write)
__declspec(allocate(".limpet")) __declspec(selectany) struct limpet_link limpet_link_1 = {0, 0};
#else
__attribute__((section(".limpet"), selectany)) struct limpet_link limpet_link_1 = {0, 0};
#endif

#ifdef __cplusplus
}
#define LIMPET_CAST_(type, value) static_cast<type>(value)
#define LIMPET_ADDRESS_(block) reinterpret_cast<uintptr_t>(static_cast<const volatile void *>(block))
#define LIMPET_NULL_ nullptr
#else
#define LIMPET_CAST_(type, value) ((type)(value))
#define LIMPET_ADDRESS_(block) ((uintptr_t)(block))
#define LIMPET_NULL_ NULL
#endif

#ifdef __GNUC__
#define LIMPET_INLINE_ static inline __attribute__((always_inline, unused))
#else
#define LIMPET_INLINE_ static __forceinline
#endif

LIMPET_INLINE_ int limpet_is_on_(void) {
    const struct limpet_agent *limpet_agent_ = limpet_link_1.agent;
    return limpet_agent_ && limpet_agent_->is_on;
}

LIMPET_INLINE_ uint32_t limpet_begin_(const struct limpet_source *limpet_source_) {
    return limpet_is_on_() ? limpet_link_1.agent->begin(limpet_source_) : 0;
}

LIMPET_INLINE_ void limpet_end_(const uint32_t *limpet_zone_) {
    if (*limpet_zone_)
        limpet_link_1.agent->end(*limpet_zone_);
}

LIMPET_INLINE_ uint32_t limpet_with_value_(uint32_t limpet_zone_, int64_t limpet_value_) {
    if (limpet_zone_)
        limpet_link_1.agent->value(limpet_zone_, limpet_value_);
    return limpet_zone_;
}

LIMPET_INLINE_ uint32_t limpet_with_text_(uint32_t limpet_zone_, const char *limpet_text_) {
    if (limpet_zone_)
        limpet_link_1.agent->text(limpet_zone_, limpet_text_);
    return limpet_zone_;
}

LIMPET_INLINE_ void limpet_ignore_(const char *limpet_text_) {
    (void)limpet_text_;
}

LIMPET_INLINE_ size_t limpet_frame_totals_(struct limpet_total *limpet_totals_, size_t limpet_room_) {
    return limpet_is_on_() ? limpet_link_1.agent->frame_totals(limpet_totals_, limpet_room_) : 0;
}

LIMPET_INLINE_ void limpet_enable_(int limpet_is_enabled_) {
    limpet_link_1.is_disabled = !limpet_is_enabled_;
    if (limpet_link_1.agent)
        limpet_link_1.agent->enable(limpet_is_enabled_);
}

#define LIMPET_JOIN_(first, second) first##second

#ifdef __cplusplus
namespace {
struct limpet_scope_ {
    uint32_t zone;
    ~limpet_scope_() {
        limpet_end_(&zone);
    }
};

/* With a type that has linkage, gcc makes a static of an inline function a unique symbol, which defeats dlclose(). */
struct limpet_place_ {
    limpet_source source;
};
} // namespace

/* Files share the statics of an inline function by name, so that must not come from a counter. */
#define LIMPET_ZONE_(id, name, with, detail)                                                                           \
    limpet_scope_ LIMPET_JOIN_(limpet_zone_, id){0};                                                                   \
    do {                                                                                                               \
        LIMPET_SOURCE_(limpet_here_, name);                                                                            \
        LIMPET_JOIN_(limpet_zone_, id).zone = limpet_begin_(&limpet_here_.source);                                     \
        (void)with(LIMPET_JOIN_(limpet_zone_, id).zone, detail);                                                       \
    } while (0)
#else
struct limpet_place_ {
    struct limpet_source source;
};

#define LIMPET_ZONE_(id, name, with, detail)                                                                           \
    LIMPET_SOURCE_(LIMPET_JOIN_(limpet_source_, id), name);                                                            \
    const uint32_t LIMPET_JOIN_(limpet_zone_, id) __attribute__((cleanup(limpet_end_), unused)) =                      \
        with(limpet_begin_(&LIMPET_JOIN_(limpet_source_, id).source), detail)
#endif

#define LIMPET_SOURCE_(variable, name)                                                                                 \
    static const struct limpet_place_ variable = {{name, __func__, __FILE__, __LINE__, 0}}
#define LIMPET_AS_IT_IS_(zone, nothing) zone

/* The agent is called from the program's own line, so that no function of this file is in its stacks. It also hears of
 * ends while it is turned off. The text is evaluated within the call, since it may be part of a C++ temporary. */
#define LIMPET_TELL_(condition, function, text, type, value, ...)                                                      \
    do {                                                                                                               \
        type const limpet_value_ = (value);                                                                            \
        (void)limpet_value_;                                                                                           \
        if (condition)                                                                                                 \
            limpet_link_1.agent->function(__VA_ARGS__);                                                                \
        else                                                                                                           \
            limpet_ignore_(text);                                                                                      \
    } while (0)
#define LIMPET_TELL_TEXT_(condition, function, text) LIMPET_TELL_(condition, function, text, int, 0, text)

#define LIMPET_ZONE(name) LIMPET_ZONE_(__COUNTER__, "" name, LIMPET_AS_IT_IS_, 0)
#define LIMPET_ZONE_VALUE(name, value)                                                                                 \
    LIMPET_ZONE_(__COUNTER__, "" name, limpet_with_value_, LIMPET_CAST_(int64_t, value))
#define LIMPET_ZONE_TEXT(name, text) LIMPET_ZONE_(__COUNTER__, "" name, limpet_with_text_, text)
#define LIMPET_FUNCTION() LIMPET_ZONE_(__COUNTER__, LIMPET_NULL_, LIMPET_AS_IT_IS_, 0)
#define LIMPET_BEGIN(zone, name)                                                                                       \
    LIMPET_SOURCE_(limpet_source_of_##zone, "" name);                                                                  \
    const uint32_t zone = limpet_begin_(&limpet_source_of_##zone.source)
#define LIMPET_END(zone) limpet_end_(&(zone))

#define LIMPET_FRAME() LIMPET_FRAME_NAMED(LIMPET_NULL_)
#define LIMPET_FRAME_NAMED(name) LIMPET_TELL_TEXT_(limpet_is_on_(), frame, name)
#define LIMPET_FRAME_BEGIN(name) LIMPET_TELL_TEXT_(limpet_is_on_(), frame_begin, name)
#define LIMPET_FRAME_END(name) LIMPET_TELL_TEXT_(limpet_link_1.agent, frame_end, name)
#define LIMPET_FRAME_TOTALS(totals, room) limpet_frame_totals_(totals, room)

#define LIMPET_PLOT(name, value)                                                                                       \
    LIMPET_TELL_(limpet_is_on_(), plot, name, double, LIMPET_CAST_(double, value), name, &limpet_value_)
#define LIMPET_MESSAGE(severity, text) LIMPET_TELL_(limpet_is_on_(), message, text, int, severity, limpet_value_, text)
#define LIMPET_APP_INFO(text) LIMPET_TELL_TEXT_(limpet_link_1.agent, app_info, text)

#define LIMPET_ALLOC(pool, block, size)                                                                                \
    do {                                                                                                               \
        const size_t limpet_size_ = (size);                                                                            \
        LIMPET_TELL_(limpet_is_on_(), allocate, pool, uintptr_t, LIMPET_ADDRESS_(block), pool, limpet_value_,          \
                     limpet_size_);                                                                                    \
    } while (0)
#define LIMPET_FREE(pool, block)                                                                                       \
    LIMPET_TELL_(limpet_link_1.agent, release, pool, uintptr_t, LIMPET_ADDRESS_(block), pool, limpet_value_)
#define LIMPET_DISCARD(pool) LIMPET_TELL_TEXT_(limpet_link_1.agent, discard, pool)

#define LIMPET_ENABLE(is_enabled) limpet_enable_((is_enabled) ? 1 : 0)
#define LIMPET_IS_ON() limpet_is_on_()

#endif
#endif
