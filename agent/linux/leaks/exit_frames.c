#include "agent/linux/leaks/exit_frames.h"

#include "agent/linux/dynamic.h"
#include "agent/linux/leaks/frames.h"
#include "agent/linux/leaks/requests.h"
#include "agent/linux/next.h"
#include "agent/modules.h"

/* The stack pointer of the caller of this function of libc's, if only libc and the agent lie between; or 0. */
static uintptr_t find_caller_of(const char *name, struct lp_frame_cursor at) {
    uintptr_t function = (uintptr_t)lp_object_function(lp_next.libc, name);
    struct lp_frame_layout frame;
    while ((lp_is_libc_code(at.pc) || lp_is_agent_code(at.pc)) && lp_leave_frame(&at, &frame) == LP_FRAME_LEFT)
        if (frame.function == function)
            return at.sp;
    return 0;
}

bool lp_is_in_daemon(uintptr_t frame) {
    return find_caller_of("daemon", lp_frame_of_caller(frame)) != 0;
}

struct lp_range lp_leave_exit_frames_out(struct lp_roots *roots) {
    static const char *const endings[] = {"exit", "quick_exit", "daemon"};
    struct lp_frame_cursor at = lp_frame_of_caller(roots->exit_frame);
    struct lp_frame_layout frame;
    uintptr_t end = 0;
    for (size_t i = 0; i < LP_COUNT(endings) && !end; i++)
        end = find_caller_of(endings[i], at);
    while ((at.sp < end || lp_is_agent_code(at.pc)) && lp_leave_frame(&at, &frame) == LP_FRAME_LEFT) {
        lp_roots_add_hole(roots, frame.below);
        lp_roots_add_hole(roots, frame.above);
    }
    return lp_range_has(at.home, at.sp) ? (struct lp_range){at.sp, at.home.end} : (struct lp_range){0};
}

/* 0 unless the array begins with a string. An array of char may also be storage for an object, which begins with a
 * small number or an address. */
static size_t length_of_string(struct lp_range array) {
    enum {
        LEAST_LENGTH = 2
    };
    const uint8_t *text = (const uint8_t *)array.start;
    size_t length = strnlen((const char *)text, array.end - array.start);
    for (size_t i = 0; i < length; i++)
        if ((text[i] < ' ' && !strchr("\t\n\r\033", text[i])) || (text[i] > '~' && i < LEAST_LENGTH))
            return 0;
    return length >= LEAST_LENGTH && !lp_os_can_read(lp_word_at(array.start)) ? length : 0;
}

/* As an arena's cursor or its objects would be. */
static bool is_pointed_into(const struct lp_roots *roots, struct lp_range part, struct lp_range array,
                            struct lp_range callers) {
    for (uintptr_t at = roots->parking->threads[0].sp; at + sizeof at <= callers.end; at += sizeof at) {
        bool is_live = !lp_range_has(array, at) && lp_range_has(part, lp_word_at(at));
        for (size_t i = 0; i < roots->hole_count && is_live; i++)
            is_live = !lp_range_has(roots->holes[i], at);
        if (is_live)
            return true;
    }
    return false;
}

static void leave_text_of_frame_out(struct lp_roots *roots, const struct lp_frame_cursor *at, uintptr_t cfa,
                                    struct lp_range callers) {
    const struct lp_mailbox *mailbox = lp_ask_for_scan(LP_REQUEST_CHAR_ARRAYS, at->pc, NULL);
    const uintptr_t bases[LP_BASE_COUNT] = {[LP_BASE_CFA] = cfa, [LP_BASE_SP] = at->sp, [LP_BASE_FP] = at->fp};
    for (size_t i = 0; mailbox && i < lp_least(mailbox->size, LP_CHAR_ARRAYS_MAX); i++) {
        struct lp_char_array found = ((const struct lp_char_array *)mailbox->part)[i];
        uintptr_t start = bases[found.base % LP_BASE_COUNT] + (uintptr_t)found.offset;
        struct lp_range array = {start, start + found.size};
        if (!lp_range_has((struct lp_range){at->sp, cfa}, start) || array.end > cfa || found.size < sizeof start)
            continue;
        size_t length = length_of_string(array);
        struct lp_range rest = {start + length + 1, array.end};
        if (length > 0 && rest.start < rest.end && !is_pointed_into(roots, rest, array, callers))
            lp_roots_add_hole(roots, rest);
    }
}

void lp_leave_unwritten_text_out(struct lp_roots *roots, const struct lp_marker *marker, struct lp_range callers) {
    struct lp_frame_cursor caller = lp_frame_of_caller(roots->exit_frame), at = caller;
    struct lp_frame_layout frame;
    for (; lp_leave_frame(&caller, &frame) == LP_FRAME_LEFT; at = caller)
        if (lp_range_has(callers, at.sp) && !lp_is_libc_code(at.pc) &&
            (lp_leads_to_unseen(marker, frame.below) || lp_leads_to_unseen(marker, frame.above)))
            leave_text_of_frame_out(roots, &at, caller.sp, callers);
}
