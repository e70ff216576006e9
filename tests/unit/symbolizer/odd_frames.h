/* The processor's part of the frame table's tests. */
#pragma once

#include <ucontext.h>

#include "symbolizer/frame_table.h"

/* Each calls `callback` from a frame of the kind that it names. */
void call_with_cfa_in_kept_register(void (*callback)(void));
void call_with_realigned_stack(void (*callback)(void));
void call_with_only_debug_frame(void (*callback)(void));

/* Code with the rule of a PLT entry, which pushes a word partway. It is never run. */
extern const char like_plt_entry[], like_plt_entry_after_push[];

/* The registers of the caller of getcontext(). */
struct lp_frame_registers registers_from(const ucontext_t *context);
