/* Downloads debug files. This is the only part of the symbolizer that uses the network.
 * Context: any thread; it may block for as long as DEBUGINFOD_TIMEOUT allows. */
#pragma once

#include "symbolizer/linux/elf_image.h"
#include "symbolizer/trouble.h"

/* What the servers in DEBUGINFOD_URLS have for this build id, unchecked; or NULL. The caller destroys it. */
struct lp_elf *lp_debuginfod_fetch(const struct lp_build_id *id, struct lp_trouble *trouble);
