// Handles SIGPROF, and does with SIGVTALRM all that own_sigurg.c does: so it uses both signals that the sampler can.
// warns: signal-taken
// samples: no
#define SIGNAL SIGVTALRM
#define OTHER_SIGNAL SIGPROF
#include "own_sigurg.c" // NOLINT(bugprone-suspicious-include)
