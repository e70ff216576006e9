/* What the scan for leaks tells the collector, and asks it (wire/leaks.h). Context: signal-safe. */
#pragma once

#include "agent/mailbox.h"
#include "wire/leaks.h"

/* A whole visit. `text` may be NULL, and is cut to LP_LEAK_TEXT_MAX bytes. */
void lp_send_leak_note(enum lp_leak_note_kind kind, uint64_t value, const char *text);

/* `text` may be NULL. NULL if the collector has gone. pre: the thread is on a visit. */
const struct lp_mailbox *lp_ask_for_scan(enum lp_scan_request_kind kind, uint64_t value, const char *text);

/* Visits each line of a file in the process's folder of /proc, or each name in a folder. If the process cannot read it,
 * as after chroot(), the collector does. False if neither can. Context: the scanning thread, on a visit; `visit` must
 * not ask the collector anything. */
bool lp_each_proc_line(const char *name, void (*visit)(const char *line, void *context), void *context);

/* The same in the folder of a thread; 0 is the calling one. */
bool lp_each_thread_line(uint32_t tid, const char *name, void (*visit)(const char *line, void *context), void *context);
