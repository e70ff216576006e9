/* Context: the main thread. */
#pragma once

/* Does not wait for the browser, and does nothing without a display. Returns what went wrong, or NULL.
 * pre: the path is a full one, so that it cannot be taken for an option. */
const char *lp_open_in_browser(const char *path);
