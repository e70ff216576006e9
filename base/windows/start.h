/* Context: the main thread. */
#pragma once

#include <wchar.h>

/* limpet's own command line as it was given, from this word of lp_os_start()'s on. Static. */
const wchar_t *lp_command_line_from(const char *word);
