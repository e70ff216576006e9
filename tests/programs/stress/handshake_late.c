// The same as handshake.c, but the handler comes when there are threads already.
// warns: signal-taken
// samples: no
#define HANDLES_LATE
#include "handshake.c" // NOLINT(bugprone-suspicious-include)
